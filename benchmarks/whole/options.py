"""The options of every benchmark that times whole processes."""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection

from benchmarks.whole.compilers import Column
from tests.support.sandbox import CCWRAP


def parser(description: str | None, names: Collection[str], layouts: int) -> argparse.ArgumentParser:
    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(names)}")
        return name

    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    def launcher(path: str) -> str:
        if not os.access(path, os.X_OK):
            raise argparse.ArgumentTypeError(f"{path} is no program")
        return os.path.abspath(path)

    def from_any_folder(program: str) -> str:
        return os.path.abspath(program) if os.sep in program else program

    made = argparse.ArgumentParser(description=description)
    made.add_argument("names", nargs="*", type=known, default=list(names))
    made.add_argument("--columns", nargs="+", type=Column, choices=list(Column), default=list(Column))
    made.add_argument("--layouts", type=positive, default=layouts)
    made.add_argument("--clang", type=from_any_folder, default="clang-19")
    made.add_argument("--ccwrap", type=launcher, default=CCWRAP, metavar="PATH", help="another copy's launcher")
    return made
