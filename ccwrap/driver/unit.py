"""One source, compiled once by clang and then under any number of plans."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ccwrap.core import files, job
from ccwrap.core.capture import Capture
from ccwrap.core.errors import UserError
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import linking
from ccwrap.driver.command import Command
from ccwrap.program.module import Module, decode
from ccwrap.program.tools import Tools
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler


class Unit:
    def __init__(
        self, toolchain: Toolchain, source: Path, flags: Sequence[str], timeout: float = 60, profile: bytes = b""
    ) -> None:
        self.profile = profile
        with files.Scratch() as scratch:
            path = f"./{source}" if str(source).startswith("-") else str(source)
            argv = [toolchain.clang, *flags, "-c", path, "-o", scratch / "plain.o"]
            plugin, log = Plugin(toolchain).path(), job.log_environment(scratch / "log")
            self.front_end, inlined, bitcode = Capture.of(argv, plugin, 300, env=log, profile=profile)
            self.plain = files.read(scratch / "plain.o")
            self.module = Module(decode(inlined), bitcode)
            self.tools = Tools(toolchain, job.Job(job.read_log(scratch / "log")[0]), timeout)

    @classmethod
    def of_link(
        cls, toolchain: Toolchain, command: Command, timeout: float, profile: linking.Profiles
    ) -> list[tuple[str, Unit]]:
        """The modules of an LTO link, each with its source if that is known. They have no object of clang's."""
        with files.Scratch() as scratch:
            argv = [toolchain.clang, *command.redirected(scratch / "linked")]
            run, modules = linking.captured(argv, Plugin(toolchain).path(), profile)
        if run.status:
            raise UserError(f"clang cannot link this:\n{decode(run.stderr).rstrip()}")
        tools, found = Tools(toolchain, linking.job_for(toolchain, command), timeout), []
        for source, capture in modules:
            unit = cls.__new__(cls)
            unit.module, unit.tools = Module(decode(capture.inlined), capture.bitcode), tools
            unit.plain = unit.front_end = unit.profile = b""
            found.append((source, unit))
        return found

    def recompiler(self) -> Recompiler:
        """Its object must be one that `objects.is_readable`."""
        return Recompiler(self.tools, Module(decode(self.front_end)), self.module, Object(self.plain))
