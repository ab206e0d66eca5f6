"""Make a module smaller inside its one compile or link, once clang's passes have finished it.

Clang's own code is measured first. Then identical and similar functions come to share bodies, calls are inlined, and
recipes are tried, each where a trial on those functions alone shows that it pays.
"""

from __future__ import annotations

from ccwrap.predict import trials
from ccwrap.size import inlining, lowering, sharing, tails

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.size.bench import Bench, Made
    from ccwrap.size.objects import Object

_INLINING_SHARE = 0.25  # of the module's instructions go on trial, for each candidate
_LEAST_FOR_INLINING = 300  # instructions for each candidate, in a module of any size
_SAVE_ROUTINES = 200  # twice their bytes, since outlining would win half of what they do


class Finishing:
    """`steps` has, in words, what was done to each function, and `file` what was done to the module."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.steps: dict[str, list[str]] = {}
        self.file: list[str] = []
        self.made: Made | None = None  # the module's object at the end, where the compiler shows none
        changed = bench.do("merge")
        self._note(dict.fromkeys(changed, ("merge",)))
        self.file += ["narrow-tables"] * bool(bench.do("narrow"))
        self._survey()
        gone = set(changed)
        stale = {name for name, own in bench.lowered.items() if name in gone or gone & (own.calls | own.jumps)}
        bench.measure([name for name in bench.traits if changed and (name in stale or name not in bench.lowered)])

    def __bool__(self) -> bool:
        return bool(self.steps or self.file)

    def __str__(self) -> str:
        return f"{' '.join(self.file) or 'no steps'} for the file, and steps for {len(self.steps)} functions"

    def _survey(self) -> None:
        self.bench.survey(inlining.SMALL, inlining.FEW)

    def _note(self, done: dict[str, tuple[str, ...]]) -> None:
        for name, words in done.items():
            self.steps.setdefault(name, []).extend(words)

    def share_bodies(self) -> None:
        for each in (kept := sharing.share(self.bench)):
            self._note(dict.fromkeys(each["functions"], (f"share({each['shared']})",)))
        if kept:
            self._survey()

    def inline(self, candidates: int) -> None:
        size = sum(own.size for own in self.bench.traits.values())
        budget = candidates * max(_INLINING_SHARE * size, _LEAST_FOR_INLINING)
        for share in (1, 0.3, 0.3)[: 1 + candidates // 2]:  # a later round takes what waited for its callee
            if not (taken := inlining.inline(self.bench, share * budget)):
                break
            self._note({name: tuple(f"inline({each})" for each in callees) for name, callees in taken.items()})
            self._survey()

    def try_recipes(self, model: trials.Model, major: int, candidates: int) -> None:
        self._note(lowering.improve(self.bench, model, major, candidates))

    def shorten_tails(self) -> None:
        if self.bench.family == "arm":  # on RISC-V that pays only with shared saves
            self._note(dict.fromkeys(tails.call_instead(self.bench), ("no-tail-calls",)))

    def share_saves(self, least: int = _SAVE_ROUTINES) -> None:
        """A function then calls twice, in place of two instructions a register and three more."""
        bench, gains = self.bench, {}
        free = [name for name, own in bench.movable().items() if own.may_share_saves]
        needless = set(tails.needless(bench) if free else ())
        for name in free:
            made = bench.lowered[name]
            has_locals = made.frame > -(-made.saved // 4) * 16
            if (gain := 4 * made.saved - 2 - 4 * has_locals - 2 * len(made.jumps)) > 0 and (
                name in needless or not made.jumps
            ):
                gains[name] = gain
        if sum(gains.values()) > least:
            bench.do("keep", changes=[tails.change(name) for name in gains if name in needless])
            bench.do("saves", functions=list(gains))
            self._note({name: ("no-tail-calls", "share-saves")[name not in needless :] for name in gains})

    def share_repeats(self) -> None:
        if names := [name for name, own in self.bench.movable().items() if own.may_share_repeats]:
            self.bench.do("repeats", functions=names)
            self.file.append("share-repeats")

    def start_outlining(self) -> None:
        """On Arm an outlined function gets no unwind table, so nothing may need to unwind through it."""
        bench = self.bench
        is_off = bench.family == "arm" and not bench.architecture.endswith(("m", "m.main", "m.base"))
        if is_off and bench.traits and all(e.smallest and not (e.unwinds or e.frozen) for e in bench.traits.values()):
            bench.do("outline")
            self.file.append("outline")

    def is_fit(self, made: Object) -> bool:
        """Whether this may stand in for clang's object: it defines all that does, and needs no more."""
        own = self.bench.own
        return made.exported >= own.exported and made.needed <= own.needed and not self.bench.is_spoilt

    def is_better(self, made: Object) -> bool:
        return made.size.beats(self.bench.own.size) and self.is_fit(made)


def finish(bench: Bench, models: str, major: int, candidates: int, may_outline: bool = True) -> Finishing:
    done = Finishing(bench)
    done.share_bodies()
    done.inline(candidates)
    done.shorten_tails()
    done.try_recipes(trials.Model(models), major, candidates)
    done.share_saves()
    done.share_repeats()
    if may_outline:
        done.start_outlining()
    return done
