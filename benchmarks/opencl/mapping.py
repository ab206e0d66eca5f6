"""Race launches of the benchmark kernels on PoCL's two devices, and score the mapping model and a decision tree."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from random import Random

import pyopencl as cl

from benchmarks.opencl import rivals
from benchmarks.opencl.kernel import SOURCES, launch_of
from ccwrap.core import toolchain
from ccwrap.core.config import Settings
from ccwrap.core.store import Store
from ccwrap.opencl import devices, models
from ccwrap.opencl.host import Host
from ccwrap.train.kernels import bench, labels, scoring
from ccwrap.train.kernels.examples import Example
from tests.support import printing

_ROUNDS, _LAUNCHES, _MOST_HALVINGS = 8, 10, 14
TITLES = ("Learner", "Right", "Where the race is clear", "Over the best fixed device")


def print_scores(name: str, picks: Sequence[scoring.Pick]) -> None:
    found = scoring.of_mapping(picks)
    shares = (f"{found[key]:.1%}" for key in ("right", "right where clear"))
    printing.row(name, *shares, f"{found['over the best fixed device']:.2f}x")


def _raced(again: list[scoring.Pick]) -> Iterator[Example]:
    """With rooflines that are measured anew. `again` gets the winner of a second race beside each first."""
    settings, handles = Settings(), devices.handles("this benchmark").values()
    tools, store = toolchain.find(settings.cc, False, settings.dir), Store(settings.dir, settings.maxsize)
    queues = {devices.measured(handle, anew=True): cl.CommandQueue(cl.Context([handle])) for handle in handles}
    for path in SOURCES:
        launch, draw = launch_of(path.read_text(), "large"), Random(path.stem)
        hosts = {device: Host(queue, path.read_bytes(), path.stem, launch) for device, queue in queues.items()}
        size = next(iter(hosts.values())).size
        works = [bench.cut_short(launch.work, size, draw, _MOST_HALVINGS) for _ in range(_LAUNCHES)]
        races = [bench.race(hosts, work) for work in works]
        again += ((race, scoring.winner(bench.race(hosts, race.work))) for race in races)
        yield Example.of(labels.Label(path.stem, path.read_text(), races, kernel=path.stem), tools, store)


def main() -> None:
    os.environ["POCL_DEVICES"] = "pthread basic"
    model, again, rounds = models.Model(models.MAPPING), list[scoring.Pick](), []
    for _ in range(_ROUNDS):
        predicted = [(each, model.outputs(each.counts, each.rows(models.MAPPING))) for each in _raced(again)]
        rounds.append(list(scoring.devices_picked(predicted)))
    races, shares = [race for race, _ in again], (f"{scoring.of_mapping(each)['right']:.1%}" for each in rounds)
    printing.head(*TITLES)
    print_scores("The shipped model", [pick for each in rounds for pick in each])
    print_scores("Tree on sizes", rivals.tree_on_sizes(labels.File(labels.PATH).labels, races))
    print_scores("Racing a second time", again)
    print(f"\n{len(races)} races, of which {sum(race.is_clear for race in races)} are clear")
    print(f"The model, by round: {', '.join(shares)}")


if __name__ == "__main__":
    main()
