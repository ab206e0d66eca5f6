"""Make a candidate's objects and binaries. Only a source whose plans changed is compiled again."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.context import Context
from ccwrap.driver.planner import Planner
from ccwrap.driver.trials import apply, carry_out
from ccwrap.hexagon import trials
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.hexagon.scheduling import TryOut
from ccwrap.measure.symbols import code_size
from ccwrap.predict.request import Request
from ccwrap.program.module import Function
from ccwrap.program.tools import Tools
from ccwrap.program.trees import Trees
from ccwrap.speed.permission import permitted
from ccwrap.speed.resumed import Resumed
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Linker
from ccwrap.tune.targets import Target
from ccwrap.tune.trial import Candidate

_SWEEP_TIMEOUT = 600


@dataclass(frozen=True)
class Variant:
    objects: Mapping[Compile, Path]  # each named by its hash
    applied: Candidate

    @property
    def identity(self) -> str:
        return files.digest(*(path.name for path in self.objects.values()))


class Variants:
    def __init__(self, build: Build, targets: list[Target], settings: Settings, linker: Linker, lock: Path) -> None:
        self.build, self.targets, self.linker = build, targets, linker
        self.planner = Planner(settings.dir, settings.models)
        self._homes = [target.homes(build) for target in targets]
        self.owners = [homes[0][1] for homes in self._homes]
        self._tools: dict[Compile, Tools] = {}
        self._requests: dict[Compile, Request] = {}
        self._present: dict[Compile, dict[str, FunctionPlan]] = {}
        self._made: dict[tuple[Compile, str], tuple[Path, Plan]] = {}
        for owner in dict.fromkeys(owner for homes in self._homes for _, owner in homes):
            request = Context(settings, owner.toolchain, owner.for_size, owner.job.options).request(
                owner.path, owner.is_linked
            )
            request.lock, request.source = str(lock) if lock.exists() else "", owner.source
            self._requests[owner] = request
            timeout = settings.timeout + len(owner.module.text) / 1e5
            self._tools[owner] = tools = Tools(owner.toolchain, owner.job, timeout)
            trees = (
                Trees(owner.toolchain, owner.job, timeout, owner.folder)
                if settings.ast and not owner.is_linked
                else None
            )
            decisions = self.planner.decide(request, Resumed(tools, owner.module), trees)
            if any(isinstance(decision, OnTrial) for decision in decisions.values()):
                decisions, _ = carry_out(tools, owner.module, decisions, owner.object.read_bytes())
            self._present[owner] = {name: decision.plan for name, decision in decisions.items()}

    def function(self, number: int) -> Function:
        return self.owners[number].module.functions[self.targets[number].name]

    def permitted(self, number: int, plan: FunctionPlan) -> FunctionPlan:
        """What an ordinary build would keep of this plan, were it in the lock file."""
        return permitted(self._requests[self.owners[number]], self.function(number), plan)[0]

    def try_out(self, number: int) -> TryOut:
        owner = self.owners[number]
        patient = Tools(owner.toolchain, owner.job, _SWEEP_TIMEOUT)
        return partial(trials.try_out, patient, owner.module)

    def _object(self, owner: Compile, plans: Mapping[str, FunctionPlan]) -> tuple[Path, Plan]:
        plan = Plan({name: each for name, each in plans.items() if each})
        key = owner, json.dumps({name: each.to_data() for name, each in plan.functions.items()}, sort_keys=True)
        if key not in self._made:
            applied = apply(self._tools[owner], owner.module, plan) if plan else None
            content = (applied and applied.object) or owner.object.read_bytes()
            self._made[key] = self.linker.stored(content), applied.plan if applied else plan
            if owner.is_linked and applied and applied.object:
                done = applied.plan.functions.items()
                self.linker.plans[self._made[key][0]] = {(n, owner.module.functions[n].hash): each for n, each in done}
        return self._made[key]

    def make(self, candidate: Candidate | None) -> Variant:
        """None makes plain clang's. Raises Fallback when opt or clang fails."""
        plans = {owner: {} if candidate is None else dict(present) for owner, present in self._present.items()}
        for number, plan in (candidate or {}).items():
            for _, owner in self._homes[number]:
                name = self.targets[number].name
                plans[owner][name] = permitted(self._requests[owner], owner.module.functions[name], plan)[0]
        made = {owner: self._object(owner, each) for owner, each in plans.items()}
        applied = {
            number: made[owner][1].functions.get(target.name, FunctionPlan())
            for number, (target, owner) in enumerate(zip(self.targets, self.owners, strict=True))
        }
        return Variant({owner: path for owner, (path, _) in made.items()}, applied)

    def link(self, variant: Variant, layout: int | None, name: str) -> dict[str, Path]:
        """The binaries that hold a target, by their paths in the tree. They replace the last ones of this name."""
        replaced: dict[str, dict[str, Path]] = {}
        for homes in self._homes:
            for binary, owner in homes:
                replaced.setdefault(binary, {})[owner.object.name] = variant.objects[owner]
        return self.linker.link_all(self.build.binaries, replaced, layout, name)

    def size(self, path: Path) -> int:
        return code_size(self.owners[0].toolchain, path)
