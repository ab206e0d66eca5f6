"""Plans that no model asked for, to be given in a lock file."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ccwrap.core.lock import Entry
from ccwrap.core.plan import COUNTS, REWRITES, FunctionPlan, Jam, Tiling
from ccwrap.program.module import Function
from ccwrap.speed import choices, legality
from ccwrap.tune import locking
from tests.fuzz.differential import random_plan, random_sequence

# Each kind of plan that a model can choose, by its words in the log.
_KINDS = {
    "tiling": r"\btile ",
    "scalar jam": r"jam \d+(?!\d| in)",
    "vector jam": r"in vectors",
    "unroll": r"unroll \d",
    "interleave": r"interleave \d",
    "width": r"width \d",
    "wide copy": r"clone avx2",
    "padding": r"pad \d",
    "conditions": r"conditions ",
    "alignment": r"align",
    "passes": r"passes ",
    **{key: rf"\b{key}\b" for key in REWRITES},
}
KINDS = (*_KINDS, "innermost jam")


def kinds_in(words: str, function: Function | None) -> list[str]:
    found = [kind for kind, pattern in _KINDS.items() if re.search(pattern, words)]
    innermost = {loop.number for loop in function.flow.loops if not loop.children} if function else set()
    jammed = {int(number) for number in re.findall(r"loop (\d+): jam", words)}
    return found + ["innermost jam"] * bool(innermost & jammed)


def _dressed(plan: FunctionPlan, draw: random.Random) -> FunctionPlan:
    """The keys that name no loop go along with the others, and so need no compile of their own."""
    return replace(
        plan,
        clone=draw.choice([*[""] * 5, *["avx2-alone"] * 6, "avx2"]),
        align_loops=draw.choice([0, 0, 0, 64]),
        pad=draw.choice([0, 8, 8, 8]),
        conditions=draw.choice(["", "", "", "select", "branch"]),
        counts=draw.choice(["", "", "", "", "records", "all"]),
        **{key: draw.random() < 0.7 for key in ("convert", "search", "extremes", "pack")},
    )


def every_plan(function: Function, draw: random.Random) -> list[FunctionPlan]:
    """Each of the models' choices on each loop that it may be offered for, and some from the lock file's whole range.

    They are in an order in which the first few are of different kinds.
    """
    groups: dict[object, list[FunctionPlan]] = {}
    for loop in () if legality.function_refusal(function) else function.flow.loops:
        for choice in (choice for choice in choices.CHOICES if choices.offered(function, loop, choice)):
            kind = (choice.vector, not loop.children) if isinstance(choice, Jam) else type(choice)
            groups.setdefault(kind, []).append(_dressed(choices.plan_of({loop.number: choice}), draw))
    groups["wide"] = [FunctionPlan(clone="avx2", passes=draw.choice([(), random_sequence(draw)]))]
    groups["any"] = [random_plan(function, draw, random_sequence(draw))]
    ranked = [
        ((rank + draw.random()) / (2.3 if kind is Tiling else 1), plan)  # since Polly turns many down
        for kind, group in groups.items()
        for rank, plan in enumerate(draw.sample(group, len(group)))
    ]
    return [legality.admitted(function, plan)[0] for _, plan in sorted(ranked, key=lambda pair: pair[0])]


def rewritten(function: Function, draw: random.Random) -> list[FunctionPlan]:
    """All the rewrites, without and with a wide copy, and then beside other plans."""
    every = FunctionPlan(counts=draw.choice(COUNTS), convert=True, search=True, extremes=True, pack=True)
    dressed = replace(_dressed(FunctionPlan(), draw), counts="all", passes=draw.choice([(), random_sequence(draw)]))
    plans = [every, replace(every, counts="all", clone="avx2-alone"), dressed]
    return [*(legality.admitted(function, plan)[0] for plan in plans), *every_plan(function, draw)]


def write_lock(folder: Path, plans: Mapping[str, FunctionPlan]) -> None:
    """It is new each time, since a hit in the cache would not say what was planned."""
    entries = [Entry(name, "", "", plan, 0) for name, plan in plans.items()]
    (folder / "ccwrap.lock").write_text(f"# {time.time_ns()}\n{locking.text_of(entries)}")
