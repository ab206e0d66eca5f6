"""Files in turn, each under the model's plans and then under forced ones."""

from __future__ import annotations

import itertools
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.plan import FunctionPlan
from tests.fuzz import forcing, reduction
from tests.fuzz.kernels import Case
from tests.fuzz.trial import Plans, Setting, Trial
from tests.support.sandbox import sandbox


@dataclass
class Tally:
    files: int = 0
    planned: int = 0  # a kernel counts once for each plan that it was run under
    kinds: Counter[str] = field(default_factory=Counter)
    clang_wrong: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def save(self, path: Path) -> None:
        files.publish(str(path), json.dumps(vars(self)).encode())

    @classmethod
    def load(cls, path: Path) -> Tally:
        saved = json.loads(path.read_text()) if path.exists() else {}
        return cls(**saved | {"kinds": Counter(saved.get("kinds"))})


def _plans(trial: Trial, draw: random.Random, rounds: int) -> Iterator[Plans]:
    """With 0 rounds, every kernel gets every plan."""
    yield None
    if trial.setting.machine:
        yield from (draw.randrange(1 << 30) for _ in range(2))
        return
    functions = trial.unit.module.functions
    each = [
        (forcing.rewritten if case.idioms else forcing.every_plan)(functions[name], draw)[: rounds or None]
        for name, case in trial.case_of.items()
    ]
    for plans in itertools.zip_longest(*each, fillvalue=FunctionPlan()):
        yield dict(zip(trial.case_of, plans, strict=True))


def run(
    clang: str,
    seeds: Iterable[int],
    kernels: int,
    rounds: int,
    reduces: bool = True,
    tally: Tally | None = None,
    idioms: Sequence[str] = (),
    aarch64: bool = False,
) -> Iterator[Tally]:
    """Yields the one tally after each file."""
    tally = tally or Tally()
    with sandbox(clang) as box:
        for seed in seeds:
            draw, setting = random.Random(seed), Setting.drawn(seed)
            setting = Setting(("-O2",)) if idioms and setting.machine else setting
            setting = setting.on_aarch64() if aarch64 else setting
            count = max(kernels // 3, 1) if setting.machine else kernels
            trial = Trial(box, setting, [Case.drawn(f"k{n}", draw, idioms) for n in range(count)])
            for number, plans in enumerate(_plans(trial, draw, rounds)):
                outcome = trial.under(plans)
                tally.planned += len(outcome.planned)
                tally.clang_wrong += outcome.clang_wrong
                for name, words in outcome.planned.items():
                    function = trial.unit.module.functions.get(name)
                    tally.kinds.update(["size"] if setting.machine else forcing.kinds_in(words, function))
                if outcome.wrong:
                    label = f"{Path(clang).name}-{seed}-{number}"
                    said = reduction.keep(trial, plans, outcome, label) if reduces else f"{label}: {outcome.wrong}"
                    tally.failures.append(said)
                    break
            tally.files += 1
            yield tally
