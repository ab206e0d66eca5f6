"""The change to a source or a setting that lifts an obstacle."""

from __future__ import annotations

import re
from collections.abc import Iterable

_ADVICE = {
    "range is not known|too many arrays|array bounds|reorder memory|unsafe dependent memory": (
        "if its arrays never overlap, declare their pointers `restrict`"
    ),
    "reorder floating-point": (
        "if its sum may round differently, allow reassociation: set `reassociate = true`, or give tune a tolerance"
    ),
    "errno": "if you never read errno after a maths function, compile with -fno-math-errno",
    "calls a function|call instruction": (
        "let the call be inlined by defining the function in a header, or declare it __attribute__((const))"
    ),
    "left early|more than one way out|early exit": "move the break, return, throw or assert out of the loop",
    "trip count is not known|number of loop iterations": "if its bound is in memory, copy that into a local variable",
    "volatile or atomic": "compute in plain variables, and access the volatile or atomic one outside the loop",
    "floating point is strict": "compile it without -frounding-math, -ftrapping-math and FENV_ACCESS",
    "predicts no safe gain": "`ccwrap tune` measures plans that the model will not risk",
}


def for_obstacles(reasons: Iterable[str]) -> list[str]:
    text = "\n".join(reasons)
    return [advice for obstacle, advice in _ADVICE.items() if re.search(obstacle, text)]
