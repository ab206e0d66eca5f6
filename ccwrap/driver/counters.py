"""Counters, as an append-only file of `name amount` lines that is summed when it is read."""

from __future__ import annotations

import fcntl
import os

_FOLD_AT = 1 << 20  # bytes


def _sum(data: bytes) -> dict[str, int]:
    totals: dict[str, int] = {}
    for line in data.decode("ascii", "replace").split("\n"):
        words = line.split()
        if len(words) == 3 and words[1].isdigit() and words[2] == ";":  # or else it is torn or damaged
            totals[words[0]] = totals.get(words[0], 0) + int(words[1])
    return totals


def _lines(amounts: dict[str, int]) -> bytes:
    return "".join(f"\n{name} {amount} ;" for name, amount in amounts.items() if amount).encode()


def add(cache_dir: str, amounts: dict[str, int]) -> None:
    if not cache_dir:
        return
    try:
        os.makedirs(cache_dir, exist_ok=True)
        with open(os.path.join(cache_dir, "counters"), "ab+", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # every bypass comes here, and filelock is slow to import
            file.write(_lines(amounts))
            if file.tell() > _FOLD_AT:
                file.seek(0)
                totals = _sum(file.read())
                file.truncate(0)
                file.write(_lines(totals))
    except OSError:
        pass


def totals(cache_dir: str) -> dict[str, int]:
    path = os.path.join(cache_dir, "counters")
    if not cache_dir or not os.path.exists(path):
        return {}
    with open(path, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        return _sum(file.read())


def zero(cache_dir: str) -> None:
    if totals(cache_dir):
        os.truncate(os.path.join(cache_dir, "counters"), 0)
