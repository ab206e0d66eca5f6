"""A compiler for a build of one job: ccwrap, after writing a lock file that forces a plan on every function."""

from __future__ import annotations

import os
import random
import sys
from dataclasses import replace
from pathlib import Path

from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.plan import FunctionPlan
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.unit import Unit
from ccwrap.program.module import Function
from ccwrap.speed import legality
from tests.fuzz import forcing
from tests.fuzz.differential import random_plan, random_sequence
from tests.support.sandbox import CCWRAP


def _plan(function: Function, seed: str) -> FunctionPlan:
    """A choice for every nest that can take one, and a wide copy."""
    draw = random.Random(f"{seed} {function.name}")
    plan = random_plan(function, draw, draw.choice([(), (), random_sequence(draw)]))
    return legality.admitted(function, replace(plan, clone=plan.clone or "avx2-alone"))[0]


def main(seed: str, suffix: str, *arguments: str) -> None:
    command, launcher = Command(list(arguments)), CCWRAP + suffix.strip("c")
    if len(command.sources) == 1 and not command.bypass and not command.for_size:
        source = Path(command.source)
        found = Invocation(launcher, []).find(Settings(command.source))
        try:
            functions = Unit(found, source, command.flags).module.functions
        except UserError:  # a probe that is meant to fail
            functions = {}
        forcing.write_lock(source.parent, {name: _plan(function, seed) for name, function in functions.items()})
    os.execv(launcher, [launcher, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
