"""Print a hash that changes with clang, ccwrap, its models and the lock file, for ccache's key.

example: export CCACHE_COMPILERCHECK='%compiler% identity'
"""

from __future__ import annotations

import argparse
import contextlib
import os

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.invocation import Invocation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def _ccache_arguments() -> list[str]:
    """ccache does not pass its command on, but the source in it can decide which lock file applies."""
    parent = f"/proc/{os.getppid()}"
    with contextlib.suppress(OSError):
        if os.path.basename(os.readlink(f"{parent}/exe")) == "ccache":
            words = os.fsdecode(files.read(f"{parent}/cmdline")).split("\0")[:-1]
            return words[2:] if os.path.basename(words[0]) == "ccache" else words[1:]
    return []


def run(options: argparse.Namespace) -> int:
    invocation = Invocation(options.program, _ccache_arguments())
    source = Command(invocation.arguments).source
    settings = Settings(source)
    context = Context(settings, invocation.find(settings))
    print(files.digest(context.identity(source), str(invocation.enabled(settings)), settings.objective))
    return 0
