"""How one source of a command is compiled: with the plugin, or as plain clang would."""

from __future__ import annotations

import os

from ccwrap.core import job
from ccwrap.core.errors import Fallback
from ccwrap.core.job import Job
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.driver.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.driver.session import Talk

_BANNER = (
    b"Target: ", b"Thread model: ", b"InstalledDir: ", b"Build config: ", b" (in-process)", b"Configuration file: ",
    b"System configuration file directory: ", b"User configuration file directory: ",
)  # fmt: skip


class OnlySource:
    """The source of a plain `-c` command, which is run as the user gave it."""

    def __init__(self, compiler: str, command: Command, folder: str) -> None:
        self.name, self.output, self.folder = command.source, command.output, folder
        self._compiler, self._command = compiler, command
        self._log = os.path.join(folder, "compile.log")

    def compile(self, output: str, plugin: str, talk: Talk) -> Session:
        arguments = self._command.arguments if output == self.output else self._command.redirected(output)
        added = [f"-fpass-plugin={plugin}", "-fno-crash-diagnostics"]
        return Session([self._compiler, *arguments, *added], job.log_environment(self._log), talk)

    def plain(self) -> clang.Run:
        return clang.Run([self._compiler, *self._command.arguments], {})

    @property
    def job(self) -> Job:
        return Job(job.read_log(self._log)[0])


class ListedSource:
    """One of a command's several steps, run from the driver's listing so that its object can be kept."""

    def __init__(self, listed: Job, output: str, folder: str) -> None:
        self.job = listed
        self.name, self.output, self.folder = listed.source, output, folder

    def compile(self, output: str, plugin: str, talk: Talk) -> Session:
        return Session([*self.job.options, f"-fpass-plugin={plugin}", "-o", output, *self.job.input], {}, talk)

    def plain(self) -> clang.Run:
        return clang.Run([*self.job.options, "-o", self.output, *self.job.input], {})


class Listing:
    """What the driver says that it would run, and its own warnings."""

    def __init__(self, compiler: str, command: Command) -> None:
        self.run = clang.Run([compiler, *command.arguments, "-###"], {})
        commands, messages = [], []
        for line in job.records(self.run.stderr):
            if line.startswith(b' "'):
                commands.append(job.split(os.fsdecode(line)))
            elif not (line.startswith(_BANNER) or b"clang version " in line):
                messages.append(line)
        self.run.stderr = b"".join(messages)
        self.link = commands.pop() if command.links and commands else []
        self.jobs = [Job(argv) for argv in commands if argv[1:2] == ["-cc1"] and argv[-5:-4] == ["-o"]]
        if not self.run.status and not len(commands) == len(self.jobs) == len(command.sources):
            raise Fallback("no-listing", "clang does not list one compile per source")
