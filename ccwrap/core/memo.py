"""Answers that are slow to work out, remembered for as long as what they came from stays the same."""

from __future__ import annotations

import os

from ccwrap.core import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def folder(cache_dir: str) -> str:
    """One for each user and host, since a signature holds on one machine, and an answer may name a program."""
    return os.path.join(cache_dir, f"memos-{os.geteuid()}-{os.uname().nodename.replace('/', '')}")


def store(path: str, data: bytes) -> None:
    """A failure only costs time."""
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        files.publish(path, data, 0o600)
    except OSError:
        pass


def recall(cache_dir: str, question: str, stamp: str, work_out: Callable[[], str]) -> str:
    """The last answer to this question, if it was given under the same stamp."""
    if not cache_dir:
        return work_out()
    path = os.path.join(folder(cache_dir), files.digest(question))
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, _, answer = os.fsdecode(file.read()).partition("\n")
            if checksum == files.digest(stamp, answer) and os.fstat(file.fileno()).st_uid == os.geteuid():
                return answer
    except OSError:
        pass
    answer = work_out()
    store(path, os.fsencode(f"{files.digest(stamp, answer)}\n{answer}"))
    return answer


def contents(cache_dir: str, paths: Sequence[str]) -> str:
    """A hash of these files' bytes, and of neither their folders nor their times."""
    stamp = " ".join(map(files.signature, paths))
    return recall(cache_dir, "\0".join(paths), stamp, lambda: files.digest(*map(files.digest_of, paths)))
