"""An expanded program as trees of nodes that know their place in its text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ccwrap.core import files
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.spelling import unknown
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl.preprocessing import Expanded, run_clang
from ccwrap.opencl.rule import Refusal
from ccwrap.program.module import Module
from ccwrap.program.syntax import SyntaxGraph, graph, library, tree
from ccwrap.program.syntax.library import EXPRESSIONS, Cursor, Kind

_MAX_DEPTH = 200
_POINTER_TYPE, _ARRAY_TYPES = 101, (112, 114, 115)  # values of CXTypeKind
_WIDE_INTEGERS = (9, 10, 17, 18)  # uint, ulong, int and long
_SHARED_SPACES = (1, 2, 3)  # global, local and constant
_KERNEL = re.compile(r"\b(?:__)?kernel\b")


@dataclass(eq=False)
class Variable:
    name: str
    place: int  # of the name in its declaration
    is_parameter: bool
    is_array: bool
    is_shared: bool  # it lies in memory that other work-items see


@dataclass(eq=False)
class Node:
    kind: int
    start: int
    end: int
    children: list[Node] = field(default_factory=list)
    name: str = ""  # an operator, or the function that is called or declared
    type: str = ""  # of an expression
    is_pointer: bool = False
    is_array: bool = False
    is_wide_integer: bool = False
    value: float | None = None  # of a constant that is a factor, or a call's only argument
    variable: Variable | None = None  # the one that it names or declares

    @property
    def is_expression(self) -> bool:
        return self.kind in EXPRESSIONS

    @cached_property
    def nodes(self) -> list[Node]:
        """Itself, and all below it."""
        return [self, *(node for child in self.children for node in child.nodes)]

    def holds(self, place: int) -> bool:
        return self.start <= place < self.end

    def of_kind(self, *kinds: int) -> Iterator[Node]:
        return (node for node in self.nodes if node.kind in kinds)


@dataclass(eq=False)
class Function:
    node: Node
    place: int  # of its name
    first: int  # where its first declaration starts
    header: str  # from its start to its body

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def body(self) -> Node:
        return self.node.children[-1]

    @property
    def parameters(self) -> list[Node]:
        return [child for child in self.node.children if child.kind == Kind.PARAMETER]

    @property
    def is_kernel(self) -> bool:
        return bool(_KERNEL.search(self.header))


class Program:
    def __init__(self, toolchain: Toolchain, expanded: Expanded) -> None:
        self.expanded, self.text, self._toolchain = expanded, expanded.text, toolchain
        with files.Scratch() as scratch:
            files.write(path := scratch / "program.cl", self.text.encode("latin-1"))
            try:
                self._library = library.load(toolchain.clang, toolchain.major)
                self._unit = library.TranslationUnit(self._library, [toolchain.clang, *expanded.flags, "-w", path])
            except Fallback as failure:
                raise Refusal(f"clang cannot read it: {failure.detail.rpartition('program.cl:')[2]}") from None
        self._variables: dict[int, Variable] = {}
        self._functions: dict[str, Function] = {}
        self._declared: dict[str, list[Cursor]] = {}
        self.has_state = False  # a variable outside any function that kernels may change
        for cursor in filter(self._library.in_main_file, self._library.children(self._unit.root)):
            if cursor.kind == Kind.FUNCTION:
                self._declared.setdefault(self._library.spelling(cursor), []).append(cursor)
            elif cursor.kind == Kind.VARIABLE:
                self.has_state |= self._library.address_space(self._library.type(cursor)) == _SHARED_SPACES[0]

    def _definitions(self, name: str) -> list[Cursor]:
        return [each for each in self._declared.get(name, ()) if self._library.is_definition(each)]

    def extent(self, name: str) -> tuple[int, int]:
        """Of a function's definition, with the attributes before it."""
        start, end = self._library.extent(self._definitions(name)[0])
        before = max(self.text.rfind(mark, 0, start) for mark in ";}") + 1
        pragma = self.text.rfind("#pragma", before, start)
        return self.text.index("\n", pragma) + 1 if pragma >= 0 else before, end

    @cached_property
    def kernels(self) -> list[str]:
        extents = {name: self.extent(name) for name in self._declared if self._definitions(name)}
        return [
            name
            for name, (start, _) in extents.items()
            if _KERNEL.search(self.text, start, self.text.index("{", start))
        ]

    def required_size(self, name: str) -> tuple[int, ...]:
        """A kernel's reqd_work_group_size, as clang has worked it out."""
        if "reqd_work_group_size" not in self.text:
            return ()
        header = re.search(rf"^define .*@{name}\(.* !reqd_work_group_size (!\d+)", self.ir, re.M)
        sizes = header and re.search(rf"^{header[1]} = !\{{i\d+ (\d+), i\d+ (\d+), i\d+ (\d+)", self.ir, re.M)
        return tuple(map(int, sizes.groups())) if sizes else ()

    @cached_property
    def ir(self) -> str:
        arguments = [
            *self.expanded.flags,
            "-O1",
            "-fno-unroll-loops",
            "-mllvm",
            "-inline-threshold=5000",
            "-S",
            "-emit-llvm",
        ]
        return run_clang(self._toolchain.clang, arguments, self.text.encode("latin-1"))

    @cached_property
    def module(self) -> Module:
        return Module(self.ir)

    def kernel(self, name: str) -> Function:
        """With no name, the only one."""
        if not name and self.kernels[1:]:
            raise UserError(f"name one of the kernels {', '.join(self.kernels)}")
        name = name or "".join(self.kernels)
        if name not in self.kernels or not (found := self.function(name)):
            raise UserError(unknown("kernel", name, self.kernels) if self.kernels else "the source has no kernel")
        return found

    def graph(self, name: str) -> SyntaxGraph:
        """Of a function's body, and then of those that it calls."""
        names, reader = [name], tree.Reader(self._library)
        for caller in names:
            called = re.findall(r"(\w+)\s*\(", self.text[slice(*self.extent(caller))])
            names += [each for each in dict.fromkeys(called) if each not in names and self._definitions(each)]
        bodies = (self._library.children(self._definitions(each)[0])[-1] for each in names)
        roots = list(filter(None, map(reader.read, bodies)))
        return graph.build(roots, list(roots))

    def function(self, name: str) -> Function | None:
        """None for one that the program does not declare."""
        if name in self._declared and name not in self._functions:
            if len(definitions := self._definitions(name)) != 1:
                raise Refusal(f"{name} is {'overloaded' if definitions else 'defined elsewhere'}")
            node = self._node(definitions[0], 0)
            node.start, _ = self.extent(name)
            first = min(node.start, self._library.extent(self._declared[name][0])[0])
            header = self.text[node.start : node.children[-1].start]
            self._functions[name] = Function(node, self._library.offset(definitions[0]), first, header)
        return self._functions.get(name)

    def _variable(self, cursor: Cursor) -> Variable | None:
        clang = self._library
        if cursor.kind not in (Kind.VARIABLE, Kind.PARAMETER):
            return None
        if cursor.declaration not in self._variables:
            own, is_parameter = clang.canonical(clang.type(cursor)), cursor.kind == Kind.PARAMETER
            is_shared = not is_parameter and (clang.address_space(own) in _SHARED_SPACES or clang.is_global(cursor))
            is_array = own.kind in _ARRAY_TYPES and not is_parameter
            found = Variable(clang.spelling(cursor), clang.offset(cursor), is_parameter, is_array, bool(is_shared))
            self._variables[cursor.declaration] = found
        return self._variables[cursor.declaration]

    def _node(self, cursor: Cursor, depth: int) -> Node:
        clang, kind = self._library, cursor.kind
        if depth > _MAX_DEPTH:
            raise Refusal("an expression is nested too deeply")
        cursors = [child for child in clang.children(cursor) if child.kind < 40 or 100 <= child.kind < 400]
        node = Node(kind, *clang.extent(cursor), [self._node(child, depth + 1) for child in cursors])
        if node.is_expression:
            own = clang.type(cursor)
            node.type, canonical = clang.type_spelling(own), clang.canonical(own).kind
            node.is_pointer, node.is_array = canonical == _POINTER_TYPE, canonical in _ARRAY_TYPES
            node.is_wide_integer = canonical in _WIDE_INTEGERS
        if kind in (Kind.NAME, Kind.VARIABLE, Kind.PARAMETER):
            node.variable = self._variable(clang.referenced(cursor))
        elif kind in (Kind.CALL, Kind.FUNCTION):
            node.name = clang.spelling(cursor)
            if kind == Kind.CALL and len(cursors) == 2:
                node.children[1].value = clang.value(cursors[1])
        elif kind == Kind.UNARY:
            node.name = clang.unary_spelling(clang.unary_operator(cursor))
        elif kind in (Kind.BINARY, Kind.COMPOUND_ASSIGNMENT):
            node.name = clang.binary_spelling(clang.binary_operator(cursor))
            for child, operand in zip(node.children, cursors, strict=True) if node.name == "*" else ():
                child.value = clang.value(operand)
        inner = node.children[0] if kind in (Kind.OTHER_EXPRESSION, Kind.PARENTHESES) and node.children else None
        if node.is_array and (inner.is_pointer if inner else node.variable and node.variable.is_parameter):
            node.is_pointer, node.is_array = True, False  # libclang gives a parameter's type as it was written
        return node

    def of(self, node: Node) -> str:
        return self.text[node.start : node.end]
