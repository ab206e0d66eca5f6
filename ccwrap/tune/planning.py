"""What today's build makes of a recorded compile, and its object under any other plans."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ccwrap.core import config
from ccwrap.core.config import Settings
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.planner import Planner
from ccwrap.driver.trials import apply, carry_out
from ccwrap.hexagon.proposal import OnTrial
from ccwrap.program.tools import Tools
from ccwrap.program.trees import Trees
from ccwrap.speed.resumed import Resumed
from ccwrap.tune.build import Compile
from ccwrap.tune.linking import Linker


class Planned:
    def __init__(self, owner: Compile, settings: Settings, planner: Planner, linker: Linker, lock: Path) -> None:
        self._owner, self._linker = owner, linker
        self._made: dict[str, tuple[Path, Plan]] = {}
        self.request = request = owner.request(settings)
        request.lock, request.source = str(lock) if lock.exists() else "", owner.source
        timeout = settings.timeout + len(owner.module.text) / 1e5
        self._tools = tools = Tools(owner.toolchain, owner.job, timeout)
        reads_ast = settings.ast and not owner.is_linked
        trees = Trees(owner.toolchain, owner.job, timeout, owner.folder) if reads_ast else None
        decisions = planner.decide(request, Resumed(tools, owner.module), trees)
        if any(isinstance(decision, OnTrial) for decision in decisions.values()):
            decisions, _ = carry_out(tools, owner.module, decisions, owner.object.read_bytes())
        self.present = {name: decision.plan for name, decision in decisions.items()}

    def object(self, plans: Mapping[str, FunctionPlan]) -> tuple[Path, Plan]:
        """And what was carried out. Raises Fallback when opt or clang fails."""
        owner, plan = self._owner, Plan({name: each for name, each in plans.items() if each})
        key = json.dumps({name: each.to_data() for name, each in plan.functions.items()}, sort_keys=True)
        if key not in self._made:
            applied = apply(self._tools, owner.module, plan) if plan else None
            content = (applied and applied.object) or owner.object.read_bytes()
            self._made[key] = self._linker.stored(content), applied.plan if applied else plan
            if owner.is_linked and applied and applied.object:
                done = applied.plan.functions.items()
                self._linker.plans[self._made[key][0]] = {(n, owner.module.functions[n].hash): each for n, each in done}
        return self._made[key]


class Planning:
    """Each compile is planned once, under the lock file in `root`."""

    def __init__(self, settings: Settings, linker: Linker, root: Path) -> None:
        self.linker, self.planner = linker, Planner(settings.dir, settings.models)
        self.of = cache(lambda owner: Planned(owner, settings, self.planner, linker, root / config.LOCK_NAME))
