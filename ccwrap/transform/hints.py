"""Attach unroll, interleave, width and II hints, and requests to jam, to loops as metadata."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping

from ccwrap.plan import Hint, Plan
from ccwrap.program.module import Module

# Without this, a width hint lets the vectoriser reorder floating-point sums. It also overrides the
# user's own pragmas, so it must never reach a function that has one.
KEEP_ORDER = "-hints-allow-reordering=false"
NO_PIPELINE = '!{!"llvm.loop.pipeline.disable", i1 true}'
LOOP_NODE = re.compile(r", !llvm\.loop !(\d+)")


def _properties(hint: Hint) -> list[str]:
    # Never `vectorize.enable`: it also lifts the limit on run-time checks.
    found = []
    if hint.unroll == 1:
        found.append('!{!"llvm.loop.unroll.disable"}')
    elif hint.unroll:
        found.append(f'!{{!"llvm.loop.unroll.count", i32 {hint.unroll}}}')
    if hint.interleave:
        found.append(f'!{{!"llvm.loop.interleave.count", i32 {hint.interleave}}}')
    if hint.width:
        found.append(f'!{{!"llvm.loop.vectorize.width", i32 {hint.width}}}')
    return found + ([] if hint.ii is None else _interval(hint.ii))


def _interval(ii: int) -> list[str]:
    """The II is for the unrolled loop. On Hexagon, its remainder loop gets whatever suits that."""
    asked = f'!{{!"llvm.loop.pipeline.initiationinterval", i32 {ii}}}' if ii else NO_PIPELINE
    rolled = '!{!"llvm.loop.unroll.disable"}'
    return [
        asked,
        f'!{{!"llvm.loop.unroll.followup_unrolled", {rolled}, {asked}}}',
        f'!{{!"llvm.loop.unroll.followup_remainder", {rolled}}}',
    ]


def attach(module: Module, plan: Plan) -> Module:
    wanted = {}
    for name, function_plan in plan.functions.items():
        wanted[name] = {number: _properties(hint) for number, hint in function_plan.loops.items()}
        for number in function_plan.separated:
            wanted[name][number].append(f'!{{!"ccwrap.separate", i32 {number}}}')
        for number, jam in function_plan.jams.items():
            request = f'!{{!"ccwrap.jam", i32 {number}, i32 {jam.factor}, i1 {int(jam.vector)}}}'
            wanted[name].setdefault(number, []).append(request)
    return mark(module, wanted)


def loop_node(number: int | str, operands: Iterable[str]) -> str:
    """The line that defines a loop's node."""
    return f"!{number} = distinct !{{{', '.join([f'!{number}', *operands])}}}"


def with_node(latch: str, number: int) -> str:
    """The block, with this node on its branch in place of any other."""
    body, brace, _ = latch.partition("\n}")
    return f"{LOOP_NODE.sub('', body)}, !llvm.loop !{number}{brace}"


def mark(module: Module, wanted: Mapping[str, Mapping[int, list[str]]]) -> Module:
    """Add properties, by function and loop. Each loop gets a node of its own, since inlined copies share theirs."""
    numbers = itertools.count(module.first_free_node)
    replacements, nodes = {}, []
    for name, by_loop in wanted.items():
        flow = module.functions[name].flow
        blocks = list(flow.blocks)
        for loop_number, properties in sorted(by_loop.items()):
            node = next(numbers)
            kept: list[str] = []
            for latch in flow.loops[loop_number].latches:
                if old := LOOP_NODE.search(blocks[latch]):
                    kept = module.loop_nodes.get(old[1], [])
                blocks[latch] = with_node(blocks[latch], node)
            nodes.append(loop_node(node, [*kept, *properties]))
        replacements[name] = "\n\n".join(blocks)
    return module.edited(replacements, nodes)


def withdraw(module: Module, plan: Plan) -> Module:
    """Remove the planned functions' remaining vector hints, which a later optimiser would obey."""
    vector = module.loop_properties(r"(?:vectorize|interleave)\.")
    texts = (module.functions[name].text for name in plan.functions)
    ours = {node for text in texts for node in LOOP_NODE.findall(text)}

    def without(line: re.Match[str]) -> str:
        if line[1] not in ours:
            return line[0]
        kept = [operand for operand in module.loop_nodes[line[1]] if operand not in vector]
        return "\n" + loop_node(line[1], kept)

    return Module(re.sub(r"\n!(\d+) = distinct !\{.*", without, module.text))
