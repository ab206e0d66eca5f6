"""Make build tools, and a ccache in front of ccwrap, notice a change to the project's files of ccwrap's.

ccache takes this file for a header of each source. As it holds the word __TIME__, ccache then always asks the
preprocessor, and does not go by the headers that it saw last time, which could not name a lock file that is new.
"""

from __future__ import annotations

import os

from ccwrap.core import config, files
from ccwrap.driver.command import Command


def _governing(command: Command) -> list[str]:
    """Spelled as the source is: whole, or from the working folder."""
    names = config.FILE_NAME, config.LOCK_NAME, config.PROFILE_NAME
    found = filter(None, (config.find_upward(name, command.source) for name in names))
    return [path if os.path.isabs(command.source) else os.path.relpath(path) for path in found]


def has_dependencies(command: Command) -> bool:
    return bool(command.dependency_files and _governing(command))


def add_dependencies(command: Command) -> None:
    """After a compile that succeeded. Each also gets an empty rule, so that it may be deleted."""
    paths = _governing(command) if command.dependency_files else []
    words = [os.fsencode(path.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")) for path in paths]
    for path in filter(os.path.isfile, command.dependency_files if words else ()):
        text = files.read(path)
        end = text.replace(b"\\\n", b"  ").find(b"\n")  # of the first rule
        added = b"".join(b" \\\n  " + word for word in words)
        files.write(path, text[:end] + added + text[end:] + b"".join(word + b":\n" for word in words))


def ccache_arguments() -> list[str]:
    """The compiler's arguments in the command of the ccache that started this process, if one did."""
    parent = f"/proc/{os.getppid()}"
    try:
        if os.path.basename(os.readlink(f"{parent}/exe")) == "ccache":
            words = os.fsdecode(files.read(f"{parent}/cmdline")).split("\0")[:-1]
            return words[2:] if os.path.basename(words[0]) == "ccache" else words[1:]
    except OSError:
        pass
    return []


def is_for_ccache(command: Command) -> bool:
    """Whether ccache is preprocessing a source, in order to hash the result."""
    return bool("-E" in command.arguments and command.source and "CCACHE_DISABLE" in os.environ and ccache_arguments())


def marks(command: Command, identity: str) -> bytes:
    """Line markers, for the end of that result. The dependency file is a part of what ccache stores."""
    return os.fsencode(f'# 1 "<ccwrap {files.digest(identity, *_governing(command))}>"\n# 1 "{__file__}"\n')
