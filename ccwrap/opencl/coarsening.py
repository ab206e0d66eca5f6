"""Make a kernel in which each work-item does the work of several.

- A variable that may differ between the merged items gets a copy for each. Other statements run once, and so do the
  loads and calls that the items share within a statement.
- A branch or loop whose path may differ runs for each item in turn. Where a guard or an early return protects a loop,
  the items first test whether they all go the same way, and then run in step.
- A helper that asks for an id gets a copy that is told its item. One with a barrier is merged like the kernel.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from ccwrap.opencl.divergence import Divergence, top_level
from ccwrap.opencl.effects import Effects
from ccwrap.opencl.merging import Merger
from ccwrap.opencl.rule import Coarsening, Refusal, Rule
from ccwrap.opencl.syntax import Function, Program
from ccwrap.opencl.wording import LANE, Edit, Wording, spliced, without_restrict

MAX_GROWTH = 1 << 20  # bytes of text
_MOST_PRIVATE = 256  # bytes of an item, so that the 4,096 of a group fit on a thread's stack
_REQUIRED = re.compile(r"\breqd_work_group_size(?:__)?\s*\(")
_INLINE = re.compile(r"\b(?:__)?inline(?:__)?\b")


@dataclass(frozen=True)
class Coarsened:
    rule: Rule
    additions: tuple[Edit, ...]  # to the expanded program


def _closing(text: str, opening: int) -> int:
    return opening + top_level(text[opening:], ")")[0]


def _renamed(function: Function, suffix: str, parameters: list[str]) -> str:
    """Its header. A copy is never `inline`, which in C would leave it undefined."""
    end = function.place - function.node.start + len(function.name)
    closing = _closing(function.header, function.header.index("(", end))
    return f"{_INLINE.sub('', function.header[:end])}{suffix}({', '.join(parameters)}{function.header[closing:]}"


def _helper(wording: Wording, merger: Merger, function: Function) -> tuple[str, str]:
    """The header and the body of its copy: for all items at once if it holds a barrier, and else for one."""
    if function not in wording.divergence.merged:
        parameters = [*map(wording.effects.program.of, function.parameters), f"uint {LANE}"]
        return _renamed(function, wording.suffix, parameters), wording.of(function.body, LANE)
    parameters = [
        without_restrict(wording.of(parameter, lane))
        for parameter in function.parameters
        for lane in (merger.lanes if parameter.variable in wording.divergence.varying else [0])
    ]
    return _renamed(function, wording.suffix, parameters), merger.body(function)


def _with_smaller_groups(header: str, required: tuple[int, ...], coarsening: Coarsening) -> str:
    if not (found := _REQUIRED.search(header)):
        return header
    if not required:
        raise Refusal("its reqd_work_group_size cannot be read")
    if required[coarsening.dimension] % (span := coarsening.factor * coarsening.stride):
        raise Refusal(f"it requires groups of {required}, and {span} does not divide dimension {coarsening.dimension}")
    sizes = (size // coarsening.factor if n == coarsening.dimension else size for n, size in enumerate(required))
    return f"{header[: found.end()]}{', '.join(map(str, sizes))}{header[_closing(header, found.end() - 1) :]}"


def _private_bytes(program: Program, names: Collection[str]) -> float:
    """Of what these functions cannot keep in registers. A struct may be of any size."""
    bodies = (function.text for name, function in program.module.functions.items() if name in names)
    types = (each for body in bodies for each in re.findall(r"= alloca ([^,\n]+)", body))
    return sum(
        math.inf if "%" in each or "{" in each else 8 * math.prod(map(int, re.findall(r"(\d+) x ", each)))
        for each in types
    )


def analysed(program: Program, name: str, dimension: int) -> Divergence:
    """Raises Refusal."""
    kernel = program.kernel(name)
    if re.search(r"\bccwrap\w*_", program.text):
        raise Refusal("it has a name that starts with ccwrap, as one that was coarsened before has")
    try:
        return Divergence(Effects(program, kernel, dimension))
    except RecursionError:
        raise Refusal("it is nested too deeply") from None


def rule_of(divergence: Divergence, coarsening: Coarsening) -> Rule:
    program, name = (effects := divergence.effects).program, effects.kernel.name
    # A group of as many items as before would take the factor times the private memory.
    is_heavy = coarsening.factor * _private_bytes(program, effects.functions) > _MOST_PRIVATE
    own, required = f"_f{coarsening.factor}_d{coarsening.dimension}_s{coarsening.stride}", program.required_size(name)
    return Rule(name + own, coarsening, effects.uses_groups or bool(required) or is_heavy, required)


def coarsen(program: Program, name: str, coarsening: Coarsening) -> Coarsened:
    """Raises Refusal."""
    divergence = analysed(program, name, coarsening.dimension)
    effects, kernel = divergence.effects, divergence.effects.kernel
    own = (rule := rule_of(divergence, coarsening)).kernel.removeprefix(name)
    merger = Merger(wording := Wording(divergence, coarsening, f"_{name}{own}"))
    additions = [(0, 0, wording.prelude())]
    for function in effects.functions.values():
        if function is not kernel and (function in divergence.merged or effects.needs_lane(function.body)):
            header, body = _helper(wording, merger, function)
            additions += [(function.first, function.first, f"\n{header.strip()};\n")] * (
                function.first < function.node.start
            )
            additions.append((function.node.end, function.node.end, f"\n{header.strip()} {body}\n"))
    varying = (each.variable for each in kernel.parameters if each.variable and each.variable in divergence.varying)
    copies = "\n".join(wording.copied(variable, lane) for variable in varying for lane in merger.lanes)
    header = _renamed(kernel, own, list(map(program.of, kernel.parameters)))
    header = _with_smaller_groups(header, rule.required, coarsening)
    additions.append((kernel.node.end, kernel.node.end, f"\n{header.strip()} {merger.body(kernel, copies)}\n"))
    if sum(len(text) for *_, text in additions) > MAX_GROWTH:
        raise Refusal(f"it would grow past {MAX_GROWTH >> 10} KiB of text")
    return Coarsened(rule, tuple(additions))


def source(program: Program, coarsened: list[Coarsened], with_originals: bool = True) -> bytes:
    """A program that holds these kernels, and needs no -D or -I option."""
    edits = [edit for each in coarsened for edit in each.additions]
    if not with_originals:
        edits += [(*program.extent(name), "\n") for name in program.kernels]
    return (program.expanded.assumptions + spliced(program.text, 0, len(program.text), edits)).encode("latin-1")
