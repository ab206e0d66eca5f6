"""Measure generated programs on this machine, and fine-tune a model on them."""

from __future__ import annotations

import itertools
import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.progress import Meter
from ccwrap.core.toolchain import Toolchain
from ccwrap.measure import machine
from ccwrap.predict.card import Card
from ccwrap.speed.model import Model
from ccwrap.train import fitting, labelling
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.generator import FAMILIES, generate
from ccwrap.train.loops import batches, labels, scoring, training
from ccwrap.train.loops.dataset import Example
from ccwrap.train.loops.labels import Label
from ccwrap.train.loops.scoring import Picks, Score
from ccwrap.train.race import Race
from ccwrap.train.subject import Subject

MIN_PROGRAMS = 6
HELD_OUT_FAMILIES = FAMILIES[1::3]
_FIRST_SEED = 1_000_000  # beyond every shipped label's
_EPOCHS, _RATE = 12, 4e-4


@dataclass(frozen=True)
class Verdict:
    trained_on: int
    held_out: int
    before: Score
    after: Score
    wins: bool


def own_labels(path: Path) -> list[Label]:
    """A home folder may be shared by several machines."""
    here = machine.this()
    return [label for label in labels.read(path) if label.machine == here]


def measure(path: Path, toolchain: Toolchain, flags: Sequence[str], work: Path, deadline: float) -> None:
    """Appends to the labels in `path` until the monotonic clock passes `deadline`."""
    done = {(label.family, label.seed) for label in own_labels(path) if label.flags == [*flags]}
    families = [family for family in FAMILIES if family != training.MIXED]
    programs = ((family, seed) for seed in itertools.count(_FIRST_SEED) for family in families)
    race, failures = Race(toolchain.clang, work), 0
    with Meter("measuring", "program") as progress:
        for count, program in enumerate(pair for pair in programs if pair not in done):
            label = labelling.measure_subject(Subject.of(generate(*program), work), toolchain, [*flags], race, work)
            failures += not label.hash
            if failures > count >= 2:
                raise UserError(f"no program could be built and run here with {' '.join(flags)}")
            if label.hash:
                labels.append(path, label)
            progress.update()
            if time.monotonic() > deadline:
                return


def _wins(before: Picks, after: Picks) -> bool:
    """Faster by more than the standard error of the paired gains, without slowing more programs."""
    gains = [math.log(scoring.speedup(new) / scoring.speedup(old)) for old, new in zip(before, after, strict=True)]
    is_faster = statistics.fmean(gains) > statistics.stdev(gains) / math.sqrt(len(gains))
    return is_faster and scoring.score(after).slow <= max(scoring.score(before).slow, scoring.MAX_SLOW_SHARE)


def _adapted(card: Card, examples: Sequence[Example], architecture: str) -> Card:
    here, described = machine.this(), np.array([*(example.target for example in examples), *card.targets])
    return replace(
        card,
        architectures=[architecture],
        cpus=list(dict.fromkeys([here.cpu, *card.cpus])),
        caches=list(here.caches or card.caches),
        targets=[described.min(0).tolist(), described.max(0).tolist()],
    )


def fine_tune(
    examples: Sequence[Example], name: str, origin: str, present: str, architecture: str, output: Path
) -> Verdict:
    """Start from the model in the folder `origin`. The result goes into `output` if it beats the one in `present`."""
    held_out = [example for example in examples if example.label.family in HELD_OUT_FAMILIES]
    seen = [example for example in examples if example.label.family not in HELD_OUT_FAMILIES]
    if len(examples) < MIN_PROGRAMS or len(held_out) < 2 or not seen:
        raise UserError(f"only {len(examples)} programs are measured so far; they are kept, so run it again for longer")
    start, incumbent = Model(origin, name), Model(present, name)
    ensemble = Ensemble.from_onnx(Path(origin, f"{name}.onnx").read_bytes(), start.card.vocabularies)
    tables = [batches.tables(example, start.vocabularies) for example in seen]
    for seed, member in enumerate(ensemble.members):
        fitting.make_repeatable(seed)
        fitting.improve(member, tables, _EPOCHS, seed, _RATE)
    predicted = training.predictions(list(ensemble.members), held_out, start.vocabularies)
    after = [scoring.pick(start.pricing, *pair) for pair in predicted]
    before: Picks = [None] * len(held_out)
    if architecture in incumbent.card.architectures:
        before = [scoring.pick(incumbent.pricing, e, incumbent.forecast_from(e.views, e.target)) for e in held_out]
    verdict = Verdict(len(seen), len(held_out), scoring.score(before), scoring.score(after), _wins(before, after))
    if verdict.wins:
        record = {"calibrated_on": len(seen), "held_out": vars(verdict.after), "replaced": vars(verdict.before)}
        training.publish(
            ensemble, replace(_adapted(start.card, examples, architecture), record=record), examples, output, name
        )
    return verdict


def complete(output: Path, origin: str, names: Sequence[str]) -> None:
    """Copy the models that were not calibrated, so that the folder serves every setting."""
    for name in (name for name in names if not (output / f"{name}.json").exists()):
        for suffix in ".onnx", ".json":
            files.publish(str(output / (name + suffix)), Path(origin, name + suffix).read_bytes())
