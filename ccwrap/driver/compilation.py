"""The way of one command: each source's one compile, with the cache and the plans; then any link."""

from __future__ import annotations

import os
import time

from ccwrap.core import channel, files
from ccwrap.core.errors import Fallback
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.conversation import Conversation
from ccwrap.driver.objects import ObjectCache
from ccwrap.driver.sources import ListedSource, Listing, OnlySource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.size.shrinking import Smallest

Source = OnlySource | ListedSource


def _is_only_a_count(printed: bytes) -> bool:
    """As in "2 warnings generated.", which comes last even when all were the front end's."""
    return not printed or (printed.count(b"\n") == 1 and printed.endswith(b" generated.\n"))


def _large_frames(printed: bytes) -> set[bytes]:
    return {line.partition(b"stack frame size")[2] for line in printed.splitlines()} - {b""}


class _Compile:
    """One source's run with the plugin."""

    def __init__(self, context: Context, source: Source, cache: ObjectCache, option: str) -> None:
        self.source, self.cache = source, cache
        self.talk = Conversation(context, source.name)
        self.key: str | None = None
        self.cached: bytes | None = None
        self.front = b""  # for size
        self.may_warn = False
        self.uncached = "option" if option else ""  # why it has no key
        self.may_hit = not option and cache.may_hit
        # On a hit clang writes an empty object, which must never stand in the place of the real one.
        self.output = os.path.join(source.folder, "object") if self.may_hit else source.output
        self.run = source.compile(self.output, context.plugin.path(), self._converse)

    def _converse(self, line: channel.Line) -> float | None:
        (digest, may_warn, *uncached), _ = line.event()
        self.may_warn, self.uncached = may_warn == "1", self.uncached or "".join(uncached)
        self.key = None if self.uncached else self.cache.key(digest, self.source.job)
        self.cached = self.cache.get(self.key) if self.key and self.may_hit else None
        if self.cached:
            line.tell(channel.SKIP)
            return None
        self.front = line.ask(channel.TEXT) if self.talk.may_compile_again(self.source.job) else b""
        line.tell(channel.GO)
        return self.talk.after_inlining(line, line.event()[0], self.source.job)


class Compilation:
    """`run` may raise. If `result` is then set, clang's own outputs are in place and it stands."""

    def __init__(self, context: Context, command: Command, scratch: files.Scratch, observed: str) -> None:
        """`observed` is the folder in which `compare` wants a link recorded, if any."""
        self.context, self._observed = context, observed
        self.command = command
        self.scratch = scratch
        self.result: clang.Run | None = None
        self.unfinished: list[str] = []  # outputs that are clang's own, and not yet planned
        self.counts: dict[str, int] = {}
        self.notes: list[str] = []  # for the log file
        # In words, by source and function. That is * where a file is planned whole, and a link names no source.
        self.planned: dict[tuple[str, str], str] = {}
        self.accounts: list[tuple[str, str]] = []  # each module's source and `driver.account`
        self.own_seconds = 0.0  # that clang's own work took

    def run(self) -> None:
        compiler = self.context.toolchain.clang
        if self.command.lto:
            result = self._link()
        elif self.command.links or len(self.command.sources) > 1:
            result = self._several_steps(Listing(compiler, self.command))
        else:
            result = self._object(OnlySource(compiler, self.command, self.scratch.path))
            if self.result:
                return
        self.result = clang.Run([compiler, *self.command.arguments], {}) if result.status else result
        if result.status and not self.result.status:  # the failure was of our making
            self.unfinished = [self.command.output]
            said = result.stderr.decode(errors="replace").strip().partition("\n")[0][:300]
            raise Fallback("plugin", f"with it, clang ended with status {result.status}: {said}")

    def _link(self) -> clang.Run:
        from ccwrap.driver import linking

        start = time.monotonic()
        run, talks = linking.link(self.context, self.command)
        if not run.status and any(talk.finishing is not None for talk in talks):
            run = self._link_for_size(run, talks)
        for talk in () if run.status else talks:
            self._note("", talk.planned, talk)
        self._count("misses", not run.status)
        self._count("uncached.link", not run.status)
        self.own_seconds = max(time.monotonic() - start - sum(talk.seconds for talk in talks), 0)
        return run

    def _link_for_size(self, run: clang.Run, talks: list[Conversation]) -> clang.Run:
        """Links again without us, unless the modules together have become smaller."""
        from ccwrap.driver import finishing

        if finishing.settle_link(talks):
            return run
        return clang.Run([self.context.toolchain.clang, *self.command.arguments], {})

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
            whole.extend(self._last_step([moved.get(word, word) for word in listing.link]))
        return whole

    def _last_step(self, argv: list[str]) -> clang.Run:
        if not self._observed:
            return clang.Run(argv, {})
        from ccwrap.driver import recording

        return recording.link(self._observed, argv, None)

    def _count(self, name: str, amount: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + amount

    def _note(self, source: str, done: dict[str, str], talk: Conversation) -> None:
        self.accounts.append((source, talk.account))
        self._count("profiled_functions", len(talk.guided))
        self._count("planned_functions", len(done))
        self._count("abstained_functions", talk.functions - len(done))
        self.planned |= {(source, name): plan for name, plan in done.items()}
        self.planned |= {
            (source, name): f"{done[name]}; profile" if name in done else "profile" for name in talk.guided
        }
        self.notes += [f"planned {name}: {plan}" for name, plan in done.items()]

    def _left_to_clang(self, reason: str, run: clang.Run) -> clang.Run:
        self.unfinished = []
        self._count(f"bypassed.{reason}")
        self.notes.append(f"bypass {reason}")
        return run

    def _object(self, source: Source) -> clang.Run:
        """Make one source's object. Returns the run whose messages and status stand for it."""
        cache, start = ObjectCache(self.context, source.name, self.command.flags), time.monotonic()
        made = _Compile(self.context, source, cache, self.command.uncached)
        run: clang.Run = made.run
        frames = _large_frames(made.run.late)
        if run.status:
            if frames:
                return self._left_to_clang("frame-size", source.plain())
            # An error in the source, which a second run would only repeat.
            if (
                isinstance(source, OnlySource)
                and run.status == 1
                and not made.run.lines
                and b" generated.\n" in run.stderr
            ):
                if os.path.isfile(source.output):
                    os.unlink(source.output)
                self.result = run
            return run
        if not made.run.lines:
            if self.command.uncached:  # which has turned out to make no object
                self._count("bypassed.no-object")
                return run
            raise Fallback("plugin", "clang did not run it")
        if made.cached:
            files.publish(source.output, made.cached)
            self._count("hits")
            if made.key and (told := cache.get(files.digest("account", made.key))):
                self.accounts.append((source.name, told.decode()))
            return run
        talk, content = made.talk, files.read(made.output)
        self.own_seconds += time.monotonic() - start - talk.seconds
        self.unfinished = [source.output]
        is_silent = _is_only_a_count(made.run.late)
        is_heard = made.may_warn or not is_silent or any("optimization-record" in flag for flag in self.command.flags)
        # What the code generator says of copies is not what it says of clang's own code.
        if (talk.planned or talk.guided or talk.finishing is not None) and is_heard and (run := source.plain()).status:
            return run
        if frames != _large_frames(run.stderr):
            return self._left_to_clang("frame-size", run)
        if self.command.has_side_files and (run is not made.run or talk.later):
            return self._left_to_clang("side-files", run)  # those are of the last compile, so its object stands
        final = self._finished(source, made, content, run is not made.run)
        if final is not content or made.output != source.output or run is not made.run:
            files.publish(source.output, final)
        self.unfinished = []
        self._count("misses")
        if reason := made.uncached or ("warned" if not is_silent else "ast" if talk.read_source else ""):
            self._count(f"uncached.{reason}")
            self.notes.append(f"uncached {reason}")
        elif made.key:
            cache.put(made.key, final)
            cache.store.put(files.digest("account", made.key), talk.account.encode())
        return run

    def _recompiled(self, source: Source, talk: Conversation, smallest: Smallest) -> bytes:
        import json

        from ccwrap.driver import sizing

        recompiler, is_plain = smallest.recompiler, smallest.object is smallest.recompiler.plain
        self._count("abstained_functions" if is_plain else "planned_functions", len(recompiler.units))
        talk.account = json.dumps(sizing.account(smallest))
        self.accounts.append((source.name, talk.account))
        if not is_plain:
            sizes = f"{recompiler.plain.size.fixed} to {smallest.object.size.fixed} bytes"
            self.planned[source.name, "*"] = str(smallest.plan)
            self.notes.append(f"planned for size: {sizes}, {smallest.plan}")
        return smallest.object.content

    def _smaller(self, source: Source, made: _Compile, content: bytes, has_plain: bool) -> bytes:
        """The object that the trials for size have led to, or else clang's own."""
        from ccwrap.driver import finishing

        talk = made.talk
        assert talk.finishing is not None
        told, own = finishing.settle(talk, content), talk.finishing.bench.own.content
        if talk.inlined:
            from ccwrap.driver import sizing
            from ccwrap.program.tools import Tools

            tools, best = Tools(self.context.toolchain, source.job, talk.timeout), content if told else own
            if smallest := sizing.further(self.context, source.name, tools, made.front, talk.inlined, own, best):
                return self._recompiled(source, talk, smallest)
        self._count("planned_functions" if told else "abstained_functions", talk.functions)
        self.accounts.append((source.name, talk.account))
        if told:
            self.planned[source.name, "*"] = told
            self.notes.append(f"planned for size: {told}")
        elif content != own:
            if not has_plain and source.plain().status:
                raise Fallback("codegen", "clang failed without the plugin")
            return files.read(source.output)
        return content

    def _finished(self, source: Source, made: _Compile, content: bytes, has_plain: bool) -> bytes:
        """The object, after any steps that need clang's own: trials for size, and for a software pipeline."""
        talk = made.talk
        if talk.finishing is not None:
            return self._smaller(source, made, content, has_plain)
        if talk.is_too_large:
            self._count("bypassed.too-large")
            return content
        if not talk.text:
            self._note(source.name, talk.planned, talk)
            return content
        from ccwrap.program.tools import Tools

        tools = Tools(self.context.toolchain, source.job, talk.timeout)
        if talk.request.for_size:
            from ccwrap.driver import sizing

            if smallest := sizing.shrink(self.context, source.name, tools, made.front, talk.text, content):
                return self._recompiled(source, talk, smallest)
            if talk.request.lock:
                talk.decide(talk.text, None, None)
        from ccwrap.driver import trials

        built, done = b"", dict[str, str]()
        if talk.later:
            built, done, talk.account = trials.build(tools, talk.text, talk.bitcode, talk.later, content, talk.account)
        self._note(source.name, done, talk)
        return built or content
