"""The text of a piece of a kernel, as one of the merged work-items runs it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from ccwrap.opencl.divergence import Divergence, top_level
from ccwrap.opencl.effects import IDS, SIZES
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Node, Variable
from ccwrap.program.syntax.library import Kind

LANE = "ccwrap_lane"  # the parameter that tells a helper which of the items it runs for
Edit = tuple[int, int, str]
_RESTRICT = re.compile(r"\b(?:__)?restrict(?:__)?\b")


def spliced(text: str, start: int, end: int, edits: Iterable[Edit]) -> str:
    """Of edits that overlap, the outer one counts."""
    found = []
    for first, last, new in sorted(edits, key=lambda edit: (edit[0], edit[1] > edit[0], -edit[1])):
        if start <= first and last <= end:
            found += [text[start:first], new]
            start = last
    return "".join([*found, text[start:end]])


def copy_of(variable: Variable, lane: int | str) -> str:
    return f"ccwrap{lane}_{variable.name}"


class Wording:
    def __init__(self, divergence: Divergence, coarsening: Coarsening, suffix: str) -> None:
        self.divergence, self.effects, self.coarsening, self.suffix = divergence, divergence.effects, coarsening, suffix
        self.text = self.effects.program.text

    def prelude(self) -> str:
        """The work-item functions, as the original kernel would have seen them."""
        factor, along, stride = self.coarsening.factor, self.coarsening.dimension, self.coarsening.stride
        spread = f"at / {stride} * {stride * factor} + at % {stride} + lane * {stride}"
        lines = [
            f"size_t {name}{self.suffix}(uint along, uint lane) {{\n"
            f"    size_t first = {first}, at = {name}(along) - first;\n"
            f"    return first + (along == {along} ? {spread} : at);\n}}"
            for name, first in zip(IDS, ("get_global_offset(along)", "0"), strict=True)
        ] + [
            f"size_t {name}{self.suffix}(uint along, uint lane) {{\n"
            f"    return {name}(along) * (along == {along} ? {factor} : 1);\n}}"
            for name in SIZES
        ]
        called = {node.name for each in self.effects.functions.values() for node in each.body.of_kind(Kind.CALL)}
        return "".join(f"{line}\n" for name, line in zip((*IDS, *SIZES), lines, strict=True) if name in called)

    def edits(self, node: Node, lane: int | str, borrowed: Collection[Variable] = ()) -> list[Edit]:
        found = []
        for each in node.nodes:
            if (variable := each.variable) and (variable in self.divergence.varying or variable in borrowed):
                start = each.start if each.kind == Kind.NAME else variable.place
                found.append((start, start + len(variable.name), copy_of(variable, lane)))
            callee = self.effects.callee(each)
            if self.effects.asks(each, (*IDS, *SIZES)) or (callee and self.effects.needs_lane(callee.body)):
                name = self.text.index(each.name, each.start) + len(each.name)
                found += [
                    (name, name, self.suffix),
                    (each.end - 1, each.end - 1, f"{', ' * (len(each.children) > 1)}{lane}"),
                ]
        return found

    def of(self, node: Node, lane: int | str = 0, replaced: Mapping[Node, str] | None = None) -> str:
        given = [(each.start, each.end, new) for each, new in (replaced or {}).items()]
        return spliced(self.text, node.start, node.end, [*given, *self.outside(self.edits(node, lane), given)])

    @staticmethod
    def outside(edits: Iterable[Edit], replaced: Collection[Edit]) -> list[Edit]:
        def is_covered(first: int, last: int) -> bool:
            return any(start <= first < end and last <= end for start, end, _ in replaced)

        return [edit for edit in edits if not is_covered(*edit[:2])]

    def declarators(self, statement: Node) -> list[tuple[str, int, int]]:
        """For each variable of a declaration: the type's words that it lacks, and its own part of the text."""
        text = self.effects.program.of(statement).rstrip(";")
        if any(child.kind != Kind.VARIABLE for child in statement.children):
            raise Refusal("a type is defined in the declaration of a variable")
        commas, first = top_level(text, ","), statement.children[0].variable
        shared = text[: first.place - statement.start] if first else ""
        plain = re.sub(r"__attribute__\s*\(\(.*?\)\)\)*", lambda found: " " * len(found[0]), shared)
        shared = shared[: min(plain.index(mark) if mark in plain else len(plain) for mark in "*(")]
        starts, ends = [0, *(comma + 1 for comma in commas)], [*commas, len(text)]
        return [(shared * bool(a), statement.start + a, statement.start + b) for a, b in zip(starts, ends, strict=True)]

    def copied(self, variable: Variable, lane: int) -> str:
        """A declaration of an item's own copy, which starts from the single one."""
        holders = (
            node for each in self.divergence.merged for node in each.node.of_kind(Kind.DECLARATIONS, Kind.PARAMETER)
        )
        holder = next(node for node in holders if node.holds(variable.place))
        found = [("", holder.start, holder.end)] if holder.kind == Kind.PARAMETER else self.declarators(holder)
        words, start, end = next(each for each in found if each[1] <= variable.place < each[2])
        before, after = self.text[start : variable.place], self.text[variable.place + len(variable.name) : end]
        name, after = copy_of(variable, lane), after[: min([*top_level(after, "="), len(after)])]
        if after.lstrip().startswith("["):  # a parameter, which is a pointer
            name, after = f"(*{name})", after.partition("]")[2]
        return f"{without_restrict(words + before)}{name}{after.rstrip()} = {variable.name};"


def without_restrict(text: str) -> str:
    """The copies of one pointer lead to the same memory."""
    return _RESTRICT.sub("", text)
