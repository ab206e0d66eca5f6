"""Prints a kernel as a C or C++ translation unit in its coding style."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from . import records
from .builder import Array, Builder
from .syntax import Access, Axis, Helper, Line, Loop, Node, accesses, grouped, names_in, rewrite, texts
from .walks import with_walks

_Rows = Mapping[tuple[str, tuple[str, ...]], str]

_LIBM = r"(?:fabs|sqrt|exp|log|sin|cos|tanh)f?"
_HEADERS = {"math": rf"\b{_LIBM}\(", "stddef": r"\bsize_t\b", "stdint": r"int\d+_t\b", "stdlib": r"\babs\("}


def _function(header: str, lines: Sequence[str]) -> list[str]:
    return [header, "{", *(f"    {line}" for line in lines), "}"]


class KernelSource:
    """The kernel's text, and the declarations that its driver shares."""

    def __init__(self, builder: Builder, body: Sequence[Node]) -> None:
        self._b = builder
        self._style = builder.style
        self._scalars = [*builder.extent_parameters, *builder.coefficients]
        self._written = {a.array for text in texts(body) for a in accesses(text) if a.store}
        self._written |= {*builder.aliases, *(array.name for array in builder.aliases.values())}
        self._names = [*(p.name for p in self._scalars), *builder.arrays]
        self._body = with_walks(builder, body, self._written)
        self._helpers: list[list[str]] = []
        self.language = "c++" if self._style.layout == "class" else "c"

    def _pointee(self, array: Array) -> str:
        return array.element if array.name in self._written else f"const {array.element}"

    def _declare(self, array: Array, language: str) -> str:
        if self._b.has_record(array):
            return records.declaration(array, array.name in self._written, language)
        if self._b.has_table(array):
            return f"{array.element} **{array.name}"
        qualifier = "restrict " if self._style.restrict else ""
        if self._style.layout == "vla":
            return f"{self._pointee(array)} {array.name}[{qualifier}{']['.join(array.shape)}]"
        return f"{self._pointee(array)} *{qualifier}{array.name}"

    def _parameters(self, language: str = "c") -> list[str]:
        arrays = (self._declare(array, language) for array in self._b.arrays.values())
        return [*(f"{p.type} {p.name}" for p in self._scalars), *arrays]

    def types(self, language: str = "c") -> list[str]:
        """The constants and structs that the prototype relies on."""
        lines = [f"#define {name} {value}" for name, value in self._b.constants.items()]
        items = (a for a in self._b.arrays.values() if a.fields)
        lines += dict.fromkeys(f"{a.element} {{ {a.scalar} {', '.join(a.fields)}; }};" for a in items)
        lines += records.definitions(self._b, language)
        if self._style.passing != "arguments":
            lines += ["struct context {", *(f"    {member};" for member in self._parameters()), "};"]
        return lines

    def _context(self) -> str:
        return "struct context *ctx" if self._style.passing == "object" else "const struct context *ctx"

    def prototype(self, language: str = "c") -> str:
        parameters = self._parameters(language) if self._style.passing == "arguments" else [self._context()]
        linkage = 'extern "C" ' if language == "c++" else ""
        return f"{linkage}void kernel({', '.join(parameters)})"

    def _offset(self, array: Array, indices: Sequence[str]) -> str:
        offset = indices[0]
        for extent, index in zip(array.shape[1:], indices[1:], strict=False):
            if self._style.layout == "function":
                kind = self._style.index
                self._b.define(
                    f"static inline {kind} at({kind} row, {kind} col, {kind} width) {{ return row * width + col; }}"
                )
                offset = f"at({offset}, {index}, {extent})"
            else:
                offset = f"{grouped(offset)} * {grouped(extent)} + {grouped(index)}"
        return offset

    def _expression(self, text: str, rows: _Rows) -> str:
        def spell(access: Access) -> str:
            indices = [self._expression(index, rows) for index in access.indices]
            if row := rows.get((access.array, access.indices[:-1])):
                return f"{row}[{indices[-1]}]"
            if self._style.layout == "vla":
                return f"{access.array}[{']['.join(indices)}]"
            array = self._b.lookup(access.array)
            if self._b.has_record(array):
                return records.element(array, indices, self.language)
            if self._b.has_table(array):
                within = self._offset(replace(array, shape=array.shape[1:]), indices[1:])
                return f"{array.name}[{indices[0]}][{within}]"
            return f"{access.array}[{self._offset(array, indices)}]"

        return rewrite(text, spell)

    def _header(self, axis: Axis) -> str:
        var, start, stop = axis.var, axis.start, axis.stop
        opening = f"for ({self._style.index} {var} ="
        if axis.down and self._style.signed:
            return f"{opening} {stop} - 1; {var} >= {start}; {var}--)"
        if axis.down:
            return f"{opening} {stop}; {var}-- > {start};)"
        test = f"{var} < {stop}"
        if " - " in stop and not self._style.signed:
            # An unsigned difference would wrap at small sizes.
            stop, margin = stop.split(" - ")
            test = f"{var} + {margin} < {stop}"
        return f"{opening} {start}; {test}; {var + '++' if axis.step == '1' else f'{var} += {axis.step}'})"

    def _hoist_rows(self, node: Loop, bound: Sequence[str], rows: _Rows) -> tuple[_Rows, list[str]]:
        """Declares a pointer for each row that this loop fixes and that inner loops use unguarded."""
        hoisted, lines = dict(rows), []
        inner = [child for child in node.body if isinstance(child, Loop)]
        for access in (a for text in texts(inner, guarded=False) for a in accesses(text)):
            leading = access.indices[:-1]
            variables = {re.sub(r" [-+] \d+$", "", index) for index in leading}
            if node.axis.var in variables and variables <= {*bound} and (access.array, leading) not in hoisted:
                array = self._b.lookup(access.array)
                name = hoisted[access.array, leading] = f"row{len(hoisted)}"
                qualifier = "" if access.array in self._written else "const "
                offset = f"{grouped(self._offset(array, leading))} * {grouped(array.shape[-1])}"
                lines.append(f"{qualifier}{array.element} *{name} = {access.array} + {offset};")
        return hoisted, lines

    def _call(self, node: Helper) -> str:
        """Defines a function for `node`, and returns the statement that calls it."""
        lines = self._members(list(self._statements(node.body, (), {})))
        if self._style.passing in ("struct", "object"):
            parameters = {"ctx": self._context()}
        else:
            # A variable-length array's type names its extents, so those are all passed.
            used = {*names_in(" ".join(lines)), *(p.name for p in self._b.extent_parameters)}
            pairs = zip(self._names, self._parameters(self.language), strict=True)
            parameters = {name: declaration for name, declaration in pairs if name in used}
        name = f"stage{len(self._helpers)}"
        self._helpers.append(_function(f"static void {name}({', '.join(parameters.values())})", lines))
        return f"{name}({', '.join(parameters)});"

    def _statements(self, nodes: Sequence[Node], bound: Sequence[str], rows: _Rows) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, Line):
                yield self._expression(node.text, rows)
                continue
            if isinstance(node, Helper):
                yield self._call(node)
                continue
            inner_bound, inner_rows = bound, rows
            pointers: list[str] = []
            if isinstance(node, Loop):
                header, inner_bound = self._header(node.axis), [*bound, node.axis.var]
                header = records.with_bounds(self._b, header, node, self.language)
                if self._style.layout == "rows":
                    inner_rows, pointers = self._hoist_rows(node, inner_bound, rows)
            else:
                header = node.header
            yield f"{self._expression(header, rows)} {{".lstrip()
            for line in (*pointers, *self._statements(node.body, inner_bound, inner_rows)):
                yield f"    {line}"
            yield "}"

    def _members(self, lines: list[str]) -> list[str]:
        if self._style.passing not in ("struct", "object"):
            return lines
        member = re.compile(rf"(?<![.\w])({'|'.join(self._names)})\b")
        return [member.sub(r"ctx->\1", line) for line in lines]

    def text(self) -> str:
        self._helpers.clear()
        lines = self._members(list(self._statements(self._body, (), {})))
        if self._style.passing == "unpacked":
            pairs = zip(self._parameters(), self._names, strict=True)
            lines = [*(f"{declaration} = ctx->{name};" for declaration, name in pairs), *lines]
        sections = [
            self.types(self.language),
            self._b.definitions,
            *self._helpers,
            _function(self.prototype(self.language), lines),
        ]
        code = "\n\n".join("\n".join(section) for section in sections if section) + "\n"
        if self.language == "c++":
            # In C++, <math.h> and <stdlib.h> take longer to compile than the kernel does.
            code = re.sub(rf"\b({_LIBM}|abs)\(", r"__builtin_\1(", code)
        needed = [name for name, use in _HEADERS.items() if not self._style.revised or re.search(use, code)]
        return "".join(f"#include <{name}.h>\n" for name in needed) + "\n" * bool(needed) + code
