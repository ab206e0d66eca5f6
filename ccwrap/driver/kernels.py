"""Compile OpenCL sources as clang does, and write their coarsened kernels beside the output."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NoReturn

from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.opencl.bundle import Bundle
from ccwrap.opencl.rule import Coarsening


def run(settings: Settings, toolchain: Toolchain, command: Command, argv: list[str]) -> NoReturn:
    own = clang.Run(argv, {})
    own.show()
    for source in map(Path, () if own.status else command.kernels):
        output = Path(command.named_output or source.name).with_suffix(".coarsened.cl")
        try:
            Bundle(toolchain, source, command.flags, Coarsening(settings.coarsen)).write(output)
        except (UserError, OSError) as error:
            if settings.strict:
                raise UserError(f"{source}: {error}") from None
            for stale in output, Path(f"{output}.json"):
                if stale.is_file() and not stale.samefile(source):
                    stale.unlink()
            os.write(2, os.fsencode(f"ccwrap: {source} is not coarsened: {error}\n"))
    clang.leave(own.status)
