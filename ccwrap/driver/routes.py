"""Tell the native launcher where the commands that get no plan go. toolchain/launcher/launcher.c reads this.

A route holds the compiler to run, the table of options, and the files that those depend on. The launcher follows only
one that the user owns and others cannot write.
"""

from __future__ import annotations

import os
import sys

from ccwrap.core import config, files, memo, toolchain
from ccwrap.core.config import Settings
from ccwrap.driver import command, options
from ccwrap.driver.invocation import Invocation, may_be_launched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_KEY_LENGTH = 16


def _listed(words: Iterable[str]) -> str:
    return f" {' '.join(sorted(words))} "


def leave(place: str, invocation: Invocation, settings: Settings, argv: list[str], always: str = "") -> None:
    """`place` is the launcher's key and then the file, and `argv` this command as it runs without ccwrap.

    With `always`, every command is passed on for that reason, which is not counted if it is "off".
    """
    arguments = invocation.arguments
    if settings.logfile or (arguments and may_be_launched(arguments[0])):
        return
    program = [*argv[: len(argv) - len(arguments)], ""][:2]
    counters = "" if always == "off" or not settings.dir else os.path.join(settings.dir, "counters")
    lists = command.SOURCE_SUFFIXES, command.LINKER_SUFFIXES, command.LANGUAGES, command.PLANNED_LEVELS, command.PROBES
    table = "".join(f"\n{spelling} {role}" for spelling, role in options.SPELLINGS.items())
    fields = [place[:_KEY_LENGTH], str(invocation.launchers), always, counters, *map(_listed, lists), table, *program]
    watched = [folder or "." for folder in os.environ.get("PATH", os.defpath).split(":")]
    watched += [config.own_file(), options.__file__, command.__file__, *program]
    watched += [toolchain.which(name) or "" for name in ("clang", "clang++", *invocation.launched)]
    fields += [word for path in dict.fromkeys(watched) if path for word in (path, files.signature(path))]
    data = os.fsencode("".join(f"{field}\0" for field in fields))
    checksum = sum(number * byte for number, byte in enumerate(data, 1))
    memo.store(place[_KEY_LENGTH:], data + checksum.to_bytes(8, sys.byteorder))
