"""Make a candidate's objects and binaries. Only a source whose plans changed is compiled again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.plan import FunctionPlan
from ccwrap.hexagon import trials
from ccwrap.hexagon.scheduling import TryOut
from ccwrap.measure.symbols import code_size
from ccwrap.program.module import Function
from ccwrap.program.tools import Tools
from ccwrap.speed.permission import permitted
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.planning import Planning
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
    def __init__(self, build: Build, targets: list[Target], planning: Planning) -> None:
        self.build, self.targets, self.linker, self.planner = build, targets, planning.linker, planning.planner
        self._homes = [target.homes(build) for target in targets]
        self.owners = [homes[0][1] for homes in self._homes]
        self._planned = {owner: planning.of(owner) for homes in self._homes for _, owner in homes}

    def function(self, number: int) -> Function:
        return self.owners[number].module.functions[self.targets[number].name]

    def permitted(self, number: int, plan: FunctionPlan) -> FunctionPlan:
        """What an ordinary build would keep of this plan, were it in the lock file."""
        return permitted(self._planned[self.owners[number]].request, self.function(number), plan)[0]

    def try_out(self, number: int) -> TryOut:
        owner = self.owners[number]
        patient = Tools(owner.toolchain, owner.job, _SWEEP_TIMEOUT)
        return partial(trials.try_out, patient, owner.module)

    def make(self, candidate: Candidate | None) -> Variant:
        """None makes plain clang's. Raises Fallback when opt or clang fails."""
        plans = {owner: {} if candidate is None else dict(each.present) for owner, each in self._planned.items()}
        for number, plan in (candidate or {}).items():
            for _, owner in self._homes[number]:
                name = self.targets[number].name
                plans[owner][name] = permitted(self._planned[owner].request, owner.module.functions[name], plan)[0]
        made = {owner: self._planned[owner].object(each) for owner, each in plans.items()}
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
