"""Find the functions of a Hexagon object that a fault of LLVM's would make wrong."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ccwrap.program.hexagon import packets, rehearsal
from ccwrap.program.hexagon.machine import Lost
from ccwrap.program.module import Function
from ccwrap.transform.tools import Tools

MISCOMPILED = "LLVM's pipeliner would change its results under this plan"
MISLINKED = "under this plan it holds a pair of instructions that older lld links wrongly"
# lld 19 puts these relocations into the wrong bits of a duplex, which is two instructions in one word.
_RELOCATED_DUPLEX = re.compile(r";.*\s+[0-9a-f]{8}: +R_HEX_(?:8|\w*REL_11|\w*GOT_11)_X")


def vet(
    tools: Tools, functions: Sequence[Function], unpipelined: bytes, built: bytes
) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are wrong, and those that could not be rehearsed, each with a reason."""
    reference, ours = (packets.functions(tools.disassemble(each)) for each in (unpipelined, built))
    wrong, unknown = {}, {}
    for function in (each for each in functions if each.name in ours):
        try:
            if _RELOCATED_DUPLEX.search(ours[function.name]):
                wrong[function.name] = MISLINKED
            elif not rehearsal.agree(function, reference[function.name], ours[function.name]):
                wrong[function.name] = MISCOMPILED
        except Lost as lost:
            unknown[function.name] = str(lost)
    return wrong, unknown
