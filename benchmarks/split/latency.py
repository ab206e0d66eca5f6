"""Time the cut that each policy chooses against every cut, over throttled links and with a device that is simulated.

The device is one thread of this machine, which after each computation waits until it has taken several times as long.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ccwrap.measure import peaks
from ccwrap.measure.roofline import Profile
from ccwrap.split import Splitter, costs, tensors
from ccwrap.split.remote import Remote
from tests.support import printing
from tests.support.architectures import NETWORKS
from tests.support.servers import Served, serving
from tests.support.slowed import Slowed

RATES = (1e6, 8e6, 25e6, 100e6)
_FINALISTS, _SETTLING = 4, 6


def slowed(profile: Profile, factor: float) -> Profile:
    caches = tuple((size, rate / factor) for size, rate in profile.caches)
    return replace(profile, compute=profile.compute / factor, memory=profile.memory / factor, caches=caches)


class Case:
    def __init__(self, path: Path, served: Served, device: Profile, factor: float) -> None:
        self.network, self.served, self.device, self.factor = Slowed(path, 1), served, device, factor
        self.feeds = costs.sample(self.network, {})
        self.traffic = costs.of(self.network, self.feeds, lambda: device).traffic
        whole = onnxruntime.InferenceSession(path)
        self._expected, self.error = whole.run(None, self.feeds)[0], 0.0
        self._times = {cut: self._halves(cut) for cut in self.network.cuts}
        self.network.factor = factor

    def _halves(self, cut: int) -> float:
        """The seconds of the slowed head, and of the server's tail and an unthrottled link. It checks the output."""
        network, graph = self.network, self.network.graph
        made = network.run(head := network.half(cut, False), self.feeds)
        seconds = self.factor * costs.fastest(lambda: network.run(head, self.feeds)) if cut else 0
        if cut < network.last:
            body, wanted = tensors.encode({n: made[n] for n in graph.crossing(cut)}), network.types_of(graph.outputs)
            with contextlib.closing(Remote(f"127.0.0.1:{self.served.port}")) as remote:
                answers = [remote.finish(graph.hash, cut, body, wanted) for _ in range(3)]
            made, seconds = answers[0].tensors, seconds + min(each.computing for each in answers)
        self.error = max(self.error, float(np.abs(made[graph.outputs[0]] - self._expected).max()))
        return seconds

    def _splitter(self, **options: Any) -> Splitter:
        return Splitter(self.network, self.served.proxy.address, device=self.device, interval=3600, **options)

    def _settled(self, policy: str) -> str:
        with self._splitter(policy=policy) as splitter:
            cuts = [splitter.run(self.feeds).cut for _ in range(_SETTLING)]
        return Counter(cuts[::-1]).most_common(1)[0][0]

    def row(self, rate: float, seconds: float) -> tuple[dict[str, str], dict[str, float]]:
        """The cut of each column, and the median latency of each cut.

        Every cut's halves were timed, and its bytes take no less than the throttle allows. The best by that sum, and
        the columns' cuts, are timed from end to end, in turns and in shuffled order.
        """
        self.served.proxy.rate, name_of = rate, self.network.name_of
        sums = {cut: own + sum(self.traffic[cut]) / rate for cut, own in self._times.items()}
        columns = {policy: self._settled(policy) for policy in ("latency", "idle-budget")}
        columns |= {"local": "local", "remote": "remote"}
        finalists = sorted(sums, key=lambda cut: sums[cut])[:_FINALISTS]
        names = list(dict.fromkeys([*map(name_of, finalists), *columns.values()]))
        slowest = 1.5 * sums[finalists[0]] + 2e-3
        times, draw = defaultdict(list), random.Random(0)
        with contextlib.ExitStack() as stack:
            splitters = {name: stack.enter_context(self._splitter(cut=name)) for name in names}
            for turn in range(max(5, min(100, round(seconds / slowest / len(names) / 2)))):
                for name in draw.sample(names, len(names)):
                    if sums[self.network.cut_at(name)] < slowest or turn < 2 or name == columns["latency"]:
                        splitters[name].run(self.feeds)  # which loads its halves, and warms the caches
                        times[name].append(splitters[name].run(self.feeds).seconds)
        return columns, {name: statistics.median(own) for name, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--slowdown", type=float, default=8)
    parser.add_argument("--seconds", type=float, default=4, help="about how long to time each row's finalists")
    options, profile = parser.parse_args(), peaks.measure(1)
    printing.head(
        "Network", "MB/s", "Best cut", "Its latency", "Least latency", "Idle budget", "All local", "All remote"
    )
    cuts, error = 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        profile.write(saved := Path(folder, "server.toml"))
        for title in options.networks:
            with serving(path := NETWORKS[title](Path(folder, "model.onnx")), "--profile", saved) as served:
                case = Case(path, served, slowed(profile, options.slowdown), options.slowdown)
                for rate in RATES:
                    columns, medians = case.row(rate, options.seconds)
                    best = min(medians, key=lambda name: medians[name])
                    ratios = (f"{medians[name] / medians[best]:.2f}" for name in columns.values())
                    printing.row(title, f"{rate / 1e6:g}", best, f"{1000 * medians[best]:.1f} ms", *ratios)
            cuts, error = cuts + len(case.network.cuts), max(error, case.error)
    print(f"\nAt all {cuts} cuts, the outputs were within {error:.0e} of the whole model's.")


if __name__ == "__main__":
    main()
