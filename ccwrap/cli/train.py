"""Train the models from labels. With the labels of a clone, this reproduces the shipped models.

example: ccwrap train --output trained && export CCWRAP_MODELS=$PWD/trained
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from ccwrap import train
from ccwrap.core import installation
from ccwrap.core.errors import UserError
from ccwrap.predict import card

_NAMES = (card.NAME, card.NAME_WITH_AST)
_SEQUENCES, _SCHEDULES, _WIDE = card.NAME_OF_SEQUENCES, card.NAME_OF_SCHEDULES, card.NAME_OF_WIDE
_TRIALS = "trials"
_KERNELS = "kernels"  # mapping and coarsening, of which the second starts from the first


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shipped = Path(installation.LABELS, "loops.jsonl")
    parser.add_argument(
        "--labels", type=Path, nargs="+", default=[shipped], metavar="FILE", help="for loops; default: the clone's"
    )
    for flag, default, kind in (
        ("--sequence-labels", shipped.parent, "FOLDER"),
        ("--schedule-labels", shipped.with_name("schedules.jsonl"), "FILE"),
        ("--wide-labels", shipped.with_name("wide.jsonl"), "FILE"),
        ("--program-labels", shipped.with_name("programs.jsonl"), "FILE"),
        ("--kernel-labels", shipped.with_name("kernels.jsonl"), "FILE"),
    ):
        parser.add_argument(flag, type=Path, default=default, metavar=kind, help="default: the clone's")
    parser.add_argument(
        "--models", nargs="+", choices=(*_NAMES, _SEQUENCES, _TRIALS, _SCHEDULES, _WIDE, _KERNELS), default=_NAMES
    )
    parser.add_argument(
        "--output", type=Path, default=Path("build/models"), metavar="FOLDER", help="default: build/models"
    )
    parser.add_argument("--work", type=Path, default=Path("build/train"), metavar="FOLDER", help="keeps IR and graphs")
    parser.add_argument("--epochs", type=int, help="fewer for a quick try")


def _trained(name: str, options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """The record of each model that was written."""
    from ccwrap.train.kernels import examples
    from ccwrap.train.kernels import training as kernels
    from ccwrap.train.loops import dataset, labels, training
    from ccwrap.train.schedules import training as schedules
    from ccwrap.train.sequences import training as sequences
    from ccwrap.train.trials import training as trials
    from ccwrap.train.wide import training as wide

    if name == _KERNELS:
        return kernels.train(examples.read(options.kernel_labels), options.output, options.epochs or kernels.EPOCHS)
    if name == _SEQUENCES:
        return {name: sequences.train(options.sequence_labels, options.output, options.epochs or sequences.EPOCHS)}
    if name == _TRIALS:
        return {name: trials.train(options.sequence_labels, options.output, options.epochs or trials.EPOCHS)}
    if name == _SCHEDULES:
        return {name: schedules.train(options.schedule_labels, options.output, options.epochs or schedules.EPOCHS)}
    if name == _WIDE:
        return {
            name: wide.train(options.wide_labels, options.program_labels, options.output, options.epochs or wide.EPOCHS)
        }
    measured = [label for path in options.labels for label in labels.read(path)]
    found = dataset.examples(measured, options.work, training.MODELS[name][0].graphs)
    return {name: training.train(found, options.output, options.epochs or training.EPOCHS, name)}


def run(options: argparse.Namespace) -> int:
    if options.epochs is not None and options.epochs < 1:
        raise UserError(f"--epochs must be at least 1, not {options.epochs}")
    needed = {
        _SEQUENCES: [options.sequence_labels],
        _TRIALS: [options.sequence_labels],
        _SCHEDULES: [options.schedule_labels],
        _WIDE: [options.wide_labels, options.program_labels],
        _KERNELS: [options.kernel_labels],
    }
    for path in (path for name in options.models for path in needed.get(name, options.labels) if not path.exists()):
        raise installation.absent_labels(path)
    if taken := [path for path in (options.output, options.work) if path.exists() and not path.is_dir()]:
        raise UserError(f"{taken[0]} is not a folder")
    train.require_extra("train")
    options.output.mkdir(parents=True, exist_ok=True)
    for asked in options.models:
        for name, record in _trained(asked, options).items():
            path = options.output / f"{name}.{'json' if name == _TRIALS else 'onnx'}"
            print(f"{path}, on families that it never saw: {json.dumps(record['held_out'])}")
    return 0
