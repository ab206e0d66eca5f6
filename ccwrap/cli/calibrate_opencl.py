"""`ccwrap calibrate --opencl`: fine-tune the kernel models on this machine's devices, or on a table of timings."""

from __future__ import annotations

import argparse
import re
import shlex
import sys
import time
from functools import cache
from pathlib import Path

from ccwrap import train
from ccwrap.core import installation
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.store import Store
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver.invocation import Invocation
from ccwrap.opencl import devices, models
from ccwrap.opencl.devices import Device
from ccwrap.predict import card
from ccwrap.train.kernels import labelling, labels
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.importer import Importer

_SEEDS = range(1_000_000, 1_010_000)  # none of which the shipped models saw
_MEASURING_SHARE, _LEAST_KERNELS = 0.8, 8


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _imported(path: Path, profiles: list[str]) -> list[labels.Label]:
    if unnamed := [each for each in profiles if "=" not in each]:
        raise UserError(f"--profile: {unnamed[0]!r} is not like gpu=card.toml")
    typed = {_plain(name): devices.typed(file) for name, _, file in (each.partition("=") for each in profiles)}

    @cache
    def find(word: str) -> Device:
        if _plain(word) in typed or (not word and len(typed) == 1):
            return typed.get(_plain(word)) or next(iter(typed.values()))
        handles = devices.handles("matching a table's devices without --profile")
        kinds = {name: "gpu" if devices.is_gpu(handle) else "cpu" for name, handle in handles.items()}
        named = [n for n, kind in kinds.items() if kind == _plain(word)] if _plain(word) in ("cpu", "gpu") else None
        if len(named := [n for n in handles if _plain(word) in _plain(n)] if named is None else named) != 1:
            raise UserError(
                f"{f'{word!r} names {len(named)}' if word else 'a column `device` must name one'} of this machine's "
                f"devices ({'; '.join(handles)}). For another, give --profile {word or 'NAME'}=FILE"
            )
        return devices.measured(handles[named[0]])

    return list(Importer(path, find, lambda line: print(f"ccwrap: {line}", file=sys.stderr)).labels())


def _measured(folder: Path, toolchain: Toolchain, store: Store, budget: float) -> list[labels.Label]:
    deadline, file = time.monotonic() + _MEASURING_SHARE * budget, labels.File(folder / "kernels.jsonl")
    for handle in devices.handles("calibrate --opencl").values():
        print(devices.measured(handle, anew=True).profile, flush=True)
    labelling.label_more(file, _SEEDS, toolchain, store, [""], deadline)
    if len(file.labels) < _LEAST_KERNELS:
        raise UserError(
            f"only {len(file.labels)} kernels are measured so far; they are kept, so run it again for longer"
        )
    print(f"{len(file.labels)} kernels are measured in {file.path}, and another run adds to them.", flush=True)
    return file.labels


def run(options: argparse.Namespace) -> int:
    train.require_extra("calibrate")
    settings = Settings()
    toolchain, store = Invocation("ccwrap", []).find(settings), Store(settings.dir, settings.maxsize)
    folder: Path = (options.output or Path(models.own_folder())).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    found = (
        _imported(options.csv, options.profile) if options.csv else _measured(folder, toolchain, store, options.budget)
    )
    examples = [Example.of(label, toolchain, store) for label in found]
    from ccwrap.train.kernels.calibration import fine_tune
    from ccwrap.train.loops.calibration import complete

    won = False
    for name in models.OUTPUTS:
        if own := [each for each in examples if each.has(name)]:
            present = str(folder) if card.home(str(folder), name) == str(folder) else settings.models
            print(verdict := fine_tune(name, own, present, folder), flush=True)
            won |= verdict.wins
        else:
            print(f"{name}: there are no labels for it{', which takes two devices' * (name == models.MAPPING)}.")
    if won and options.output:
        complete(folder, installation.MODELS, [card.NAME, card.NAME_WITH_AST])
        print(f"To use the new models, set CCWRAP_MODELS={shlex.quote(str(folder))}")
    elif won:
        print(f"`ccwrap opencl` now uses the new models. To go back, remove the .json and .onnx files of {folder}.")
    return 0
