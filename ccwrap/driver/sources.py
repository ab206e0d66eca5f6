"""How one source of a command is run through the front end alone, or compiled with its IR dumped."""

from __future__ import annotations

import os

from ccwrap import job
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.errors import Fallback
from ccwrap.job import Job

_BANNER = (b"Target: ", b"Thread model: ", b"InstalledDir: ", b"Build config: ", b" (in-process)")


class OnlySource:
    """The source of a plain `-c` command, which is run as the user gave it."""

    def __init__(self, compiler: str, command: Command, folder: str) -> None:
        self.name, self.output, self.folder = command.source, command.output, folder
        self._compiler, self._command = compiler, command
        self._log = ""

    def _run(self, arguments: list[str], log: str) -> clang.Run:
        self._log = os.path.join(self.folder, log)
        return clang.Run([self._compiler, *arguments], job.log_environment(self._log))

    def front_end(self, ir_path: str) -> clang.Run:
        return self._run([*self._command.redirected(ir_path), *job.through_driver(job.FRONT_END_ONLY)], "front-end.log")

    def compile(self) -> clang.Run:
        dumps = job.dump_arguments(self.folder, self._command.lto == "thin")
        return self._run([*self._command.arguments, *job.through_driver(dumps)], "compile.log")

    @property
    def job(self) -> Job:
        """Of the last run."""
        return Job(job.read_log(self._log)[0])


class ListedSource:
    """One of a command's several steps, run from the driver's listing so that its object can be kept."""

    def __init__(self, listed: Job, output: str, folder: str) -> None:
        self.job = listed
        self.name, self.output, self.folder = listed.source, output, folder

    def _run(self, added: list[str], output: str) -> clang.Run:
        return clang.Run([*self.job.options, *added, "-o", output, *self.job.input], {})

    def front_end(self, ir_path: str) -> clang.Run:
        return self._run(job.FRONT_END_ONLY, ir_path)

    def compile(self) -> clang.Run:
        return self._run(job.dump_arguments(self.folder, self.job.lto == "thin"), self.output)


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
            raise Fallback("no-dump", "clang does not list one compile per source")
