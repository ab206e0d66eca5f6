"""Measure loops on this machine, fine-tune the model on them, and use the result if it wins on held-out loops.

example: ccwrap calibrate --budget 600
"""

from __future__ import annotations

import argparse
import math
import os
import shlex
import time
from pathlib import Path

from ccwrap import train
from ccwrap.core import config, files, installation, processes
from ccwrap.core.config import Settings
from ccwrap.core.errors import Fallback, UserError
from ccwrap.core.toolchain import SUPPORTED, how_to_install
from ccwrap.driver.invocation import Invocation
from ccwrap.predict import card

_MEASURING_SHARE = 0.85


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--budget", type=float, default=600, metavar="SECONDS", help="default: 600")
    parser.add_argument("--flags", default="-O3", help="to measure with, as in --flags='-O2 -march=native'")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="write here, and change no setting")
    parser.add_argument("--opencl", action="store_true", help="the kernel models instead, on every OpenCL device")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="with --opencl: your own timings, and measure none")
    parser.add_argument(
        "--profile", action="append", default=[], metavar="NAME=FILE", help="with --csv: a device that is not here"
    )


def _usable(folder: str, name: str) -> bool:
    from ccwrap.speed.model import Model

    try:
        return Model(folder, name).card.version == card.VERSION
    except Fallback:
        return False


def run(options: argparse.Namespace) -> int:
    if not 0 < options.budget < math.inf:
        raise UserError(f"--budget must be a number of seconds above 0, not {options.budget:g}")
    if options.output and options.output.exists() and not options.output.is_dir():
        raise UserError(f"--output: {options.output} is not a folder")
    if getattr(options, "profile", None) and not options.csv:
        raise UserError("--profile needs --csv")
    if getattr(options, "opencl", False) or getattr(options, "csv", None):
        from ccwrap.cli import calibrate_opencl

        return calibrate_opencl.run(options)
    deadline = time.monotonic() + _MEASURING_SHARE * options.budget
    settings = Settings()
    toolchain = Invocation("ccwrap", []).find(settings)
    if toolchain.major not in SUPPORTED or not toolchain.opt:
        raise UserError(f"{toolchain.clang} cannot be planned for; {how_to_install()}")
    try:
        flags = [*shlex.split(options.flags), "-fPIC"]
    except ValueError as error:
        raise UserError(f"--flags: {error}") from None
    if [flag for flag in flags if flag.startswith("-O")][-1:] not in (["-O2"], ["-O3"]):
        raise UserError("--flags must have -O2 or -O3, since the model plans for no other level")
    tried = processes.run([toolchain.clang, *flags, "-fsyntax-only", "-xc", "-"], 60, b"int x;")
    if tried.returncode:
        raise UserError(f"--flags: {os.fsdecode(tried.stderr).strip()}")
    train.require_extra("calibrate")
    from ccwrap.train.loops import calibration, dataset, training

    folder: Path = (options.output or Path(config.data_folder(), "models")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    kept, won = folder / "labels.jsonl", False
    with files.Scratch() as scratch:
        work = Path(scratch.path)
        calibration.measure(kept, toolchain, flags, work, deadline)
        found = [label for label in calibration.own_labels(kept) if label.llvm == toolchain.major]
        for name in [card.NAME, card.NAME_WITH_AST] if settings.ast else [card.NAME]:
            examples = dataset.examples(found, work, training.MODELS[name][0].graphs, toolchain)
            present = next(
                str(each) for each in (folder, settings.models, installation.MODELS) if _usable(str(each), name)
            )
            verdict = calibration.fine_tune(
                examples, name, installation.MODELS, present, toolchain.architecture, folder
            )
            print(
                f"{name}: fine-tuned on {verdict.trained_on} programs. On {verdict.held_out} of other families it "
                f"gives {verdict.after.speedup:.2f}x (worst {verdict.after.worst:.2f}x), and the present model "
                f"{verdict.before.speedup:.2f}x (worst {verdict.before.worst:.2f}x): "
                f"{'kept' if verdict.wins else 'no clear win, so it is dropped'}."
            )
            won |= verdict.wins
    print(f"The measurements are in {kept}, and another run adds to them.")
    if won:
        calibration.complete(folder, installation.MODELS, [card.NAME, card.NAME_WITH_AST])
        _put_to_use(folder, settings, is_default=not options.output)
    return 0


def _put_to_use(folder: Path, settings: Settings, is_default: bool) -> None:
    if os.path.realpath(settings.models) == str(folder):
        print("Builds now use the new model.")
    elif is_default and not settings.given["models"][0]:
        print(
            f"Builds now use the new model. To go back, remove `models` from {config.add_own('models', str(folder))}."
        )
    else:
        print(f"To use the new model, set CCWRAP_MODELS={shlex.quote(str(folder))}")
