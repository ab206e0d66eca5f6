"""Search each of a few dozen functions for a faster sequence, and keep the few that together gain most."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence

from ccwrap import passes
from ccwrap.search import mining
from ccwrap.search.problem import Point, Sequences
from ccwrap.train.speed import subjects
from ccwrap.train.speed.contest import FAILURES, Contest
from ccwrap.train.speed.labels import Passes

# These two can make a branch of a select; unswitch does so where the condition is the same throughout a loop.
NAMES = tuple(name for name in passes.NAMES if name not in ("jump-threading", "unswitch"))
_NOISE = math.log(1.02)
_CAP = math.log(1.5)  # so that one freak function does not earn a sequence its place
_GENERATIONS = 3
_FINALISTS = 16


def _variant(before: str = "", without: str = "", after: str = "") -> Passes:
    return (*before.split(), *(name for name in passes.DEFAULT if name not in without.split()), *after.split())


_CLEAN = "instcombine early-cse gvn licm dse instcombine simplifycfg"
STARTS = (
    _variant(without="loop-vectorize"),
    _variant(without="slp-vectorizer"),
    _variant(without="loop-unroll"),
    _variant(without="loop-vectorize slp-vectorizer loop-unroll"),
    _variant("slp-vectorizer instcombine"),
    _variant("licm gvn indvars instcombine"),
    _variant("loop-unroll-full sroa gvn instcombine simplifycfg-select licm"),
    _variant("mldst-motion simplifycfg-merge simplifycfg-select instcombine simplifycfg-select"),
    _variant(f"loop-unroll {_CLEAN}"),
    _variant(f"loop-unroll {_CLEAN}", "loop-vectorize"),
    _variant(after=f"{_CLEAN} loop-unroll instcombine"),
    _variant(after="loop-vectorize instcombine simplifycfg slp-vectorizer instcombine"),
    _variant(after="indvars gvn slsr early-cse licm"),
    _variant("reassociate licm sink", after="sink"),
    _variant(without="instcombine vector-combine"),
)


class _Ground:
    """One function, and the speed-ups at its moderate size of the sequences tried on it."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.speedups: dict[Passes, float] = {}
        self._by_code: dict[int | None, float] = {None: 0.0, 0: 1.0}

    def measure(self, sequences: Sequence[Passes]) -> list[float]:
        """0 for a sequence that cannot be used."""
        codes = {each: self.contest.code(each) for each in sequences if each not in self.speedups}
        if new := sorted({code for code in codes.values() if code and code not in self._by_code}):
            timed = self.contest.time_sound(new, [(self.contest.subject.sizes[0], 3, 1.5e-4)])
            self._by_code |= {code: timed.get(code, [0.0])[0] for code in new}
            subject = self.contest.subject
            for each in (each for each, code in codes.items() if code in new and code not in timed):
                print(f"RESULT CHANGED: {subject.family} {subject.name or subject.seed}: {' '.join(each)}", flush=True)
        self.speedups |= {each: self._by_code[code] for each, code in codes.items()}
        return [self.speedups[each] for each in sequences]

    def best(self) -> Passes:
        return max(self.speedups, key=lambda each: (self.speedups[each], -len(each)))

    def search(self, seed: int) -> None:
        def point(sequence: Passes) -> Point:
            return tuple(map(NAMES.index, sequence))

        space = Sequences(len(NAMES), point(passes.DEFAULT), 40)
        search = mining.search(space, list(map(point, STARTS)), seed, 6, _GENERATIONS + 1)
        points = next(search)
        while points:
            speedups = self.measure([tuple(NAMES[number] for number in each) for each in points])
            try:
                points = search.send([(1 / speedup if speedup else math.inf,) for speedup in speedups])
            except StopIteration:
                return


def _gain(speedup: float) -> float:
    return min(math.log(max(speedup, 1)), _CAP) - _NOISE


def choose(table: Mapping[Passes, Sequence[float]], count: int) -> list[Passes]:
    """Greedily, by the summed gain of each function's best sequence. The table has a speed-up per function."""
    chosen: list[Passes] = []

    def total(candidate: Passes) -> float:
        columns = zip(*(table[each] for each in (*chosen, candidate)), strict=True)
        return sum(max(0, *map(_gain, column)) for column in columns)

    for _ in range(min(count, len(table))):
        chosen.append(max((each for each in table if each not in chosen), key=lambda each: (total(each), -len(each))))
    return chosen


def mine(count: int, seconds: float) -> tuple[list[Passes], int]:
    """The portfolio, and the number of functions behind it. None of them is of a held-out group.

    The time goes to the starts, then to searches, and then to trying each search's find on all the functions.
    """
    started = time.monotonic()
    grounds = []
    for label in subjects.unmeasured(seed=1):
        if time.monotonic() > started + 0.33 * seconds:
            break
        try:
            if not label.held_out and any((ground := _Ground(Contest(label.compiled()))).measure(STARTS)):
                grounds.append(ground)
        except FAILURES as error:
            print(f"{label.group} {label.name or label.seed}: {error!r:.300}", flush=True)
    finds: dict[Passes, float] = {}
    for seed, ground in enumerate(grounds):
        if time.monotonic() > started + 0.72 * seconds:
            break
        before = ground.speedups[ground.best()]
        ground.search(seed)
        if (margin := math.log(ground.speedups[ground.best()] / max(before, 1))) > _NOISE:
            finds[ground.best()] = margin
    finalists = sorted(finds, key=lambda each: -finds[each])[:_FINALISTS]
    candidates = [*STARTS, *finalists]
    rows = [ground.measure(candidates) for ground in grounds]
    table = {each: [row[index] for row in rows] for index, each in enumerate(candidates)}
    for each, speedups in table.items():
        print(" ".join(each), [round(speedup, 2) for speedup in speedups], flush=True)
    return choose(table, count), len(grounds)
