"""Print a hash that changes with clang, ccwrap, its models, the lock file and the profile, for a cache's key.

example: ccwrap identity
"""

from __future__ import annotations

import argparse

from ccwrap.core.config import Settings
from ccwrap.driver import rebuilds
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation
from ccwrap.driver.wrapper import identity_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(options: argparse.Namespace) -> int:
    # As ccache's compiler_check it is not given the command, whose source can decide which lock file applies.
    invocation = Invocation(options.program, rebuilds.ccache_arguments())
    source = Command(invocation.arguments).source
    print(identity_of(invocation, Settings(source), source))
    return 0
