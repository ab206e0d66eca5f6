"""Labels joined with the views of the functions that they were measured on."""

from __future__ import annotations

import io
import sys
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccwrap.core import files
from ccwrap.core.progress import counted
from ccwrap.core.toolchain import Toolchain
from ccwrap.predict import processor
from ccwrap.program import reader, views
from ccwrap.program.views import View, Views
from ccwrap.speed import choices
from ccwrap.speed.forecast import schema
from ccwrap.train import corpus
from ccwrap.train.compiled import Compiled, clang_of
from ccwrap.train.loops import labels
from ccwrap.train.loops.labels import Label

OPTION_INDEX = {str(option): index for index, option in enumerate(choices.OPTIONS)}
_Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Build:
    """One timed build of a function."""

    option: int
    cloned: bool
    loops: list[int]  # that got the option; none for an option of the whole function
    speedups: list[float]
    code: int  # bytes of the planned copy; 0 when that was not recorded


@dataclass(frozen=True, eq=False)
class Example:
    label: Label
    views: Views
    target: list[float]

    @property
    def is_real(self) -> bool:
        return bool(self.label.name)

    @cached_property
    def builds(self) -> list[Build]:
        """Without the control, which is the baseline once more."""
        return [
            Build(
                OPTION_INDEX[trial.choice],
                bool(cloned),
                trial.applied,
                speedups,
                trial.code[cloned] if trial.code else 0,
            )
            for trial in self.label.trials
            for cloned, speedups in enumerate([trial.speedups, trial.cloned])
            if speedups and (cloned or OPTION_INDEX[trial.choice])
        ]


def _extract(label: Label, with_ast: bool, work: Path, clang: Toolchain | None) -> _Arrays:
    """Empty when the function is no longer the one that was measured."""
    found = clang or clang_of(label.llvm, work)
    compiled = Compiled(corpus.subject(label.family, label.seed, label.name, work), found, label.flags, work)
    function = compiled.module.functions.get(compiled.subject.function)
    if not function or function.hash != label.hash:
        return {}
    tree = compiled.source.graph(function.name) if with_ast else None
    seen = views.of(function, reader.read(function), tree)
    caches = (label.machine and label.machine.caches) or processor.USUAL_CACHES
    stored = {f"{name}_{key}": value for name, view in seen.graphs.items() for key, value in asdict(view).items()}
    stored |= {"loops": seen.loops, "parents": seen.parents, "outside": seen.outside}
    stored["target"] = processor.describe(function, label.llvm, caches)
    return {key: np.array(value) for key, value in stored.items()}


def _example(label: Label, graphs: Collection[str], work: Path, clang: Toolchain | None) -> Example | None:
    identity = labels.line(replace(label, trials=[]))
    kept = work / f"{files.digest(identity, schema(graphs))}.npz"
    if not kept.exists():
        np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **_extract(label, "ast" in graphs, work, clang))
        files.publish(str(kept), packed.getvalue())
    with np.load(kept) as stored:
        if not stored:
            return None
        fields = ("features", "edges", "anchors", "members")
        found = {g: View(stored[f"{g}_tokens"].tolist(), *(stored[f"{g}_{key}"] for key in fields)) for g in graphs}
        seen = Views(stored["loops"], stored["parents"].tolist(), int(stored["outside"]), found)
        return Example(label, seen, stored["target"].tolist())


def usable(found: Iterable[Label]) -> list[Label]:
    """Each function once per build and machine, in an order that does not depend on the file's."""
    ordered = sorted(found, key=lambda label: (label.seed, label.family, label.name, labels.line(label)))
    timed = (label for label in ordered if any(trial.speedups for trial in label.trials))
    return list({(each.hash, each.name, each.llvm, *each.flags, each.machine): each for each in timed}.values())


def examples(
    found: Iterable[Label], work: Path, graphs: Collection[str] = ("ir",), clang: Toolchain | None = None
) -> list[Example]:
    """`work` keeps the functions' IR and views between runs. Without `clang`, each label's version is looked for."""
    work.mkdir(parents=True, exist_ok=True)
    wanted = usable(found)
    by_source = sorted(wanted, key=lambda label: (label.family, label.name.partition(":")[0], label.llvm, label.flags))
    progress = counted(by_source, "reading", "source")
    made = {id(label): _example(label, graphs, work.resolve(), clang) for label in progress}
    if stale := sum(example is None for example in made.values()):
        print(f"{stale} labels are skipped: this clang or source gives other IR than was measured", file=sys.stderr)
    return [example for label in wanted if (example := made[id(label)])]


def load(path: Path, work: Path, graphs: Collection[str] = ("ir",)) -> list[Example]:
    return examples(labels.read(path), work, graphs)
