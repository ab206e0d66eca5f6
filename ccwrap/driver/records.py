"""What became of the last few compiles of each source. They are kept in the cache, for `ccwrap report`.

The key is the source's real path. An entry holds its last four planned commands, with their accounts.
"""

from __future__ import annotations

import os

from ccwrap.core import config, files
from ccwrap.core.config import Settings
from ccwrap.core.store import Store
from ccwrap.driver.command import Command

_KEPT = 4  # commands for one source, which a build may compile with several sets of flags
_VERSION = "1"  # of `report.journal.Entry` and of the accounts in it


def _key(path: str) -> str:
    return files.digest("records", _VERSION, os.path.realpath(path))


def _subjects(command: Command) -> list[str]:
    """A link under -flto goes by its output."""
    return list(command.sources) or [command.output]


def name_of(command: Command) -> str:
    """Tells a source's commands apart, wherever they write."""
    return files.digest(os.getcwd(), *command.flags)


def stamp_of(command: Command) -> str:
    """Changes with the sources and the project's own files for ccwrap, but not with a header."""
    names = config.FILE_NAME, config.LOCK_NAME, config.PROFILE_NAME
    return files.digest(
        *map(files.digest_of, [*_subjects(command), *(config.find_upward(n, command.source) for n in names)])
    )


def read(store: Store, path: str) -> list[list[str]]:
    """The latest first. Each is its command's name, its stamp, a hash of its accounts, and its line of the journal."""
    return [line.split(" ", 3) for line in (store.get(_key(path)) or b"").decode().splitlines()]


def keep(settings: Settings, command: Command, line: str, accounts: str, is_hit: bool) -> None:
    """A hit that changes nothing leaves the earlier line, which knows what the compile cost."""
    store, marks = Store(settings.dir, settings.maxsize), [name_of(command), stamp_of(command), files.digest(accounts)]
    for path in _subjects(command):
        earlier = read(store, path)
        same = [each for each in earlier if is_hit and each[:3] == marks]
        kept = [*(same or [[*marks, line]]), *(each for each in earlier if each[0] != marks[0])][:_KEPT]
        if kept != earlier:
            store.put(_key(path), "\n".join(map(" ".join, kept)).encode())
