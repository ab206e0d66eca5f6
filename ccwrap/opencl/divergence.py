"""Which variables and statements may differ between the work-items that are merged."""

from __future__ import annotations

from typing import NamedTuple

from ccwrap.opencl import edges, effects
from ccwrap.opencl.effects import Effects, stripped
from ccwrap.opencl.rule import Refusal
from ccwrap.opencl.syntax import Function, Node, Variable
from ccwrap.program.syntax.library import Kind

LOOPS = (Kind.FOR, Kind.WHILE, Kind.DO)


class Parts(NamedTuple):
    """Of a branch or a loop."""

    first: Node | None
    test: Node | None
    step: Node | None
    bodies: list[Node]


def top_level(text: str, mark: str) -> list[int]:
    """Where the mark stands outside all brackets and literals."""
    found, depth, quote, is_escaped = [], 0, "", False
    for place, character in enumerate(text):
        if quote:
            quote = "" if character == quote and not is_escaped else quote
            is_escaped = character == "\\" and not is_escaped
        elif character in "'\"":
            quote = character
        else:
            depth += (character in "([{") - (character in ")]}")
            found += [place] * (character == mark and not depth)
    return found


def pieces(expression: Node) -> list[Node]:
    """The operands of its commas."""
    inner = stripped(expression)
    is_comma = inner.kind == Kind.BINARY and inner.name == ","
    return [piece for child in inner.children for piece in pieces(child)] if is_comma else [expression]


class Divergence:
    """A variable that may differ gets a copy for each item. A statement whose path may differ runs for each in turn.

    The kernel is merged statement by statement, and so is each function that holds a barrier.
    """

    def __init__(self, found: Effects) -> None:
        self.effects, self._text = found, found.program.text
        self.merged = [
            each for each in found.functions.values() if each is found.kernel or found.is_collective(each.body)
        ]
        for function in self.merged:
            if any(node.children for node in function.body.of_kind(Kind.RETURN)):
                raise Refusal(f"{function.name} returns a value")
        self.varying = {variable for each in self.merged for variable in effects.escaping(each.body)}
        self.varying -= self._events()
        count = -1
        while count < (count := len(self.varying)):
            for function in self.merged:
                self._function = function
                self._visit_body(function.body.children)

    def _events(self) -> set[Variable]:
        """A group has one event for a copy, though its address is taken to wait for it."""
        names = (node for each in self.merged for node in each.body.of_kind(Kind.NAME))
        return {node.variable for node in names if node.variable and "event_t" in node.type}

    def parts(self, node: Node) -> Parts:
        *before, last = node.children
        if node.kind == Kind.DO:
            return Parts(None, last, None, before)
        if node.kind != Kind.FOR:
            return Parts(None, node.children[0], None, node.children[1:])
        opening = self._text.index("(", node.start) + 1
        marks = [opening + place for place in top_level(self._text[opening : last.start], ";")]
        by_slot = {sum(mark < child.start for mark in marks): child for child in before}
        return Parts(by_slot.get(0), by_slot.get(1), by_slot.get(2), [last])

    def varies(self, node: Node) -> bool:
        """Whether each item must evaluate this expression for itself."""
        is_own = self.effects.differs(node) or self.effects.stores(node)
        return is_own or any(each.variable in self.varying for each in node.nodes)

    def is_pure(self, node: Node) -> bool:
        return not (self.effects.stores(node) or self.effects.is_collective(node) or effects.written(node))

    def _leaves(self, node: Node, kind: int, is_apart: bool = False) -> bool:
        """Whether some items may leave it by a break, a continue or a return, and others not."""
        if node.kind == kind:
            return is_apart
        catches = {Kind.BREAK: (*LOOPS, Kind.SWITCH), Kind.CONTINUE: LOOPS}.get(Kind(kind), ())
        if node.is_expression or node.kind in catches:
            return False
        is_apart = is_apart or self.diverges(node)
        return any(self._leaves(child, kind, is_apart) for child in node.children)

    def diverges(self, node: Node) -> bool:
        if node.kind not in (*LOOPS, Kind.IF, Kind.SWITCH):
            return False
        parts = self.parts(node)
        if node.kind == Kind.IF and self.effects.is_collective(node) and self.is_pure(test := node.children[0]):
            return self.varies(test) and not edges.is_shared(test, self.effects, self.varies)
        exits = (
            () if node.kind == Kind.IF else (Kind.BREAK,) if node.kind == Kind.SWITCH else (Kind.BREAK, Kind.CONTINUE)
        )
        return bool(parts.test and self.varies(parts.test)) or any(
            self._leaves(parts.bodies[0], each) for each in exits
        )

    def returns_apart(self, node: Node) -> bool:
        return self._leaves(node, Kind.RETURN)

    def _shares(self, nodes: list[Node]) -> bool:
        """Whether running these in step is worth a second copy: they hold a loop."""
        return any(each.kind in LOOPS for node in nodes for each in node.nodes)

    def is_guard(self, node: Node) -> bool:
        """A branch that diverges, but whose first arm runs in step when all items take it."""
        if node.kind != Kind.IF or not self.is_pure(node.children[0]):
            return False
        return self._shares(node.children[1:2]) and not any(self._leaves(node, k) for k in (Kind.BREAK, Kind.CONTINUE))

    def is_early_exit(self, node: Node, rest: list[Node]) -> bool:
        """A branch after which the rest runs in step when no item takes it."""
        return (
            node.kind == Kind.IF and len(node.children) == 2 and self.is_pure(node.children[0]) and self._shares(rest)
        )

    def borrowed(self, region: list[Node]) -> list[Variable]:
        """The variables from outside that have one copy, though each item changes them in the region."""
        own = {variable for node in region for variable in effects.written(node)} - self.varying
        return sorted(
            (each for each in own if not region[0].start <= each.place < region[-1].end), key=lambda v: v.place
        )

    def _part(self, region: list[Node]) -> None:
        """Each item runs the region for itself. What it changes can stay single only if that is not read afterwards."""
        if any(map(self.effects.is_collective, region)):
            raise Refusal("a barrier stands where the merged work-items may not arrive together")
        if any(node.variable and node.variable.is_shared for each in region for node in each.of_kind(Kind.VARIABLE)):
            raise Refusal("a __local or __constant variable is declared after an early return")
        body, start, end = self._function.body, region[0].start, region[-1].end
        around = [loop for loop in body.of_kind(*LOOPS) if loop.holds(start) and loop is not region[0]]
        for variable in self.borrowed(region):
            is_read_later = any(node.variable is variable and node.start >= end for node in body.nodes)
            is_kept = any(not self.parts(loop).bodies[0].holds(variable.place) for loop in around)
            if is_read_later or is_kept or variable.is_array:
                self.varying.add(variable)

    def _visit_body(self, statements: list[Node]) -> None:
        for number, statement in enumerate(statements):
            if not self.returns_apart(statement):
                self._visit(statement)
                continue
            self._part(statements[number:])
            if not self.is_early_exit(statement, statements[number + 1 :]):
                return

    def merged_call(self, node: Node) -> Function | None:
        callee = self.effects.callee(stripped(node))
        return callee if callee in self.merged else None

    def _refuse_merged_calls(self, node: Node) -> None:
        if any(map(self.merged_call, node.nodes)):
            raise Refusal("the value of a function that holds a barrier is used")

    def _visit_expression(self, node: Node) -> None:
        if callee := self.merged_call(node):
            for parameter, argument in zip(callee.parameters, stripped(node).children[1:], strict=True):
                if not self.is_pure(argument):
                    raise Refusal(f"an argument of {callee.name}, which holds a barrier, has an effect")
                if self.varies(argument) and parameter.variable:
                    self.varying.add(parameter.variable)
            return
        self._refuse_merged_calls(node)
        if self.varies(node):
            if self.effects.is_collective(node):
                raise Refusal("the merged work-items may give a group's function different arguments")
            self.varying |= effects.written(node)

    def _visit(self, node: Node) -> None:
        if node.is_expression:
            for piece in pieces(node):
                self._visit_expression(piece)
        elif node.kind == Kind.VARIABLE and node.variable:
            self._refuse_merged_calls(node)
            self._visit_expression(node)
            if self.varies(node) and not node.variable.is_shared:
                self.varying.add(node.variable)
        elif self.diverges(node):
            self._part([node])
            if self.is_guard(node):
                self._visit(node.children[1])
        else:
            if node.kind in (*LOOPS, Kind.IF, Kind.SWITCH) and (test := self.parts(node).test):
                self._refuse_merged_calls(test)
            for child in node.children:
                self._visit(child)
