"""What LLVM's vectoriser and unroller say that they did to each loop."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ccwrap.core.plan import Hint, Plan
from ccwrap.program.module import Module
from ccwrap.program.syntax.sites import Site
from ccwrap.program.tools import Tools
from ccwrap.speed.resumed import Resumed


@dataclass(frozen=True)
class Remark:
    function: str
    place: tuple[int, int]
    is_done: bool
    text: str
    values: dict[str, str]


def of(tools: Tools, located: Module, plan: Plan) -> list[Remark]:
    """It carries the plan out once more, on the IR with line tables. A wide copy speaks for its function."""
    said = Resumed(tools, located, with_remarks=True).apply(plan).remarks
    return [
        Remark(
            each["function"],
            (each["line"], each["column"]),
            each["done"],
            each["text"].partition("\n")[0],
            each["values"],
        )
        for each in said
        if not each["function"].endswith((".base", ".plain"))
    ]


def about(remarks: Sequence[Remark], name: str, site: Site, places: Collection[tuple[int, int]]) -> list[Remark]:
    """What was done stands at the loop's start. An obstacle may stand at any of its instructions' `places`."""
    own = (each for each in remarks if each.function == name or each.function.startswith(f"{name}."))
    return [
        each for each in own if each.place == (site.line, site.column) or (not each.is_done and each.place in places)
    ]


def unmet(hint: Hint, remarks: Sequence[Remark]) -> list[str]:
    """The hint's factors that LLVM did not follow."""
    found = []
    for key, name in ("width", "VectorizationFactor"), ("interleave", "InterleaveCount"), ("unroll", "UnrollCount"):
        made = {each.values[name] for each in remarks if each.is_done and name in each.values} or {"1"}
        is_gone = key == "unroll" and any("completely" in each.text for each in remarks)
        if (asked := getattr(hint, key)) and str(asked) not in made and not is_gone:
            found.append(f"{key} {asked}")
    return found
