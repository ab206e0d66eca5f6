"""A module's IR as text, split into functions.

A text scan is about twenty times faster than llvmlite. No build's IR is edited here: `edited` serves the scratch
copies of training, counting and trials.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from ccwrap.core import files, targets
from ccwrap.program.flow import ControlFlow

NAME = r'(?:"[^"]*"|[-\w.$]+)'
MERGED = "ld-temp.o"  # the source's name in the one module of full LTO
_DEFINE = re.compile(rf"define [^@\n]*@({NAME})\(")
_GROUP = re.compile(r'"[^"]*"| #(\d+)')
_DEBUG = re.compile(r"^ +#dbg_.*\n|^ +(?:tail )?call void @llvm\.experimental\.noalias\.scope\.decl.*\n", re.M)
_ATTACHMENTS = re.compile(r", ![\w.]+ !\d+(?:, ![\w.]+ !\d+)*$", re.M)
_CALL_GROUP = re.compile(r"\) #\d+")
_PREDECESSORS = re.compile(r": +; preds = .*")
_OPERATION = re.compile(r"^  (?:%\S+ = )?(\w+)", re.M)
_GLOBAL = re.compile(rf"@({NAME})")
_LOOP_NODE = re.compile(r"!llvm\.loop !(\d+)")
_TYPED = re.compile(r"i(\d+) (-?\d+)")
_LABEL_OWNER = re.compile(r"blockaddress\(@ccwrap\.\d+")
_TYPE = re.compile(r'%(?:"[^"]*"|[a-zA-Z_][-\w.$]*)')


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def unescaped(text: str) -> str:
    """The contents of a string in the IR."""
    return decode(re.sub(rb"\\(?:([0-9A-F]{2})|\\)", lambda m: bytes.fromhex((m[1] or b"5C").decode()), encode(text)))


def operations(text: str) -> tuple[str, ...]:
    """The first word of each instruction."""
    return tuple(_OPERATION.findall(text))


def size_of(text: str) -> int:
    """Lines of instructions; debug records do not count."""
    return text.count("\n  ") - text.count("\n    ")


def plain(name: str) -> str:
    """A linkage name without IR's quotes and escapes."""
    return unescaped(name[1:-1]).lstrip("\x01") if name.startswith('"') else name


@dataclass(frozen=True)
class Function:
    """One definition. `start` and `end` locate `text` in the module's."""

    module: Module
    name: str
    start: int
    end: int

    @cached_property
    def text(self) -> str:
        return self.module.text[self.start : self.end]

    @cached_property
    def header(self) -> str:
        return self.module.text[self.start : self.module.text.index("\n", self.start)]

    @cached_property
    def group(self) -> re.Match[str] | None:
        """The header's reference to an attribute group."""
        return next((match for match in _GROUP.finditer(self.header) if match[1]), None)

    @cached_property
    def attributes(self) -> str:
        return self.module.attribute_groups[self.group[1]] if self.group else ""

    def has(self, attribute: str) -> bool:
        return attribute in self.attributes.split()

    @property
    def is_local(self) -> bool:
        return self.header.startswith(("define internal ", "define private "))

    @cached_property
    def target(self) -> tuple[str, str]:
        """The processor and the list of features that it is compiled for."""
        values = dict(re.findall(r'"target-(cpu|features)"="([^"]*)"', self.attributes))
        return values.get("cpu", ""), values.get("features", "")

    @cached_property
    def features(self) -> frozenset[str]:
        """The instruction-set features that are on."""
        return frozenset(name[1:] for name in self.target[1].split(",") if name[:1] == "+")

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The functions and variables that its code names, as the IR spells them."""
        return frozenset(_GLOBAL.findall(_DEBUG.sub("", self.text)))

    @cached_property
    def flow(self) -> ControlFlow:
        return ControlFlow(self.text)

    @cached_property
    def size(self) -> int:
        return size_of(self.text)

    @property
    def has_counting_loop(self) -> bool:
        """Loop metadata will not tell: before C11 only -g adds it. A phi is quicker to find than the loops."""
        return " = phi " in self.text and bool(self.flow.loops)

    @cached_property
    def standalone(self) -> str:
        """A module of this function alone, free of all that its code does not depend on.

        Debug information, metadata, attribute numbers and the names of its own module's symbols are
        gone, so the text is the same with and without -g and in any checkout.
        """
        module = self.module
        body = _DEBUG.sub("", self.text[len(self.header) :])
        body = _PREDECESSORS.sub(":", _CALL_GROUP.sub(")", _ATTACHMENTS.sub("", body)))
        declared: dict[str, str] = {}
        lines = []

        def declare(match: re.Match[str]) -> str:
            name = match[1]
            if name not in declared:
                declaration = module.declarations.get(name)
                declared[name] = name if declaration else f"ccwrap.{len(declared)}"
                if declaration and name.startswith("llvm."):
                    lines.append(declaration)
                else:
                    kind = "constant" if name in module.constants else "global"
                    lines.append(f"@{declared[name]} = external {module.spaces.get(name, '')}{kind} i8")
            return "@" + declared[name]

        lines.append(f"define {self._signature()} {{{_GLOBAL.sub(declare, body)}")
        text = _LABEL_OWNER.sub("blockaddress(@ccwrap.function", "\n".join(lines))
        types: dict[str, str] = {}
        pending = _TYPE.findall(text)
        for name in pending:
            if name not in types and name in module.types:
                types[name] = f"%type.{len(types)}"
                pending += _TYPE.findall(module.types[name])
        if types:
            text = "".join(f"{name} = type {module.types[name]}\n" for name in types) + text
            text = _TYPE.sub(lambda match: types.get(match[0], match[0]), text)
        return f'target datalayout = "{module.layout}"\n{text}'

    @cached_property
    def parameters_end(self) -> int:
        """The position in the header after the closing parenthesis."""
        match = _DEFINE.match(self.header)
        assert match
        depth, end = 1, match.end()
        while depth:
            if self.header[end] == '"':
                end = self.header.index('"', end + 1)
            depth += {"(": 1, ")": -1}.get(self.header[end], 0)
            end += 1
        return end

    def _signature(self) -> str:
        match, end = _DEFINE.match(self.header), self.parameters_end
        assert match
        result = re.search(r"^  ret (void|[{<\[].*?[}>\]]+(?= )|\S+?(?= ))", self.text, re.M)
        return f"{result[1] if result else 'void'} @ccwrap.function({self.header[match.end() : end]}"

    @cached_property
    def hash(self) -> str:
        return files.digest(encode(self.standalone))[:16]

    @cached_property
    def directed_loops(self) -> frozenset[int]:
        """The loops to which the user gave a hint, and those around them."""
        flow, hinted = self.flow, self.module.hinted_loops
        nodes = {
            loop: _LOOP_NODE.findall("".join(flow.blocks[b] for b in loop.latches)) for loop in flow.loops if hinted
        }
        return frozenset(each.number for loop, own in nodes.items() if hinted.intersection(own) for each in loop.nest)

    @cached_property
    def has_loop_pragma(self) -> bool:
        """Whether the user gave any of its loops a hint, OpenMP's `simd` included."""
        hinted = self.module.hinted_loops
        return bool(hinted) and any(node in hinted for node in _LOOP_NODE.findall(self.text))


class Module:
    """`bitcode` is the same module for LLVM to read, where there is one. Text loses the order of a value's uses."""

    def __init__(self, text: str, bitcode: bytes = b"") -> None:
        self.text, self.bitcode = text, bitcode
        self.functions: dict[str, Function] = {}
        end = 0
        while (start := text.find("\ndefine ", end) + 1) and (match := _DEFINE.match(text, start)):
            end = text.index("\n}\n", start) + 2
            name = plain(match[1])
            self.functions[name] = Function(self, name, start, end)
        self.head = text[: min((f.start for f in self.functions.values()), default=0)]
        self._tail = text[end:]

    @cached_property
    def spaces(self) -> dict[str, str]:
        """The address space of each variable that has one."""
        pattern = rf"^@({NAME}) = [\w ]*?(addrspace\(\d+\) )"
        return dict(re.findall(pattern, self.head, re.M)) if "addrspace(" in self.head else {}

    def _target(self, name: str) -> str:
        match = re.search(rf'\ntarget {name} = "(.*)"', self.head or self.text)
        return match[1] if match else ""

    @cached_property
    def layout(self) -> str:
        return self._target("datalayout")

    @cached_property
    def architecture(self) -> str:
        return self._target("triple").partition("-")[0]

    @cached_property
    def target(self) -> targets.Target:
        return targets.of(self.architecture)

    @cached_property
    def size(self) -> int:
        return sum(function.size for function in self.functions.values())

    @cached_property
    def hash(self) -> str:
        """Of its functions' code and targets, and so the same with and without -g and in any checkout."""
        parts = (f"{name} {each.hash} {each.target} {each.has('minsize')}" for name, each in self.functions.items())
        return files.digest(self.architecture, *map(encode, sorted(parts)))[:16]

    @cached_property
    def attribute_groups(self) -> dict[str, str]:
        return dict(re.findall(r"\nattributes #(\d+) = \{ (.*) \}", self._tail))

    @cached_property
    def types(self) -> dict[str, str]:
        return dict(re.findall(rf"\n(%{NAME}) = type (.*)", self.head))

    @cached_property
    def constants(self) -> frozenset[str]:
        return frozenset(re.findall(rf"\n@({NAME}) = (?:[\w()]+ )*?constant ", self.head))

    @cached_property
    def static_matrices(self) -> frozenset[str]:
        """The variables that no other file can see and that are arrays of arrays."""
        return frozenset(re.findall(rf"\n@({NAME}) = (?:internal|private) (?:\w+ )*\[\d+ x \[", self.head))

    @cached_property
    def declarations(self) -> dict[str, str]:
        found = re.finditer(rf"\ndeclare (?:![\w.]+ !\d+ )*([^@\n]*@({NAME})\(.*\))", self.text)
        return {match[2]: "declare " + match[1] for match in found}

    @cached_property
    def loop_nodes(self) -> dict[str, list[str]]:
        """Each loop's metadata node, with its operands after the reference to itself."""
        found = re.findall(r"\n!(\d+) = distinct !\{!\1(?:, (.*))?\}", self._tail)
        return {number: operands.split(", ") if operands else [] for number, operands in found}

    @cached_property
    def count_nodes(self) -> dict[str, list[int]]:
        """The numbers of each node that holds a profile's counts. Their sum over the program is under "total"."""
        rows = re.findall(r'\n!(\d+) = !\{!"(branch_weights|function_entry_count|TotalCount)", (i.*)\}', self._tail)
        return {
            "total" if kind == "TotalCount" else node: [
                int(n) % (1 << int(bits)) for bits, n in _TYPED.findall(numbers)
            ]
            for node, kind, numbers in rows
        }

    def loop_properties(self, pattern: str) -> set[str]:
        """The nodes, spelled as in `loop_nodes`, whose text after `llvm.loop.` starts with this pattern."""
        return set(re.findall(rf'\n(!\d+) = !\{{!"llvm\.loop\.{pattern}', self._tail))

    @cached_property
    def hinted_loops(self) -> frozenset[str]:
        # `peeled.count` and `unswitch` are LLVM's own notes. `unroll.disable` may be one too, but it
        # cannot be told from `#pragma nounroll` or -fno-unroll-loops, so it counts as the user's.
        notes = "mustprogress|align|peeled|unswitch|estimated_trip_count"
        # Full LTO's modules have been vectorised and unrolled once before the linker merges them.
        notes += r"|isvectorized|unroll\.(?:runtime\.)?disable" * (f'source_filename = "{MERGED}"' in self.head)
        hints = self.loop_properties(f"(?!{notes})")
        return frozenset(n for n, operands in self.loop_nodes.items() if hints.intersection(operands) if hints)

    def edited(self, replacements: dict[str, str], appended: list[str]) -> Module:
        """A module with the text of some functions replaced, and lines added at its end."""
        pieces, position = [], 0
        for name, function in self.functions.items():
            if name in replacements:
                pieces += [self.text[position : function.start], replacements[name]]
                position = function.end
        return Module("".join([*pieces, self.text[position:], *(line + "\n" for line in appended)]))
