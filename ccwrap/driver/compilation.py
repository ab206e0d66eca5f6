"""The way of one command: for each source the cache, clang's own compile and the plans; then any link."""

from __future__ import annotations

import os
import time

from ccwrap import files, job
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.objects import ObjectCache
from ccwrap.driver.sources import ListedSource, Listing, OnlySource
from ccwrap.errors import Fallback
from ccwrap.predict import client

MAX_IR_BYTES = 128 << 20
Source = OnlySource | ListedSource


def _read_ir(path: str) -> bytes:
    """Empty when it is over the size limit."""
    return files.read(path) if os.path.getsize(path) <= MAX_IR_BYTES else b""


class Compilation:
    """`run` may raise. If `result` is then set, clang's own outputs are in place and it stands."""

    def __init__(self, context: Context, command: Command, scratch: files.Scratch) -> None:
        self.context = context
        self.command = command
        self.scratch = scratch
        self.result: clang.Run | None = None
        self.unfinished: list[str] = []  # outputs that are clang's own, and not yet planned
        self.counts: dict[str, int] = {}
        self.notes: list[str] = []  # for the log file
        self.planned: list[tuple[str, str]] = []  # each source and function, or * where its file is planned whole
        self.own_seconds = 0.0  # that clang's own compiles took

    def run(self) -> None:
        compiler = self.context.toolchain.clang
        if self.command.links or len(self.command.sources) > 1:
            result = self._several_steps(Listing(compiler, self.command))
        else:
            result = self._object(OnlySource(compiler, self.command, self.scratch.path))
            if result.status == 1 and b" generated.\n" in result.stderr and b"in backend" not in result.stderr:
                self.result = result  # an error in the source, which a second run would only repeat
                return
        self.result = clang.Run([compiler, *self.command.arguments], {}) if result.status else result
        if result.status and not self.result.status:  # the failure was of our making, such as a full disk
            raise Fallback("no-dump", f"a step of clang's ended with status {result.status}")

    def _several_steps(self, listing: Listing) -> clang.Run:
        """The first run that failed, or else one with the messages of all."""
        whole = listing.run
        moved = {}
        for index, listed in enumerate(listing.jobs):
            os.mkdir(folder := self.scratch / str(index))
            if listing.link:
                moved[listed.output] = os.path.join(folder, os.path.basename(listed.output))
            if not whole.status:
                whole.extend(self._object(ListedSource(listed, moved.get(listed.output, listed.output), folder)))
        if listing.link and not whole.status:
            whole.extend(clang.Run([moved.get(word, word) for word in listing.link], {}))
        return whole

    def _count(self, name: str, amount: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + amount

    def _object(self, source: Source) -> clang.Run:
        """Make one source's object. Returns the run whose messages and status stand for it."""
        cache = ObjectCache(self.context, source.name, self.command.flags)
        if cache.may_hit and (front_end := self._reuse(cache, source)):
            self._count("hits")
            return front_end
        start = time.monotonic()
        own = source.compile()
        if own.status:
            return own
        self._count("misses")
        self.own_seconds += time.monotonic() - start
        self.unfinished = [source.output]
        if isinstance(source, OnlySource):
            self.result = own
        plain = files.read(source.output)
        # A large file or a busy machine slows our steps as it slowed clang's.
        timeout = self.context.settings.timeout + 4 * (time.monotonic() - start)
        shrunk = self._shrink(source, plain, timeout) if self.context.for_size else None
        planned, is_cacheable = self._plan(source, plain, timeout) if shrunk is None else (shrunk, True)
        if planned:
            files.publish(source.output, planned)
        self.unfinished = []
        if is_cacheable and (key := cache.key(_read_ir(job.find_dump(source.folder, front_end=True)), source.job)):
            cache.put(key, own.stderr, planned or plain)
        return own

    def _reuse(self, cache: ObjectCache, source: Source) -> clang.Run | None:
        ir_path = os.path.join(source.folder, "front-end.ir")
        front_end = source.front_end(ir_path)
        try:
            key = None if front_end.status else cache.key(_read_ir(ir_path), source.job)
            if key and (content := cache.get(key, front_end.stderr)):
                files.publish(source.output, content)
                return front_end
        except OSError:  # clang's own run will say what is wrong with the output
            pass
        return None

    def _shrink(self, source: Source, plain: bytes, timeout: float) -> bytes | None:
        """A smaller object, or nothing. None leaves the file to the lock file's entries for its functions."""
        from ccwrap.driver import shrinking
        from ccwrap.transform.tools import Tools

        context = self.context
        front, inlined = (_read_ir(job.find_dump(source.folder, front_end)) for front_end in (True, False))
        tools = Tools(context.toolchain, source.job, timeout, context.can_jam)
        if not (smallest := shrinking.shrink(context, source.name, tools, front, inlined, plain)):
            return None
        steering, plan = smallest.steering, smallest.plan
        if smallest.object is steering.plain:
            self._count("abstained_functions", len(steering.units))
            return b""
        self._count("planned_functions", len(steering.units))
        self.planned.append((source.name, "*"))
        self.notes.append(
            f"planned for size: {steering.plain.size.fixed} to {smallest.object.size.fixed} bytes, {plan}"
        )
        return smallest.object.content

    def _plan(self, source: Source, plain: bytes, timeout: float) -> tuple[bytes, bool]:
        """The planned object, or nothing when clang's own stands; and whether the IR alone decided that."""
        context = self.context
        ir = _read_ir(job.find_dump(source.folder, front_end=False))
        if not ir:
            self._count("bypassed.too-large")
            return b"", True
        request = context.request(source.name)
        plans = content = b""
        done: dict[str, str] = {}
        read_source = False
        if request.lock or (b" = phi " in ir and not context.for_size):  # which every loop that counts has
            if context.settings.ast:
                from ccwrap.predict.planner import Planner
                from ccwrap.predict.trees import Trees

                # Not in the server, which has neither this compile's folder nor its environment.
                trees = Trees(context.toolchain, source.job, timeout)
                plans = Planner(context.settings.dir, context.settings.models).plans(request, ir, trees)
                read_source = trees.were_read
            else:
                plans = client.ask(context.settings, context.installation, request, ir, timeout)
        if plans:
            from ccwrap.driver import planned

            content, done = planned.build(context.toolchain, source.job, ir, plans, timeout, context.can_jam, plain)
        self._count("planned_functions", len(done))
        self._count("abstained_functions", ir.count(b"\ndefine ") - len(done))
        self.planned += [(source.name, name) for name in done]
        self.notes += [f"planned {name}: {plan}" for name, plan in done.items()]
        return content, not read_source
