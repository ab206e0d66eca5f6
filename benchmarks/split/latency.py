"""Published networks on a simulated device: each cut's predicted time against its measured one, and the cuts chosen.

The device is one thread of this machine, which after each computation waits until it has taken several times as long.
The server is a process behind a throttling proxy. Each cut's times are written to build/networks/cuts.csv.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import random
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from benchmarks.split.published import FOLDER, NETWORKS, Example
from ccwrap.measure import peaks
from ccwrap.measure.roofline import Link, Profile
from ccwrap.split import Splitter, costs, placement, tensors
from ccwrap.split.placement import Offered, Policy
from ccwrap.split.remote import Remote
from tests.support import printing
from tests.support.servers import Served, serving
from tests.support.slowed import Slowed

_SWEEP, _RATES = 100e6, (1e6, 8e6)  # bytes a second: for every cut, and for the choices
_MOST_CUTS, _SAMPLE = 400, 8
_SHAPE_BYTES = 256  # a layer that moves no more than this only handles shapes
_FINALISTS, _SETTLING, _NEAR = 2, 2, 1.3
_RUN = "run"


def slowed(profile: Profile, factor: float) -> Profile:
    caches = tuple((size, rate / factor) for size, rate in profile.caches)
    return replace(profile, compute=profile.compute / factor, memory=profile.memory / factor, caches=caches)


class Case:
    def __init__(self, example: Example, served: Served, remote: Remote, profile: Profile, factor: float) -> None:
        path, self.feeds = example
        self.network, self.served, self.remote, self.factor = Slowed(path, 1), served, remote, factor
        self.device, self.server = slowed(profile, factor), profile
        self.costs = costs.of(self.network, self.feeds, lambda: profile)
        self.whole = factor * costs.timed(self.network, self.feeds)
        self._expected, self.error = onnxruntime.InferenceSession(path).run(None, self.feeds)[0], 0.0
        working = {cut for cut, layer in enumerate(self.costs.layers, 1) if layer.memory_bytes > _SHAPE_BYTES}
        self.distinct = [cut for cut in self.network.cuts if cut in working or cut in (0, self.network.last)]
        self.link = self._throttle(_SWEEP)
        self.measured = {cut: self._seconds(cut) for cut in self._to_time()}

    def _to_time(self) -> list[int]:
        """Of too many, a sample at even steps of the work."""
        if len(self.distinct) <= _MOST_CUTS:
            return self.distinct
        done = self.costs.cumulative(self.device, _SAMPLE)
        places = np.searchsorted(done[self.distinct], range(_SAMPLE))
        return sorted({self.network.last, *(self.distinct[place] for place in places)})

    def _throttle(self, rate: float) -> Link:
        """And measure the link, as `split plan --server` does."""
        self.served.proxy.rate = rate
        return self.remote.link(5)

    def _seconds(self, cut: int) -> float:
        """The head's time is multiplied, to spare the wait, and the server's loading is left out."""
        network, graph = self.network, self.network.graph
        made, seconds = self.feeds, 0.0
        if cut:
            head, start = network.half(cut, False), time.perf_counter()
            made, seconds = network.run(head, self.feeds), self.factor * (time.perf_counter() - start)
        if cut < network.last:
            body = tensors.encode({name: made[name] for name in graph.crossing(cut)})
            answer = self.remote.finish(graph.hash, cut, body, network.types_of(graph.returned(cut)), 60)
            made, seconds = made | answer.tensors, seconds + answer.travelling + answer.computing
        difference = np.abs(made[graph.outputs[0]] - self._expected).max() / np.abs(self._expected).max()
        self.error = max(self.error, float(difference))
        return seconds

    def predicted(self, link: Link, whole: float | None = None) -> Offered:
        device, server = self.costs.cumulative(self.device, whole), self.costs.cumulative(self.server)
        return placement.options(self.costs, device, server, link)

    def _splitter(self, **options: Any) -> Splitter:
        return Splitter(self.network, self.served.proxy.address, device=self.device, interval=3600, **options)

    def rows(self, turns: int) -> list[list[str]]:
        """For each rate, the best cuts of the sweep and the columns' cuts are timed from end to end, in turns."""
        network, fixed, found = self.network, dict[str, Splitter](), []
        with contextlib.ExitStack() as stack:
            for rate in _RATES:
                more = 1 / rate - 1 / _SWEEP
                sums = {cut: own + more * sum(self.costs.traffic[cut]) for cut, own in self.measured.items()}
                link = self._throttle(rate)
                timed, typed = self.predicted(link, self.whole), self.predicted(link)
                chosen = Policy().choose(timed), Policy().choose(typed), Policy("idle-budget").choose(timed)
                columns = [*(each.cut for each in chosen), network.last, 0]
                names = dict.fromkeys(
                    map(network.name_of, [*sorted(sums, key=sums.__getitem__)[:_FINALISTS], *columns])
                )
                network.factor, self.served.proxy.rate = 1, _SWEEP
                for name in names:
                    if name not in fixed:
                        fixed[name] = stack.enter_context(self._splitter(cut=name))
                    fixed[name].run(self.feeds)  # which loads its halves
                network.factor, self.served.proxy.rate = self.factor, rate
                with self._splitter() as adapting:
                    for _ in range(_SETTLING):
                        adapting.run(self.feeds)
                    medians = self._race({name: fixed[name] for name in names} | {_RUN: adapting}, turns)
                best = min(names, key=medians.__getitem__)
                ratios = (f"{medians[name] / medians[best]:.2f}" for name in [_RUN, *map(network.name_of, columns)])
                place = best if best in ("local", "remote") else f"after layer {network.cut_at(best)}"
                found.append([f"{rate / 1e6:g}", place, f"{1000 * medians[best]:.0f} ms", *ratios])
        return found

    def _race(self, splitters: dict[str, Splitter], turns: int) -> dict[str, float]:
        """Median seconds. One that is far behind after two turns drops out."""
        times, draw, left = defaultdict(list), random.Random(0), list(splitters)
        for turn in range(turns):
            for name in draw.sample(left, len(left)):
                result = splitters[name].run(self.feeds)
                if not result.server and result.cut != "local":
                    raise RuntimeError(f"the server did not answer at the cut {result.cut}")
                times[name].append(result.seconds)
            least = min(map(min, times.values()))
            left = [name for name in left if not turn or min(times[name]) < _NEAR * least]
        return {name: statistics.median(own) for name, own in times.items()}


def _errors(predicted: list[float], measured: list[float]) -> str:
    median, most = np.percentile(np.abs(np.divide(predicted, measured) - 1), [50, 90])
    return f"{median:.0%}, {most:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--slowdown", type=float, default=8)
    parser.add_argument("--turns", type=int, default=4, help="in which the choices are timed")
    options, profile = parser.parse_args(), peaks.measure(1)
    choices: list[list[str]] = []
    cuts: list[tuple[object, ...]] = [("network", "cut", "sent_bytes", "measured", "rooflines", "device_timed")]
    printing.head(
        "Network", "Cuts", "Distinct", "Timed", "Error of rooflines", "With the device timed", "Outputs within"
    )
    for title in options.networks:
        example = NETWORKS[title]()
        with contextlib.ExitStack() as stack:
            profile.write(saved := Path(stack.enter_context(tempfile.TemporaryDirectory()), "server.toml"))
            served = stack.enter_context(serving(example[0], "--profile", saved))
            remote = stack.enter_context(contextlib.closing(Remote(served.proxy.address)))
            case = Case(example, served, remote, profile, options.slowdown)
            choices += ([title, *row] for row in case.rows(options.turns))
        measured = list(case.measured.values())
        both = [
            [each.latency for each in case.predicted(case.link, seconds) if each.cut in case.measured]
            for seconds in (None, case.whole)
        ]
        counts = (f"{len(each):,}" for each in (case.network.cuts, case.distinct, measured))
        printing.row(title, *counts, *(_errors(each, measured) for each in both), f"{case.error:.0e}")
        for cut, *times in zip(case.measured, measured, *both, strict=True):
            cuts.append((title, cut, case.costs.traffic[cut][0], *(f"{each:.5f}" for each in times)))
    columns = "`run`", "`plan`", "`plan --device`", "Idle budget", "All local", "All remote"
    printing.head("Network", "MB/s", "Best cut", "Its latency", *columns)
    for row in choices:
        printing.row(*row)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "cuts.csv", "w", newline="") as file:
        csv.writer(file).writerows(cuts)


if __name__ == "__main__":
    main()
