"""Find the functions of a Hexagon object that a fault of LLVM's would make wrong."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache, partial

from ccwrap.core.plan import Plan
from ccwrap.hexagon import trials
from ccwrap.hexagon.code import rehearsal
from ccwrap.hexagon.code.machine import Lost
from ccwrap.program.module import Module
from ccwrap.program.tools import Tools
from ccwrap.speed.resumed import Applied, finish

MISCOMPILED = "LLVM's pipeliner would change its results under this plan"
MISLINKED = "under this plan it holds a pair of instructions that older lld links wrongly"
# lld 19 puts these relocations into the wrong bits of a duplex, which is two instructions in one word.
_RELOCATED_DUPLEX = re.compile(r";.*\s+[0-9a-f]{8}: +R_HEX_(?:8|\w*REL_11|\w*GOT_11)_X")


def vet(
    tools: Tools,
    module: Module,
    applied: Applied,
    plain: bytes = b"",
    listings: Callable[[bytes], Mapping[str, str]] | None = None,
) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are wrong, and those that could not be rehearsed, each with a reason. `plain` is clang's object."""
    read = listings or partial(trials.listings, tools)
    unpipelined = cache(lambda: read(finish(tools, module, applied.plan, ["-mllvm", "-enable-pipeliner=false"])))
    clangs = cache(lambda: read(plain or finish(tools, module, Plan())))
    ours, wrong, unknown = read(applied.object), {}, {}

    def clangs_own(name: str) -> str:
        return clangs().get(name, "")

    for function in (module.functions[name] for name in applied.plan.functions if name in ours):
        try:
            if _RELOCATED_DUPLEX.search(ours[function.name]):
                wrong[function.name] = MISLINKED
            elif not function.flow.loops or function.name in applied.passed_over:
                continue
            elif not rehearsal.agree(
                function, unpipelined()[function.name], ours[function.name], partial(clangs_own, function.name)
            ):
                wrong[function.name] = MISCOMPILED
        except Lost as lost:
            unknown[function.name] = str(lost)
    return wrong, unknown
