"""Switch on the machine pipeliner where a plan names an II, and read back what it achieved."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ccwrap.core.plan import FunctionPlan
from ccwrap.program.module import Function, Module

_RECORD = re.compile(r"^Function: +['\"]?(.*?)['\"]?\n(?:[ \w].*\n)*?  - II: +'(\d+)'\n.*\n  - \w+: +'(\d+)", re.M)
_REMARK = re.compile(r"^Name: +(\S+)\n(?:(?:DebugLoc:| ).*\n)*Function: +(.*)", re.M)


class Schedule(NamedTuple):
    ii: int
    overlaps: bool  # if its iterations do not, the pipeliner leaves the loop as it was


def is_asked(plan: FunctionPlan) -> bool:
    return any(hint.ii is not None for hint in plan.loops.values())


def options(module: Module, records: str) -> list[str]:
    """For the code generator, which then writes the pipeliner's remarks to the file `records`."""
    switches = (word for option in module.target.pipeliner or () for word in ("-mllvm", option))
    return [*switches, "-opt-record-file", records, "-opt-record-passes", "pipeliner"]


def achieved(records: str) -> dict[str, list[Schedule]]:
    """By function, in no order."""
    found = defaultdict(list)
    for name, ii, stages in _RECORD.findall(records):
        found[name].append(Schedule(int(ii), stages != "0"))
    return found


def passed_over(records: str) -> set[str]:
    """The functions of which it found every loop unfit to try. Of one that it tries, a change may go unreported."""
    found = set(_REMARK.findall(records))
    return {name for _, name in found} - {name for kind, name in found if kind != "canPipelineLoop"}


def unmet(plan: FunctionPlan, schedules: Sequence[Schedule]) -> list[int]:
    """The remarks do not name the loop, so loops that ask for one II stand or fall together."""
    met = Counter(each.ii for each in schedules if each.overlaps)
    missing = Counter(hint.ii for hint in plan.loops.values() if hint.ii) - met
    return [number for number, hint in plan.loops.items() if hint.ii in missing]


def has_delay_line(function: Function, number: int) -> bool:
    """Whether a value is handed on from one round to the next but one. The pipeliner often loses track of those."""
    flow = function.flow
    phis = dict(re.findall(r"^  (%\S+) = phi (.*)", flow.blocks[flow.loops[number].header], re.M))
    return any(value in phis for incoming in phis.values() for value in re.findall(r"\[ (%[^,]+),", incoming))
