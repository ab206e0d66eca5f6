"""The statements of a kernel, as one work-item runs them for several."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from ccwrap.opencl import effects
from ccwrap.opencl.divergence import LOOPS, pieces
from ccwrap.opencl.effects import stripped
from ccwrap.opencl.syntax import Function, Node
from ccwrap.opencl.wording import Wording, spliced
from ccwrap.program.syntax.library import Kind

_PLAIN_TYPE = re.compile(r"(unsigned )?u?(char|short|int|long|float|double)\d*")
_LOADS = (Kind.SUBSCRIPT, Kind.MEMBER, Kind.UNARY)


class Merger:
    def __init__(self, wording: Wording) -> None:
        self.wording, self.divergence, self.effects, self.text = (
            wording,
            wording.divergence,
            wording.effects,
            wording.text,
        )
        self.lanes, self._numbers = range(wording.coarsening.factor), itertools.count()

    def _end(self, node: Node) -> int:
        """Libclang leaves most statements' semicolons out."""
        last = node
        while last.kind in (Kind.IF, Kind.FOR, Kind.WHILE, Kind.SWITCH, Kind.CASE, Kind.DEFAULT, Kind.OTHER_STATEMENT):
            if not last.children:
                break
            last = last.children[-1]
        return (
            node.end if last.kind in (Kind.BLOCK, Kind.EMPTY, Kind.DECLARATIONS) else self.text.index(";", node.end) + 1
        )

    def _common(self, node: Node) -> Iterator[Node]:
        """Its loads and calls that are the same for all items, and always evaluated. A product must stay by its sum."""
        inner = node.children[0] if node.kind == Kind.OTHER_EXPRESSION and len(node.children) == 1 else None
        is_load = inner and (inner.start, inner.end) == (node.start, node.end) and inner.kind in _LOADS
        is_load = is_load and inner and inner.name in ("", "*") and not effects.root(inner) and "__" in inner.type
        is_call = node.kind == Kind.CALL and not node.name.startswith("get_")
        if (is_load or is_call) and _PLAIN_TYPE.fullmatch(node.type) and not self.divergence.varies(node):
            yield node
        elif node.kind != Kind.SIZE_OF:
            is_choice = node.kind == Kind.CHOICE or node.name in ("&&", "||")
            is_opaque = node.kind in (Kind.OTHER_EXPRESSION, Kind.GENERIC) and len(node.children) > 1
            for child in () if is_opaque else node.children[:1] if is_choice else node.children:
                yield from self._common(child)

    def _hoisted(self, node: Node) -> tuple[list[str], dict[Node, str]]:
        """Declarations of what all items share in a statement, and their names."""
        top = stripped(node)
        operands = top.children if effects.is_write(top) or top.kind == Kind.VARIABLE else [top]
        names = {
            each: f"ccwrap_common{next(self._numbers)}"
            for each in (self._common(node) if all(map(self.divergence.is_pure, operands)) else ())
            if node.kind != Kind.VARIABLE or (node.variable and "=" in self.text[node.variable.place : each.start])
        }
        return [f"{each.type} {name} = {self.wording.of(each)};" for each, name in names.items()], names

    def _call(self, node: Node, callee: Function) -> str:
        arguments = [
            self.wording.of(argument, lane)
            for parameter, argument in zip(callee.parameters, stripped(node).children[1:], strict=True)
            for lane in (self.lanes if parameter.variable in self.divergence.varying else [0])
        ]
        return f"{callee.name}{self.wording.suffix}({', '.join(arguments)})"

    def _evaluations(self, node: Node, names: dict[Node, str] | None = None) -> list[str]:
        if callee := self.divergence.merged_call(node):
            return [self._call(node, callee)]
        return [self.wording.of(node, lane, names) for lane in (self.lanes if self.divergence.varies(node) else [0])]

    def _expression(self, node: Node) -> Iterator[str]:
        for piece in pieces(node):
            is_repeated = self.divergence.varies(piece) and not self.divergence.merged_call(piece)
            common, names = self._hoisted(piece) if is_repeated else ([], {})
            yield from [*common, *(f"{each};" for each in self._evaluations(piece, names))]

    def _declarations(self, node: Node) -> Iterator[str]:
        if not any(child.variable in self.divergence.varying for child in node.children):
            yield self.wording.of(node)
            return
        for child, (words, start, end) in zip(node.children, self.wording.declarators(node), strict=True):
            is_repeated = child.variable in self.divergence.varying
            common, names = self._hoisted(child) if is_repeated else ([], {})
            yield from common
            given = [(each.start, each.end, name) for each, name in names.items()]
            for lane in self.lanes if is_repeated else [0]:
                edits = self.wording.outside(self.wording.edits(child, lane), given)
                yield f"{words}{spliced(self.text, start, end, [*given, *edits]).strip()};"

    def _in_turn(self, region: list[Node], pragmas: str = "") -> Iterator[str]:
        """A return ends only the turn of its own item."""
        borrowed = self.divergence.borrowed(region)
        for lane in self.lanes:
            label = f"ccwrap_done{next(self._numbers)}"
            returns = [(each.start, each.end, f"goto {label}") for node in region for each in node.of_kind(Kind.RETURN)]
            edits = [edit for node in region for edit in self.wording.edits(node, lane, borrowed)]
            own = spliced(self.text, region[0].start, self._end(region[-1]), [*returns, *edits])
            copies = "".join(f"{self.wording.copied(variable, lane)} " for variable in borrowed)
            yield f"{{ {copies}\n{pragmas}{own}\n}}{f' {label}:;' * bool(returns)}"

    def _tests(self, node: Node, operator: str) -> str:
        return f" {operator} ".join(f"({self.wording.of(node.children[0], lane)})" for lane in self.lanes)

    def _braced(self, node: Node) -> str:
        return self._block(node) if node.kind == Kind.BLOCK else "{\n" + self._statement(node) + "\n}"

    def _block(self, node: Node) -> str:
        edits = [(child.start, self._end(child), f"\n{self._statement(child)}") for child in node.children]
        return re.sub(r"\n\s*\n", "\n", spliced(self.text, node.start, node.end, edits))

    def _loop(self, node: Node, pragmas: str) -> str:
        first, test, step, (body,) = self.divergence.parts(node)
        condition = self.wording.of(test) if test else ""
        if node.kind == Kind.DO:
            return f"{pragmas}do {self._braced(body)} while ({condition});"
        steps = ", ".join(each for piece in (pieces(step) if step else ()) for each in self._evaluations(piece))
        before = self._statement(first) if first else ""
        return f"{{\n{before}\n{pragmas}for (; {condition}; {steps}) {self._braced(body)}\n}}"

    def _statement(self, node: Node, pragmas: str = "") -> str:
        if node.is_expression:
            return "\n".join(self._expression(node))
        if node.kind == Kind.DECLARATIONS:
            return "\n".join(self._declarations(node))
        if node.kind == Kind.BLOCK:
            return self._block(node)
        if node.kind == Kind.OTHER_STATEMENT and node.children and node.children[-1].kind in LOOPS:
            return self._statement(node.children[-1], self.text[node.start : node.children[-1].start].rstrip() + "\n")
        if self.divergence.diverges(node):
            in_turn = "\n".join(self._in_turn([node], pragmas))
            if not self.divergence.is_guard(node):
                return in_turn
            return f"if ({self._tests(node, '&&')}) {self._braced(node.children[1])} else {{\n{in_turn}\n}}"
        if node.kind in LOOPS:
            return self._loop(node, pragmas)
        if node.kind in (Kind.IF, Kind.SWITCH):
            test, *arms = node.children
            word = "if" if node.kind == Kind.IF else "switch"
            return f"{word} ({self.wording.of(test)}) {' else '.join(map(self._braced, arms))}"
        if node.kind in (Kind.CASE, Kind.DEFAULT):
            return f"{self.text[node.start : node.children[-1].start]};\n{self._statement(node.children[-1])}"
        return self.text[node.start : self._end(node)]

    def body(self, function: Function, first: str = "") -> str:
        """`first` goes before its statements."""
        body, edits = function.body, []
        for number, node in enumerate(statements := body.children):
            start, first = f"\n{first}\n", ""
            if not self.divergence.returns_apart(node):
                edits.append((node.start, self._end(node), start + self._statement(node)))
                continue
            in_turn = "\n".join(self._in_turn(statements[number:]))
            if not self.divergence.is_early_exit(node, statements[number + 1 :]):
                edits.append((node.start, self._end(statements[-1]), start + in_turn))
                break
            edits.append(
                (node.start, self._end(node), f"{start}if ({self._tests(node, '||')}) {{\n{in_turn}\nreturn;\n}}")
            )
        return re.sub(r"\n\s*\n", "\n", spliced(self.text, body.start, body.end, edits))
