"""Tile functions with Polly. Its options are global, so each distinct tiling takes one run of opt."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ccwrap.plan import FunctionPlan, Tiling
from ccwrap.program.flow import Loop
from ccwrap.program.module import Function, Module
from ccwrap.transform import hints, mask, requests
from ccwrap.transform.tools import Tools

_SCOP_PASSES = "simplify optree delicm simplify prune-unprofitable opt-isl codegen"
_PASSES = {
    19: f"polly-prepare,scop({','.join('polly-' + name for name in _SCOP_PASSES.split())})",
    22: "polly",
}
_GENERATED_LOOP = re.compile(r"%polly\.indvar")
_FIELD = re.compile(r"= (load (ptr|i32|i64),|phi ptr )")
# Polly cannot model this call, so no region of its own crosses one. The clean-up deletes it as dead.
_FENCE = '  call void asm "", ""() nounwind willreturn memory(read)'


def _options(tiling: Tiling) -> list[str]:
    options = [
        # Matching matrix products can take minutes on a plain triple loop with `int` indices.
        "-polly-pattern-matching-based-opts=false",
        # Otherwise an unroll hint makes Polly skip its own scheduling.
        "-polly-pragma-based-opts=false",
        f"-polly-tile-sizes={','.join(map(str, tiling.sizes))}",
        f"-polly-default-tile-size={tiling.sizes[-1]}",
    ]
    if tiling.strip > 1:
        options += ["-polly-vectorizer=stripmine", f"-polly-prevect-width={tiling.strip}"]
    return options


def _fenced(function: Function, plan: FunctionPlan) -> str:
    """Confine Polly to the chosen nests.

    Left alone it takes the largest region that it can, and gives up on all of it for one flaw, such
    as the copy of a nest that -O3 makes for a zero trip count and turns into a memset.
    """
    flow = function.flow
    inside = {block for loop in flow.nests(plan.nests) for block in loop.blocks}
    blocks = list(flow.blocks)
    for index, block in enumerate(blocks):
        before, branch, after = block.rpartition("\n  br ")
        if branch and index not in inside:
            blocks[index] = f"{before}\n{_FENCE}{branch}{after}"
    return "\n\n".join(blocks)


def _reads_fields(function: Function, nest: Loop) -> bool:
    """Whether the plugin is worth loading: the nest may load a size or a pointer, or bump one."""
    return any(_FIELD.search(function.flow.blocks[block]) for block in nest.blocks)


def tile(tools: Tools, module: Module, tiling: Tiling, plans: Mapping[str, FunctionPlan]) -> tuple[Module, list[str]]:
    """The module with these functions tiled, and those of them that Polly did not decline."""

    def run(visible: list[str]) -> Module:
        passes, options = f"{_PASSES[tools.toolchain.major]},{tools.pipeline.clean_up}", _options(tiling)
        marks = {}
        for name in visible if tools.with_plugin and tools.plugin.available else ():
            function = module.functions[name]
            if nests := [nest for nest in function.flow.nests(plans[name].nests) if _reads_fields(function, nest)]:
                marks[name] = {nest.number: [f'!{{!"ccwrap.fields", i32 {nest.number}}}'] for nest in nests}
        marked = module
        if marks:
            marked, passes = hints.mark(module, marks), f"ccwrap-jam,verify,{passes}"
            options += [requests.loading(tools), "-ccwrap-fields"]
        fenced = marked.edited({name: _fenced(marked.functions[name], plans[name]) for name in visible}, [])
        return tools.opt(mask.only(fenced, visible), f"function({passes})", options)

    def succeeded(tiled: Module, name: str) -> bool:
        return bool(_GENERATED_LOOP.search(tiled.functions[name].text))

    return mask.attempt(module, list(plans), run, succeeded)
