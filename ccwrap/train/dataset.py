"""Labels joined with the graphs of the functions that they were measured on."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ccwrap import files, toolchain
from ccwrap.driver.unit import Unit
from ccwrap.predict import choices, model
from ccwrap.program import graph, reader
from ccwrap.program.module import Function, Module
from ccwrap.train import labels
from ccwrap.train.generator import generate

CHOICE_INDEX = {str(choice): index for index, choice in enumerate(choices.CHOICES)}


@dataclass(frozen=True)
class Example:
    label: labels.Label
    function: Function
    inputs: dict[str, NDArray[Any]]


def _function(label: labels.Label, kernel: str, work: Path) -> Function:
    kept = work / f"{files.digest(kernel, str(label.llvm), *label.flags)}.ll"
    if not kept.exists():
        source = work / f"kernel-{os.getpid()}.c"
        source.write_text(kernel)
        unit = Unit(toolchain.find(f"clang-{label.llvm}", False, str(work)), source, label.flags)
        files.publish(str(kept), unit.module.text.encode())
    return Module(kept.read_text()).functions["kernel"]


def load(path: Path, work: Path) -> list[Example]:
    """Each distinct kernel once. `work` keeps their IR between runs."""
    work.mkdir(parents=True, exist_ok=True)
    examples, seen, stale = [], set(), 0
    for label in sorted(labels.read(path), key=lambda label: (label.seed, label.family)):
        kernel = generate(label.family, label.seed).kernel
        if not label.trials or kernel in seen:
            continue
        seen.add(kernel)
        function = _function(label, kernel, work)
        if function.hash != label.hash:
            stale += 1
            continue
        built = graph.build(function.flow, reader.read(function))
        examples.append(Example(label, function, model.inputs(built, choices.context(function, label.llvm))))
    if stale:
        print(f"{stale} labels are skipped: this clang or generator gives other IR than was measured")
    return examples
