"""What a model's choices are worth on measured labels."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ccwrap.opencl import models
from ccwrap.opencl.rule import CHOICES
from ccwrap.predict.arrays import Array
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.labels import Race

Predicted = Sequence[tuple[Example, Sequence[Array]]]  # with the outputs for its rows
Pick = tuple[Race, str]  # with the chosen device's name
SLOW = 0.95


def winner(race: Race) -> str:
    return min(race.seconds, key=lambda device: race.seconds[device]).name


def devices_picked(predicted: Predicted) -> Iterator[Pick]:
    for example, (outputs,) in predicted:
        times = iter(outputs.mean(0))
        for race in example.label.races:
            yield race, min((next(times), device.name) for device in race.seconds)[1]


def _balanced(picks: Sequence[Pick]) -> float:
    """The mean, over the devices, of the share of each one's wins that were foreseen."""
    hits = defaultdict(list)
    for race, name in picks:
        hits[winner(race)].append(name == winner(race))
    return round(statistics.fmean(map(statistics.fmean, hits.values())), 3) if hits else math.nan


def of_mapping(picks: Sequence[Pick]) -> dict[str, float]:
    """A fixed device is the one that does best on these very races."""
    losses, fixed = [], defaultdict[str, float](float)
    for race, name in picks:
        slower = {device.name: math.log(own / min(race.seconds.values())) for device, own in race.seconds.items()}
        losses.append(slower[name])
        for device, loss in slower.items():
            fixed[device] += loss
    everywhere = Counter(device.name for race, _ in picks for device in race.seconds)
    best = min(loss for name, loss in fixed.items() if everywhere[name] == max(everywhere.values()))
    return {
        "launches": len(picks),
        "right": _balanced(picks),
        "clear launches": sum(race.is_clear for race, _ in picks),
        "right where clear": _balanced([pick for pick in picks if pick[0].is_clear]),
        "over the best fixed device": round(math.exp((best - sum(losses)) / len(picks)), 3),
        "of the best": round(math.exp(-statistics.fmean(losses)), 3),
    }


def speedups(predicted: Predicted, caution: float, threshold: float) -> Iterator[tuple[float, float]]:
    """Of each trial's chosen and best coarsening, among those that were measured and none."""
    for example, (gain, spread) in predicted:
        for row, trial in enumerate(example.label.trials):
            safe = (CHOICES[number] for number in models.ranked(gain[:, row], spread[:, row], caution, threshold))
            chosen = next((trial.speedups[choice] for choice in safe if choice in trial.speedups), 1)
            yield chosen, max([1, *trial.speedups.values()])


def of_coarsening(predicted: Predicted, caution: float, threshold: float) -> dict[str, float]:
    chosen, best = zip(*speedups(predicted, caution, threshold), strict=True)
    return {
        "launches": len(chosen),
        "speed-up": round(statistics.geometric_mean(chosen), 3),
        "best": round(statistics.geometric_mean(best), 3),
        "slowed": round(statistics.fmean(each < SLOW for each in chosen), 3),
    }
