"""Under LTO the compile steps are clang's own, and plans are made in lld, after it has inlined across files."""

from __future__ import annotations

import os
import re

from ccwrap.core import channel, job
from ccwrap.core.capture import Capture
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import clang
from ccwrap.driver.command import Command
from ccwrap.driver.context import Context
from ccwrap.driver.conversation import Conversation
from ccwrap.driver.session import Session
from ccwrap.program.module import MERGED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ccwrap.driver.session import Talk

    Profiles = Callable[[str], bytes]  # a source's order, as `Context.profile` gives it


def linker_options(plugin: str, identity: str) -> list[str]:
    """lld hashes its -mllvm options into the keys of a ThinLTO cache. This one has no other effect."""
    return [f"--load-pass-plugin={plugin}", "-mllvm", f"-filter-print-funcs=ccwrap-{identity}"]


def loads_plugin(toolchain: Toolchain, linker: str) -> bool:
    """Whether it is an lld of clang's own version. That for WebAssembly loads none."""
    if os.path.basename(linker).startswith("wasm-ld"):
        return False
    said = clang.Run([linker, "--version"], {}).stdout if os.access(linker, os.X_OK) else b""
    return bool(re.search(rb"\bLLD %d\." % toolchain.major, said))


def steps(argv: list[str]) -> list[list[str]]:
    """The commands that the driver would run, or none if it refuses."""
    listing = clang.Run([*argv, "-###"], {})
    return [
        job.split(os.fsdecode(line))
        for line in job.records(listing.stderr)
        if line.startswith(b' "') and not listing.status
    ]


def linker_of(toolchain: Toolchain, command: Command) -> str:
    listed = steps([toolchain.clang, *command.arguments])
    return listed[-1][0] if listed and listed[-1][1:2] != ["-cc1"] else ""


def source_of(name: str, module: str) -> str:
    """The path of a module's source, or nothing: full LTO merges all, and a relative name may be from elsewhere."""
    folders = os.path.dirname(module.partition("(")[0]), "."
    paths = (os.path.join(folder, name) for folder in folders if name != MERGED)
    return next(map(os.path.normpath, filter(os.path.isfile, paths)), "")


def _with_plugin(argv: list[str], options: list[str], talk: Talk) -> Session:
    """`argv` is the driver's command, or the linker's."""
    is_driver = "lld" not in os.path.basename(argv[0])
    added = (
        [*(word for each in options for word in ("-Xlinker", each)), "-fno-crash-diagnostics"] if is_driver else options
    )
    return Session([*argv, *added], {}, talk, is_link=True)


def link(context: Context, command: Command) -> tuple[clang.Run, list[Conversation]]:
    talks = []

    def converse(line: channel.Line) -> float | None:
        facts, (name, module) = line.event()
        talks.append(talk := Conversation(context, source_of(name, module), True, name == MERGED))
        return talk.after_inlining(line, facts)

    options = linker_options(context.plugin.path(), context.identity(command.source))
    options += ["--thinlto-jobs=1"] * context.for_size  # a step sets options of the whole process
    return _with_plugin([context.toolchain.clang, *command.arguments], options, converse), talks


def captured(
    argv: list[str], plugin: str, profile: Profiles = lambda _: b""
) -> tuple[clang.Run, list[tuple[str, Capture]]]:
    """A link with no plan, and each module's source and IR after inlining. No ThinLTO cache may hide one."""
    modules = []

    def converse(line: channel.Line) -> None:
        _, (name, module) = line.event()
        if order := profile(source := source_of(name, module)):
            line.ask(order)
        modules.append((source, Capture(b"", line.ask(channel.TEXT), line.ask(channel.BITCODE))))
        line.tell(channel.GO)

    run = _with_plugin(argv, linker_options(plugin, os.urandom(8).hex()), converse)
    return run, sorted(modules)


def job_for(toolchain: Toolchain, command: Command) -> job.Job:
    """A compile with the link's flags, by which a module of it can be resumed outside the linker."""
    flags = ["-O2", *command.flags, "-fno-lto", "-Qunused-arguments", "-c", "-xc", os.devnull, "-o", "link.o"]
    return job.Job(steps([toolchain.clang, *flags])[0])
