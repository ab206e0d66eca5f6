"""Narrow a test that fails under ccwrap down to the function whose plan makes it fail.

example: ccwrap bisect --build 'make -B' --test './selftest'
"""

from __future__ import annotations

import argparse
import json
import math
import os
from pathlib import Path

from ccwrap.core import config, config_file, files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", metavar="COMMAND", help="rebuilds all with $CC and $CXX; default: that of [tune]")
    parser.add_argument("--test", required=True, metavar="COMMAND", help="fails with any status but 0")
    parser.add_argument(
        "--timeout", type=float, default=600, metavar="SECONDS", help="a longer test fails; default: 600"
    )


def build_of(given: str | None) -> tuple[str, Path]:
    """The command, and the folder that it runs in."""
    path = config.find_upward(config.FILE_NAME)
    if given or not (path and (kept := config_file.tune_table(path).get("build"))):
        return given or "", Path.cwd()
    return str(kept), Path(path).parent


def run(options: argparse.Namespace) -> int:
    from ccwrap.core.exclusion import demangled
    from ccwrap.report.bisection import Bisection, pattern
    from ccwrap.report.journal import Journal

    build, folder = build_of(options.build)
    if not build:
        raise UserError("give --build, or `build` in the [tune] table of ccwrap.toml")
    if not 0 < options.timeout < math.inf:
        raise UserError(f"--timeout must be a number of seconds above 0, not {options.timeout:g}")
    with files.Scratch() as scratch:
        journal = Journal(Path(options.prefix, "bin"), Path(scratch.path))
        found = Bisection(journal, build, folder, options.test, options.timeout, Settings().exclude).culprits()
    print("The test fails with this plan alone:" if len(found) == 1 else "The test fails with these plans together:")
    for source, name in found:
        place = os.path.relpath(source) if source else "in the link"
        print(f"    {place}: {'the whole file, for size' if name == '*' else demangled(name)}")
    source, name = found[0]
    own = pattern(source and os.path.relpath(source, folder).replace("../", ""), name)
    print("To switch it off, put this in ccwrap.toml, and rebuild:")
    print(f"    exclude = {json.dumps([*Settings().exclude, own])}")
    print("Check it for undefined behaviour with -fsanitize=address,undefined. The tree holds a trial's build.")
    return 0
