"""Build as plain clang would, and keep what `ccwrap tune` needs to redo one compile or one link.

Files are kept under the hash of their content, so an object is recognised wherever the build copies
or archives it, and can be linked again after the build has deleted it.
"""

from __future__ import annotations

import json
import os
import time
from typing import NoReturn

from ccwrap.core import channel, config, files, job
from ccwrap.core.capture import Capture
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import clang, linking
from ccwrap.driver.bypass import obstacle
from ccwrap.driver.command import Command
from ccwrap.driver.sources import ListedSource
from ccwrap.program.tools import Tools

PROTECTED = "protected"  # a file among the records, which names the user's own tree
_TIMEOUT = 3600
_SYSTEM = ("/usr/lib", "/usr/bin/../lib", "/lib/", "/lib64/")
_STRIPPING = ("-s", "--strip-all", "-x", "--discard-all")  # the sampler needs the symbols


def _keep(folder: str, content: bytes) -> str:
    digest = files.digest(content)
    if not os.path.exists(path := os.path.join(folder, digest)):
        files.publish(path, content)
    return digest


def _write(folder: str, kind: str, record: dict[str, object]) -> None:
    files.publish(os.path.join(folder, f"{os.urandom(8).hex()}.{kind}"), json.dumps(record).encode())


def _library(name: str, folders: list[str], static: bool) -> str:
    """The file that the linker takes for -lNAME."""
    names = [name[1:]] if name.startswith(":") else [*([] if static else [f"lib{name}.so"]), f"lib{name}.a"]
    paths = (os.path.join(folder, each) for folder in folders for each in names)
    return next(filter(os.path.isfile, paths), "")


def _is_object_or_archive(content: bytes) -> bool:
    is_relocatable = content.startswith(b"\x7fELF") and content[16:18] == b"\1\0"
    return is_relocatable or content.startswith((b"!<arch>", b"BC\xc0\xde", b"\0asm"))


def _inputs(folder: str, argv: list[str]) -> dict[int, str]:
    """By position in a link's command, where each of the project's own objects and archives is kept."""
    folders = [word[2:] or after for word, after in zip(argv, argv[1:], strict=False) if word.startswith("-L")]
    static = "-static" in argv
    kept = {}
    for index, word in enumerate(argv):
        static = {"-Bstatic": True, "-Bdynamic": False}.get(word, static)
        path = _library(word[2:], folders, static) if word.startswith("-l") else word
        if not index or argv[index - 1] == "-o" or path.startswith(_SYSTEM) or not os.path.isfile(path):
            continue
        content = files.read(path)
        if content.startswith(b"!<thin>"):  # it names its members by their paths from where it lies
            kept[index] = os.path.abspath(path)
        elif _is_object_or_archive(content):
            kept[index] = os.path.join(folder, _keep(folder, content))
    return kept


def link(folder: str, argv: list[str], lto: tuple[Toolchain, Command] | None) -> clang.Run:
    """Under LTO each of its modules is recorded as a compile, whose object stands in for what the linker makes."""
    argv = [word for word in argv if word not in _STRIPPING]
    inputs, plugin = _inputs(folder, argv), Plugin(lto[0]).path() if lto else ""
    run, modules = linking.captured(argv, plugin) if lto else (clang.Run(argv, {}), [])
    if not run.status and os.path.isfile(output := argv[argv.index("-o") + 1]):
        record = {"cwd": os.getcwd(), "argv": argv, "inputs": inputs, "product": _keep(folder, files.read(output))}
        objects = []
        for source, capture in modules if lto else ():
            assert lto
            step = linking.job_for(*lto)
            (keys,), content = Tools(lto[0], step, _TIMEOUT).compile(capture.bitcode, [channel.KEYS], resumes=True)
            listed = [*step.options, "-o", step.output, *step.input[:2], source]
            objects.append(_module(folder, lto[0], listed, lto[1].for_size, capture, keys, content, is_linked=True))
        _write(folder, "link", record | {"modules": objects, "plugin": plugin})
    return run


def _from_anywhere(word: str) -> str:
    """A profile is the one file that the back end opens, and a trial runs in another folder."""
    path = word.removeprefix(job.PROFILE_OPTION)
    return word if path == word else job.PROFILE_OPTION + os.path.abspath(path)


def _module(
    folder: str,
    toolchain: Toolchain,
    argv: list[str],
    for_size: bool,
    capture: Capture,
    keys: bytes,
    content: bytes,
    is_linked: bool = False,
) -> str:
    """Returns the name of its object."""
    source = argv[-1]
    record = {
        "source": source and os.path.realpath(source),
        "folder": os.getcwd(),
        "clang": os.path.abspath(toolchain.clang),
        "argv": list(map(_from_anywhere, argv)),
        "for_size": for_size,
        "is_linked": is_linked,
        "keys": "" if for_size else keys.decode(),
        "lock": config.find_upward(config.LOCK_NAME, source),
        "ir": _keep(folder, capture.inlined),
        "bitcode": _keep(folder, capture.bitcode),
        "front": _keep(folder, capture.front),
        "object": _keep(folder, content),
    }
    _write(folder, "compile", record)
    return str(record["object"])


def _compile(folder: str, toolchain: Toolchain, argv: list[str], for_size: bool) -> clang.Run:
    step, captures = job.Job(argv), []

    def converse(line: channel.Line) -> None:
        line.event()
        front = line.ask(channel.TEXT)
        line.tell(channel.GO)
        line.event()
        captures.append((Capture(front, line.ask(channel.TEXT), line.ask(channel.BITCODE)), line.ask(channel.KEYS)))
        line.tell(channel.GO)

    run = ListedSource(step, step.output, folder).compile(step.output, Plugin(toolchain).path(), converse)
    if not run.status:
        _module(folder, toolchain, argv, for_size, *captures[0], files.read(step.output))
    return run


def protect(folder: str, command: Command) -> None:
    if (command.sources or "-o" in command.arguments) and os.path.exists(marker := os.path.join(folder, PROTECTED)):
        path, tree = os.path.realpath(command.output), os.fsdecode(files.read(marker))
        if path.startswith(tree + "/") and not path.startswith(os.path.dirname(folder) + "/"):
            raise UserError(f"the build runs in a copy, but this would write {path}; use paths relative to ccwrap.toml")


def _ends_in_link(steps: list[list[str]]) -> bool:
    return bool(steps) and "-o" in steps[-1] and not steps[-1][1].startswith("-cc1")


def run(folder: str, settings: Settings, toolchain: Toolchain, command: Command) -> None:
    """Run the command's steps one by one, and exit. Returns if there is nothing in it to record."""
    protect(folder, command)
    bypass = obstacle(command, settings, toolchain)
    if bypass and (command.sources or bypass.reason == "linker") and bypass.reason not in ("no-object", "lto"):
        _write(folder, "bypass", {"source": os.path.realpath(command.source), "reason": str(bypass)})
    for source in command.sources if command.lto else ():
        _write(folder, "bitcode", {"source": os.path.realpath(source)})
    if bypass and not command.links:
        return
    steps = linking.steps([toolchain.clang, *command.arguments])
    links = command.links and _ends_in_link(steps)
    if not (links or (steps and not bypass)):
        return
    clang.leave(_run_steps(folder, toolchain, command, steps, links, not bypass))


def _run_steps(
    folder: str, toolchain: Toolchain, command: Command, steps: list[list[str]], links: bool, keeps_ir: bool
) -> int:
    status = 0
    for argv in steps:
        if links and argv is steps[-1]:
            done = link(folder, argv, (toolchain, command) if command.lto and keeps_ir else None)
        elif argv[1] == "-cc1" and keeps_ir and not command.lto:
            done = _compile(folder, toolchain, argv, command.for_size)
        else:
            done = clang.Run(argv, {})
        done.show()
        if status := done.status:
            break
    for argv in steps[:-1] if links else ():
        if "-o" in argv and os.path.isfile(temporary := argv[argv.index("-o") + 1]):
            os.unlink(temporary)
    return status


def note(folder: str, command: Command, seconds: float, plans: dict[str, str]) -> None:
    """For `compare`, of a command that succeeded. An LTO link is too slow to redo, so only its product is kept."""
    _write(folder, "command", {"sources": list(command.sources), "seconds": seconds, "plans": plans})
    if command.lto and command.links and os.path.isfile(command.output):
        record = {"cwd": os.getcwd(), "argv": ["-o", command.output], "inputs": {}, "modules": [], "plugin": ""}
        _write(folder, "link", record | {"product": _keep(folder, files.read(command.output))})


def observe(folder: str, toolchain: Toolchain, command: Command) -> NoReturn:
    """For `compare`: run a command that gets no plan, time it, and record its link."""
    steps = linking.steps([toolchain.clang, *command.arguments]) if command.links and not command.lto else []
    start = time.monotonic()
    if _ends_in_link(steps):
        status = _run_steps(folder, toolchain, command, steps, True, False)
    else:
        status = os.spawnv(os.P_WAIT, toolchain.clang, [toolchain.clang, *command.arguments])
    if not status:
        note(folder, command, time.monotonic() - start, {})
    clang.leave(status)
