"""Train the models from labels. With the shipped labels, this reproduces the shipped models.

example: ccwrap train --output trained && export CCWRAP_MODELS=$PWD/trained
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ccwrap import installation, train
from ccwrap.errors import UserError
from ccwrap.predict import card

_NAMES = (card.NAME, card.NAME_WITH_AST)
_SEQUENCES, _SCHEDULES = card.NAME_OF_SEQUENCES, card.NAME_OF_SCHEDULES
_KERNELS = "kernels"  # mapping and coarsening, of which the second starts from the first


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shipped = Path(installation.MODELS, "labels", "loops.jsonl")
    parser.add_argument(
        "--labels", type=Path, nargs="+", default=[shipped], metavar="FILE", help="for loops; default: the shipped"
    )
    parser.add_argument(
        "--sequence-labels", type=Path, default=shipped.parent, metavar="FOLDER", help="default: the shipped"
    )
    parser.add_argument(
        "--schedule-labels",
        type=Path,
        default=shipped.with_name("schedules.jsonl"),
        metavar="FILE",
        help="default: the shipped",
    )
    parser.add_argument(
        "--kernel-labels",
        type=Path,
        default=shipped.with_name("kernels.jsonl"),
        metavar="FILE",
        help="default: the shipped",
    )
    parser.add_argument("--models", nargs="+", choices=(*_NAMES, _SEQUENCES, _SCHEDULES, _KERNELS), default=_NAMES)
    parser.add_argument(
        "--output", type=Path, default=Path("build/models"), metavar="FOLDER", help="default: build/models"
    )
    parser.add_argument("--work", type=Path, default=Path("build/train"), metavar="FOLDER", help="keeps IR and graphs")
    parser.add_argument("--epochs", type=int, help="fewer for a quick try")


def _train_kernels(options: argparse.Namespace) -> None:
    from ccwrap.train.kernels import examples, training

    found = examples.read(options.kernel_labels)
    for name, record in training.train(found, options.output, options.epochs or training.EPOCHS).items():
        print(f"{options.output / name}.onnx, on families that it never saw: {json.dumps(record['held_out'])}")


def run(options: argparse.Namespace) -> int:
    if options.epochs is not None and options.epochs < 1:
        raise UserError(f"--epochs must be at least 1, not {options.epochs}")
    if missing := [path for path in options.labels if not path.is_file()]:
        raise UserError(f"{missing[0]}: no such file of labels")
    if taken := [path for path in (options.output, options.work) if path.exists() and not path.is_dir()]:
        raise UserError(f"{taken[0]} is not a folder")
    train.require_extra("train")
    from ccwrap.train import dataset, labels, training
    from ccwrap.train.schedules import training as schedules
    from ccwrap.train.sequences import training as sequences

    found = [label for path in options.labels for label in labels.read(path)]
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.models:
        if name == _KERNELS:
            _train_kernels(options)
            continue
        if name == _SEQUENCES:
            record = sequences.train(options.sequence_labels, options.output, options.epochs or sequences.EPOCHS)
        elif name == _SCHEDULES:
            record = schedules.train(options.schedule_labels, options.output, options.epochs or schedules.EPOCHS)
        else:
            examples = dataset.examples(found, options.work, training.MODELS[name][0].graphs)
            record = training.train(examples, options.output, options.epochs or training.EPOCHS, name)
        print(f"{options.output / name}.onnx, on families that it never saw: {json.dumps(record['held_out'])}")
    return 0
