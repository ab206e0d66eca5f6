"""The change to a source or a setting that lifts an obstacle."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

_EARLY = "left early|more than one way out|early exit"
_SUM = "reorder floating-point"


@dataclass(frozen=True)
class _Advice:
    obstacle: str  # a pattern in the reasons
    text: str
    needs: str = ""  # a pattern in the loop's IR, without which it cannot help
    unless: str = "(?!)"  # a pattern for an obstacle that would remain


_ADVICE = (
    _Advice(
        "range is not known|too many arrays|array bounds|reorder memory",
        "if its arrays never overlap, declare their pointers `restrict`",
    ),
    _Advice(
        _SUM,
        "if its sum may round differently, allow reassociation: set `reassociate = true`, or give tune a tolerance",
        needs="= fadd |= fsub |@llvm.fmuladd",
    ),
    _Advice("errno", "if you never read errno after a maths function, compile with -fno-math-errno"),
    _Advice(
        "jammed: it calls |call instruction",
        "if the function that it calls is yours, define that in this file or a header, so that it can be inlined",
    ),
    _Advice(_EARLY, "move the break, return, throw or assert out of the loop"),
    _Advice(
        "trip count is not known|number of loop iterations",
        "if its bound is in memory, copy that into a local variable",
        needs="  store ",  # or LLVM would have done so
        unless=_EARLY,
    ),
    _Advice("(volatile|atomic) access", "compute in plain variables, and move that access out of the loop"),
    _Advice("floating point is strict", "compile it without -frounding-math, -ftrapping-math and FENV_ACCESS"),
    _Advice("predicts no safe gain", "`ccwrap tune` measures plans that the model will not risk"),
)


def for_obstacles(reasons: Iterable[str], ir: str, is_reassociated: bool) -> list[str]:
    """`ir` is the loop's."""
    told = "\n".join(reasons)
    fitting = (each for each in _ADVICE if re.search(each.obstacle, told) and re.search(each.needs, ir))
    return [
        each.text
        for each in fitting
        if not (re.search(each.unless, told) or (each.obstacle == _SUM and is_reassociated))
    ]
