"""One source, compiled once by clang and then under any number of plans."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ccwrap import files, job, processes
from ccwrap.driver.command import Command
from ccwrap.program.module import Module, decode
from ccwrap.program.objects import Object
from ccwrap.toolchain import Toolchain
from ccwrap.transform.steering import Steering
from ccwrap.transform.tools import Tools


class Unit:
    def __init__(self, toolchain: Toolchain, source: Path, flags: Sequence[str], timeout: float = 60) -> None:
        with files.Scratch() as scratch:
            path = f"./{source}" if str(source).startswith("-") else str(source)
            argv = [toolchain.clang, *flags, "-c", path, "-o", scratch / "plain.o"]
            env = {**os.environ, **job.log_environment(scratch / "log")}
            dumps = job.dump_arguments(scratch.path, Command([*flags]).lto == "thin")
            processes.check([*argv, *job.through_driver(dumps)], 300, env=env)
            self.plain = files.read(scratch / "plain.o")
            self.module = Module(decode(files.read(job.find_dump(scratch.path, front_end=False))))
            self.front_end = files.read(job.find_dump(scratch.path, front_end=True))
            self.tools = Tools(toolchain, job.Job(job.read_log(scratch / "log")[0]), timeout)

    def steering(self) -> Steering:
        """Its object must be one that `objects.is_readable`."""
        return Steering(self.tools, Module(decode(self.front_end)), self.module, Object(self.plain))
