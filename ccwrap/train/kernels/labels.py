"""What was measured of a kernel, and the file of such labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.opencl.devices import Device
from ccwrap.opencl.rule import Coarsening
from ccwrap.opencl.work import Work
from ccwrap.train import journal

VERSION = 1
PATH = Path(installation.LABELS, "kernels.jsonl")
_STARTER = "ccwrap calibrate --opencl --output FOLDER"


@dataclass(frozen=True)
class Race:
    """One launch on several devices."""

    work: Work
    seconds: Mapping[Device, float]
    is_clear: bool = True  # the interval of the ratio of the two fastest leaves out 1


@dataclass(frozen=True)
class Trial:
    """Several coarsenings of one launch."""

    work: Work
    device: Device
    speedups: Mapping[Coarsening, float]


@dataclass(frozen=True)
class Label:
    family: str  # or application
    source: str
    races: Sequence[Race] = ()
    trials: Sequence[Trial] = ()
    seed: int = -1
    kernel: str = field(default="", kw_only=True)
    options: str = field(default="", kw_only=True)
    origin: str = field(default="", kw_only=True)  # a line of a user's table, which alone has these three


def _encoded(label: Label, devices: list[Device]) -> dict[str, Any]:
    def short(number: float) -> float:
        return float(f"{number:.3g}")

    arguments = (label.trials or label.races)[0].work.arguments
    races = [
        [*astuple(race.work)[:3], race.is_clear, [[devices.index(d), short(s)] for d, s in race.seconds.items()]]
        for race in label.races
    ]
    trials = [
        [*astuple(t.work)[:2], devices.index(t.device), [[*astuple(c), short(s)] for c, s in t.speedups.items()]]
        for t in label.trials
    ]
    head = {"seed": label.seed, "family": label.family, "source": label.source}
    return head | {"arguments": arguments, "races": races, "trials": trials}


def _decoded(row: Mapping[str, Any], devices: list[Device]) -> Label:
    def work(whole: list[int], local: list[int] | None) -> Work:
        return Work(tuple(whole), tuple(local) if local else None, 0, row["arguments"])

    races = [
        Race(replace(work(whole, local), transfer=transfer), {devices[n]: own for n, own in times}, is_clear)
        for whole, local, transfer, is_clear, times in row["races"]
    ]
    trials = [
        Trial(work(whole, local), devices[device], {Coarsening(*each[:3]): each[3] for each in speedups})
        for whole, local, device, speedups in row["trials"]
    ]
    return Label(row["family"], row["source"], races, trials, row["seed"])


class File:
    """A row is a device, or a generated kernel that refers to the devices before it by their numbers."""

    def __init__(self, path: Path) -> None:
        self.path, self.labels, self._devices = path, list[Label](), list[Device]()
        for number, row in enumerate(journal.read(path, VERSION, _STARTER)[1:] if path.exists() else [], 2):
            try:
                if "device" in row:
                    self._devices.append(Device.from_data(row["device"]))
                else:
                    self.labels.append(_decoded(row, self._devices))
            except (LookupError, TypeError, ValueError, UserError) as error:
                raise UserError(f"{path}:{number}: not a label ({error!r}); remove the line") from None

    def add(self, label: Label) -> None:
        if not self.path.exists():
            journal.start(self.path, VERSION, {})
        for device in [*(d for race in label.races for d in race.seconds), *(trial.device for trial in label.trials)]:
            if device not in self._devices:
                self._devices.append(device)
                journal.append(self.path, {"device": device.to_data()})
        journal.append(self.path, _encoded(label, self._devices))
        self.labels.append(label)
