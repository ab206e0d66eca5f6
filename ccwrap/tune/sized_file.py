"""One compile of a build for size, while tune searches it."""

from __future__ import annotations

from functools import partial

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.lock import Lock
from ccwrap.core.plan import Plan, SizePlan
from ccwrap.driver.context import Context
from ccwrap.driver.fixed import Fixed
from ccwrap.driver.planner import Planner
from ccwrap.driver.trials import apply
from ccwrap.size import shrinking
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler
from ccwrap.tune import file_search, locking
from ccwrap.tune.build import Compile


class SizedFile:
    """What the build makes of it today, and the best plan found."""

    def __init__(self, owner: Compile, settings: Settings, planner: Planner, locked: Lock) -> None:
        self.owner, self._settings, self._planner = owner, settings, planner
        job, version, module = owner.job, owner.toolchain.version, owner.read()
        self.hash = module.hash
        self.key = files.digest(owner.source, self.hash, version)[:16]
        found = [locking.governing(locked, owner, name, each.hash, True) for name, each in module.functions.items()]
        whole = locked.find_file(owner.source, self.hash, version)
        self.governing: list[locking.AnyEntry] = [entry for entry in (*found, whole) if entry]
        self._request = Context(settings, owner.toolchain, True).request(owner.path)
        self._request.lock, self._request.source = locked.path if self.governing else "", owner.source
        self._excluded = next((name for name in module.functions if self._request.excludes(name)), "")
        self._argv = [*job.options, "-o", job.output, *job.input]
        self._timeout = settings.timeout + len(module.text) / 1e5
        self.ranking = shrinking.Ranking({}, [])
        self.best: SizePlan | None = None
        self.bytes = self.present_bytes = 0
        self.rounds = self.idle = 0
        self.seconds = 0.0  # for one compile

    def round(self) -> file_search.Round:
        owner = self.owner
        front, inlined, plain = (path.read_bytes() for path in (owner.front, owner.ir, owner.object))
        return file_search.Round(
            self._argv, owner.toolchain.version, front, inlined, plain, self._timeout, self.ranking
        )

    def present(self) -> bytes:
        """The object of today's build. It also asks the model, and starts from a plan that was tuned before."""
        recompiler, request = self.round().recompiler(self.owner.toolchain), self._request
        request.level, request.measured = recompiler.level, recompiler.measured
        module, answer = recompiler.inlined, self._planner.for_size(request, recompiler.inlined)
        if answer["origin"] == "functions":
            plans = {name: each.plan for name, each in Fixed(request, module).decisions.items() if each.plan}
            content = apply(recompiler.tools, module, Plan(plans)).object or recompiler.plain.content
        elif answer["origin"] == "model" and recompiler.level in ("s", "z"):
            content = self._after_trials(recompiler)
        else:
            content = shrinking.by_answer(recompiler, answer, self._settings.candidates).object.content
        if recompiler.units:
            ranked = self._planner.models.sequences.rank(module, request.major, recompiler.level, recompiler.measured)
            self.ranking = shrinking.Ranking.from_data(ranked)
        self.present_bytes = Object(content).size.fixed
        if answer["origin"] == "lock":
            self.best, self.bytes = SizePlan.from_data(answer), self.present_bytes
        return content

    def _after_trials(self, recompiler: Recompiler) -> bytes:
        settings, made = self._settings, recompiler.plain
        if settings.candidates:
            finish = partial(recompiler.finish, models=settings.models, candidates=settings.candidates)
            made = recompiler.compile(SizePlan(), finish=finish)
        return (made if made.size.beats(recompiler.plain.size) else recompiler.plain).content

    def refusal(self) -> str:
        if self.owner.other_lock or not self.owner.source:
            return f"{self.owner.other_lock} governs it" if self.owner.source else "it lies outside the tree"
        if self._excluded:
            return f"the exclude setting names {self._excluded}"
        return next((f"the entry at line {e.line} was written by hand" for e in self.governing if not e.hash), "")

    def take(self, plan: SizePlan, size: int, seconds: float) -> None:
        self.rounds, self.idle, self.seconds = self.rounds + 1, self.idle + 1, seconds
        if self.best is None or size < self.bytes:
            self.best, self.bytes, self.idle = plan, size, 0
