"""The way of one compile: cache, clang's own run, plans, and the planned objects."""

from __future__ import annotations

import os
import time

from ccwrap import files, job
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.objects import ObjectCache
from ccwrap.errors import Fallback
from ccwrap.job import Job
from ccwrap.predict import client

MAX_IR_BYTES = 128 << 20


class Compilation:
    """`run` may raise. Whenever `result` is then set, clang's own outputs are in place and it stands."""

    def __init__(self, context: Context, command: Command, scratch: files.Scratch) -> None:
        self.context = context
        self.command = command
        self.scratch = scratch
        self.result: clang.Run | None = None
        self.counts: dict[str, int] = {}
        self.notes: list[str] = []  # for the log file
        self.outputs = [command.output]
        self._timeout = context.settings.timeout

    def run(self) -> None:
        command = self.command
        single = len(command.sources) == 1 and not command.links
        cache = ObjectCache(self.context, command) if single and self.context.settings.dir else None
        if cache and cache.may_hit and self._reuse(cache):
            self._count("hits")
            return
        own = self._compile()
        if own.status:
            return
        self._count("misses")
        commands = job.read_log(self.scratch / "commands")
        jobs = [Job(argv) for argv in commands if argv[1] == "-cc1"]
        if len(jobs) != len(command.sources):
            raise Fallback("no-dump", "clang did not log one compile per source")
        if not command.links:
            self.outputs = [each.output for each in jobs]
        planned = {each: content for each in jobs if (content := self._plan(each))}
        if planned and command.links:
            self._link(jobs, planned, commands[-1])
        elif planned:
            for each, content in planned.items():
                files.publish(each.output, content)
        if cache and (key := cache.key(self._dump(jobs[0], front_end=True), jobs[0])):
            cache.put(key, own.stderr, planned.get(jobs[0]) or files.read(command.output))

    def _count(self, name: str, amount: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + amount

    def _reuse(self, cache: ObjectCache) -> bool:
        log, ir = self.scratch / "front-commands", self.scratch / "front.ll"
        argv = [self.context.toolchain.clang, *self.command.front_end_arguments(ir)]
        front_end = clang.Run(argv, job.log_environment(log))
        if front_end.status:
            return False
        try:
            key = cache.key(files.read(ir), Job(job.read_log(log)[0]))
            content = cache.get(key, front_end.stderr) if key else None
            if not content:
                return False
            files.publish(self.command.output, content)
        except OSError:  # clang's own run will say what is wrong with the output
            return False
        self.result = front_end
        return True

    def _compile(self) -> clang.Run:
        """The user's own command, told to reveal its IR."""
        plain = [self.context.toolchain.clang, *self.command.arguments]
        start = time.monotonic()
        dumps = job.dump_arguments(self.scratch / "ir", self.command.lto == "thin")
        own = clang.Run([*plain, *dumps], job.log_environment(self.scratch / "commands"))
        # A large file or a busy machine slows our steps as it slowed this one.
        self._timeout += 4 * (time.monotonic() - start)
        users_error = own.status == 1 and b" generated.\n" in own.stderr and b"in backend" not in own.stderr
        if own.status == 0 or users_error:
            self.result = own
            return own
        self.result = clang.Run(plain, {})  # the failure may be of our making, such as a full disk
        if self.result.status == 0:
            raise Fallback("no-dump", f"clang ended with status {own.status} when asked for it")
        return self.result

    def _dump(self, of: Job, front_end: bool) -> bytes:
        """Empty when it is over the size limit."""
        dumps = job.read_dumps(self.scratch / "ir", front_end)
        path = next(iter(dumps.values()), None) if len(self.command.sources) == 1 else dumps.get(of.source)
        if not path:
            raise Fallback("no-dump", of.source)
        return files.read(path) if os.path.getsize(path) <= MAX_IR_BYTES else b""

    def _plan(self, of: Job) -> bytes:
        """The planned object, or nothing when clang's own stands."""
        context = self.context
        ir = self._dump(of, front_end=False)
        if not ir:
            self._count("bypassed.too-large")
            return b""
        request = context.request(of.source)
        functions = ir.count(b"\ndefine ")
        plans = b""
        if request.lock or b"!llvm.loop" in ir:
            plans = client.ask(context.settings, context.installation, request, ir, self._timeout)
        content = b""
        done: dict[str, str] = {}
        if plans:
            from ccwrap.driver import planned

            content, done = planned.build(context.toolchain, of, ir, plans, self._timeout)
        self._count("planned_functions", len(done))
        self._count("abstained_functions", functions - len(done))
        self.notes += [f"planned {name}: {plan}" for name, plan in done.items()]
        return content

    def _link(self, jobs: list[Job], objects: dict[Job, bytes], link: list[str]) -> None:
        from ccwrap.driver import planned

        own, self.result = self.result, None  # a link that fails takes clang's own program with it
        planned.link(self.context.toolchain, jobs, objects, link, self.scratch, self._timeout)
        self.result = own
