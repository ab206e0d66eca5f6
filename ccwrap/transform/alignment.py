"""Align a function's entry and its loops. No instruction changes, so this is safe wherever code may grow."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ccwrap.plan import FunctionPlan
from ccwrap.program.module import Function, Module
from ccwrap.transform.hints import LOOP_NODE, loop_node, with_node

_ALIGN = re.compile(r'"[^"]*"| align (\d+)')


def _with_entry(function: Function, text: str, alignment: int) -> str:
    """A larger alignment of the user's stays."""
    end = function.parameters_end
    for match in _ALIGN.finditer(function.header, end):
        if match[1]:
            return f"{text[: match.start(1)]}{max(alignment, int(match[1]))}{text[match.end(1) :]}"
    assert function.group
    return f"{text[: function.group.end()]} align {alignment}{text[function.group.end() :]}"


def attach(module: Module, plans: Mapping[str, FunctionPlan]) -> Module:
    """The vectoriser and the unroller hand a loop's alignment on to the loops that they make of it."""
    plans = {name: plan for name, plan in plans.items() if plan.align or plan.align_loops}
    if not plans:
        return module
    first, aligned_by_user = module.first_free_node, module.loop_properties('align"')
    replacements: dict[str, str] = {}
    nodes: list[str] = []
    for name, plan in plans.items():
        function = module.functions[name]
        blocks = list(function.flow.blocks)
        for loop in function.flow.loops if plan.align_loops else ():
            renamed: dict[str, int] = {}  # inlined copies of a loop share a node, so each gets a new one
            for latch in loop.latches:
                block = function.flow.blocks[latch]
                old = found[1] if (found := LOOP_NODE.search(block)) else ""
                kept = module.loop_nodes.get(old, [])
                if aligned_by_user.intersection(kept):
                    continue
                if old not in renamed:
                    renamed[old] = first + len(nodes)
                    nodes.append(loop_node(renamed[old], [*kept, f'!{{!"llvm.loop.align", i32 {plan.align_loops}}}']))
                blocks[latch] = with_node(block, renamed[old])
        text = "\n\n".join(blocks)
        replacements[name] = _with_entry(function, text, plan.align) if plan.align else text
    return module.edited(replacements, nodes)
