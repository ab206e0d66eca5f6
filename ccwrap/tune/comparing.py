"""Build a project with plain clang and with ccwrap, each as the user would, and see what ccwrap changes."""

from __future__ import annotations

import copy
import json
import math
import os
import shutil
import sys
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ccwrap.core import files, memo
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.progress import Countdown
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import builds
from ccwrap.driver.wrapper import OBSERVE_VARIABLE
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.symbols import Symbols, code_size
from ccwrap.tune import guidance, targets
from ccwrap.tune.build import Build
from ccwrap.tune.duel import Duel, Faulty
from ccwrap.tune.linking import Linker
from ccwrap.tune.runs import Runner
from ccwrap.tune.workload import Workload
from ccwrap.tune.workspace import Place

KEPT_NAME = "comparison-1.json"  # beside the tuning histories, for `report`
_LEAST_SHARE, _MOST_LISTED, _FEWEST_SAMPLES = 0.01, 12, 10


@dataclass(frozen=True)
class Hot:
    name: str
    share: float  # of the time of clang's build
    plan: str
    gain: Estimate | None  # where there are samples enough


@dataclass
class Comparison:
    """Each pair is clang's and ccwrap's."""

    code_bytes: tuple[int, int]
    build_seconds: tuple[float, float]
    difference: str = ""  # in the output
    estimates: dict[str, Estimate] = field(default_factory=dict)  # the speed, and the control
    is_shuffled: bool = True
    functions: list[Hot] = field(default_factory=list)


class _Side:
    def __init__(self, build: Build, toolchain: Toolchain, folder: Path) -> None:
        self.build, self._toolchain, self.commands = build, toolchain, build.read("command")
        if not any(each["sources"] for each in self.commands):
            raise UserError(builds.NOTHING_COMPILED)
        build.require_binaries()
        folder.mkdir()
        products = {link.product for link in build.binaries.values()}
        self.linker = Linker(
            toolchain, folder, {_machine(path) for path in products} == {_machine(Path(sys.executable))}
        )
        self.links = {name: self.linker.rebased(link, {}) for name, link in build.binaries.items()}
        self.code_bytes = sum(code_size(toolchain, path) for path in products)
        self.seconds = sum(each["seconds"] for each in self.commands)
        self.samples: Counter[str] = Counter()  # by function, where "" is any code that is not the build's
        self.ran: set[str] = set()

    def sample(self, runner: Runner, seconds: float) -> None:
        if not self.linker.can_shift:
            return
        guidance.install(self.build, self.build.binaries, runner, self.linker)
        samples, sampled = targets.sample(self.build, runner, self.linker, seconds, lambda _: False)
        symbols: dict[str, Symbols] = {}
        for each in samples:
            if (binary := self.build.relative(Path(each.binary))) in sampled and binary not in symbols:
                symbols[binary] = Symbols(self._toolchain, sampled[binary])
            found = symbols[binary].at(each.offset) if binary in symbols else []
            self.samples[found[0].name.partition(".")[0] if found else ""] += 1  # with its copies
        self.ran = set(symbols)


def _machine(binary: Path) -> bytes:
    with binary.open("rb") as file:
        return file.read(20)[18:]  # in an ELF header


def _hot(plain: _Side, ours: _Side, speed: Estimate) -> list[Hot]:
    """A function's gain is the whole's, times the fall in its share. So a busy spell while sampling does not count."""
    plans = {name.partition(".")[0]: plan for each in ours.commands for name, plan in each["plans"].items()}
    totals, found = (plain.samples.total(), ours.samples.total()), []
    for name, _ in (plain.samples | ours.samples).most_common():
        counts, gain = (plain.samples[name], ours.samples[name]), None
        shares = [count / (total or 1) for count, total in zip(counts, totals, strict=True)]
        if min(counts) >= _FEWEST_SAMPLES:
            doubt = 1.96 * math.sqrt(sum((1 - share) / count for share, count in zip(shares, counts, strict=True)))
            middle, reach = (
                speed.speedup * shares[0] / shares[1],
                math.hypot(doubt, math.log(speed.high / speed.speedup)),
            )
            gain = Estimate(middle, middle / math.exp(reach), middle * math.exp(reach))
        if name and max(shares) >= _LEAST_SHARE:
            found.append(Hot(name, shares[0], plans.get(name, ""), gain))
    return sorted(found[:_MOST_LISTED], key=lambda each: -each.share)


def kept(path: Path) -> tuple[Estimate, list[Hot]]:
    """The speed and the hot functions of the last comparison. Raises ValueError."""
    try:
        found = json.loads(path.read_bytes())
        hot = [Hot(**each | {"gain": each["gain"] and Estimate(**each["gain"])}) for each in found["functions"]]
        return Estimate(**found["estimates"]["speed"]), hot
    except (KeyError, TypeError) as error:
        raise ValueError(error) from None


def compare(
    workload: Workload, settings: Settings, toolchain: Toolchain, place: Place, scripts: Path, progress: Countdown
) -> Comparison:
    """Both are built at one path, one after the other, since a program may hold that path."""
    cold = copy.copy(settings)
    cold.dir = str(place.scratch / "cache")
    if os.path.isdir(known := memo.folder(settings.dir)):  # what an installation finds out once is no part of a build
        shutil.copytree(known, memo.folder(cold.dir))

    def build(name: str, **added: str) -> _Side:
        given = os.environ | added | {"CCWRAP_SERVER_IDLE": "10"}
        with progress.paused(f"building with {name}"):
            made = Build(place.new_tree(), workload.build, place.scratch / name, cold, scripts, given, OBSERVE_VARIABLE)
        return _Side(made, toolchain, place.scratch / f"linked-{name}")

    plain = build("clang", CCWRAP_PLUGIN="0")
    progress.show("running clang's build")
    runner = Runner(workload, plain.build, workload.run, place.scratch)
    plain.sample(runner, workload.budget / 4)
    ours = build("ccwrap")
    found = Comparison((plain.code_bytes, ours.code_bytes), (plain.seconds, ours.seconds))
    progress.show("running ccwrap's build")
    if fault := runner.fault(runner.run(patience=3)):
        found.difference = ": ".join(fault)
        return found
    ours.sample(runner, workload.budget / 4)
    names = sorted((plain.ran | ours.ran or ours.links.keys()) & plain.links.keys() & ours.links.keys())
    if not names:
        raise UserError("the two builds have no program in common; the build must give its programs the same names")
    sides = [{name: side.links[name] for name in names} for side in (ours, plain)]
    found.is_shuffled = ours.linker.can_shift and all(link.inputs for link in sides[0].values())
    progress.show("timing")
    duel = Duel([runner], ours.build.tree, ours.linker, sides[1])
    try:
        found.estimates["speed"] = speed = duel.gain(runner, sides[0], sides[1], workload.budget / 2)
        found.estimates["control"] = duel.gain(runner, sides[1], sides[1])
        found.functions = _hot(plain, ours, speed)
        files.publish(str(place.state / KEPT_NAME), json.dumps(asdict(found)).encode())
    except Faulty as error:
        found.difference = f"in one of many runs: {error}"
    return found
