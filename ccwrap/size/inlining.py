"""Decide each call that clang has left by what inlining it does to the bytes of real code.

A call is tried alone if LLVM's estimate is low. All the calls of a local function are tried if they are few, since it
is then gone. What pays in one caller is tried once more together, so that nothing is kept unmeasured.
"""

from __future__ import annotations

from ccwrap.core import steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.size.bench import Bench, Change, Lowered

    Trial = tuple[str, tuple[int, ...]]  # a caller, and the numbers of its calls

SMALL, FEW = 40, 4  # instructions of a callee that may stay, and calls of one that must go
_LOW = 30  # LLVM's estimate, in fifths of an instruction
_FRAME_GROWTH = 32  # bytes
_TRIAL = 25  # what a trial costs, in instructions, apart from its own


def change(trial: Trial) -> Change:
    return {"functions": [trial[0]], "inline": list(trial[1]), "steps": list(steps.AFTER_INLINING)}


class _Round:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.free = bench, bench.free()
        self.callee: dict[tuple[str, int], str] = {}
        self.sites: dict[str, list[tuple[str, int, int]]] = {}  # by callee: the caller, the number and the estimate
        for caller, own in self.free.items():
            for number, callee, cost in own.calls:
                if callee in self.free:
                    self.callee[caller, number] = callee
                    self.sites.setdefault(callee, []).append((caller, number, cost))
        self.made: dict[Trial, Lowered] = {}

    def ideas(self) -> list[tuple[float, str, list[Trial]]]:
        """Each with the bytes that it may save, and the callee that it does away with, if any."""
        found: list[tuple[float, str, list[Trial]]] = []
        for callee, sites in self.sites.items():
            size, own = self.bench.lowered[callee].bytes, self.free[callee]
            found += [((_LOW + 10 - cost) / 10, "", [(c, (n,))]) for c, n, cost in sites if cost <= _LOW]
            growth = sum(max(cost, -25) + 10 for *_, cost in sites) * 0.45
            if own.only_calls == len(sites) and growth < 1.3 * size + 8:
                callers = {caller: tuple(n for c, n, _ in sites if c == caller) for caller, *_ in sites}
                found.append((max(min(size - growth, 30) / 2, 2), callee, list(callers.items())))
        return found

    def cost(self, trials: list[Trial]) -> int:
        sizes = (self.free[name].size for c, numbers in trials for name in (c, *(self.callee[c, n] for n in numbers)))
        return sum(sizes) + _TRIAL * len(trials)

    def measure(self, trials: list[Trial]) -> None:
        bench, new = self.bench, [each for each in dict.fromkeys(trials) if each not in self.made]
        for (caller, numbers), made in zip(new, bench.attempt(list(map(change, new))), strict=True):
            callees = [self.callee[caller, number] for number in numbers]
            fits = made and made[0].frame <= bench.lowered[caller].frame + _FRAME_GROWTH
            if fits and bench.is_faithful(caller, made[0], callees):
                self.made[caller, numbers] = made[0]

    def gain(self, gone: list[str], trials: list[Trial]) -> int:
        lowered = self.bench.lowered
        if not all(each in self.made for each in trials):
            return 0
        return sum(lowered[n].bytes for n in gone) + sum(lowered[t[0]].bytes - self.made[t].bytes for t in trials)

    def winners(self, ideas: list[tuple[str, list[Trial]]]) -> list[tuple[str, list[Trial]]]:
        """The best first. A function is not both inlined and inlined into, and no call is taken twice."""
        chosen, callers, callees, taken = [], set[str](), set[str](), set[tuple[str, int]]()
        for gone, trials in sorted(ideas, key=lambda idea: -self.gain([idea[0]] * bool(idea[0]), idea[1])):
            sites = {(caller, number) for caller, numbers in trials for number in numbers}
            into, of = {caller for caller, _ in sites}, {self.callee[site] for site in sites}
            if self.gain([gone] * bool(gone), trials) > 0 and not (into & callees or of & callers or sites & taken):
                chosen.append((gone, trials))
                callers, callees, taken = callers | into, callees | of, taken | sites
        return chosen

    def together(self, chosen: list[tuple[str, list[Trial]]]) -> list[Trial]:
        """One trial for each caller. Where calls that paid apart do not pay together, only the first idea stands."""

        def joined() -> list[Trial]:
            numbers: dict[str, tuple[int, ...]] = {}
            for caller, own in (trial for _, trials in chosen for trial in trials):
                numbers[caller] = tuple(sorted((*numbers.get(caller, ()), *own)))
            return list(numbers.items())

        self.measure(joined())
        for caller, numbers in joined():
            own = [idea for idea in chosen if any(c == caller for c, _ in idea[1])]
            apart = sum(self.gain([], [t]) for _, trials in own for t in trials if t[0] == caller)
            if len(own) > 1 and ((caller, numbers) not in self.made or self.gain([], [(caller, numbers)]) < apart - 8):
                chosen = [idea for idea in chosen if idea not in own[1:]]
        self.measure(joined())
        return [trial for trial in joined() if trial in self.made]


def inline(bench: Bench, budget: float) -> dict[str, list[str]]:
    """`budget` is the instructions that may go on trial. Returns what each caller has taken in."""
    own, ideas = _Round(bench), []
    for _, gone, trials in sorted(own.ideas(), key=lambda idea: -idea[0] / own.cost(idea[2])):
        if (cost := own.cost(trials)) <= budget:
            ideas.append((gone, trials))
            budget -= cost
    own.measure([trial for _, trials in ideas for trial in trials])
    kept = own.together(own.winners(ideas))
    bench.keep([(change(trial), [own.made[trial]]) for trial in kept])
    return {caller: [own.callee[caller, number] for number in numbers] for caller, numbers in kept}
