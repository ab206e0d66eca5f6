"""ccwrap.profile: how often a workload took each jump. It holds numbers and names only, so it cannot run anything."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ccwrap.core import files
from ccwrap.core.errors import UserError

VERSION = 1
_NOTE = "Counts for ccwrap, written by `ccwrap tune`. Commit this file."
_KEY = re.compile(r"[0-9a-f]{12}")
_LEAST_KEPT = 1e-5  # of all counts, for a function to have its own kept
_KEYS_A_LINE = 8
# A call with this share of all counts pays for LLVM's own limit on a hot callee, and a rarer one for its part of that.
_HOT_SHARE, _MOST_COST = 1e-3, 3000
_MOST_GROWTH = 4000  # instructions that inlining adds to one function


@dataclass(frozen=True)
class Counted:
    """One function. toolchain/plugin/Profile/Counts.h says what `counts` are."""

    name: str
    counts: list[Any]

    @cached_property
    def total(self) -> int:
        return int(self.counts[0] + sum(n for site in self.counts[1:] for n in site if isinstance(n, int)))


@dataclass(frozen=True)
class Profile:
    compiler: str  # its version
    workload: str  # a hash of the code and the run that were counted
    functions: Mapping[str, Counted]  # by key
    idle: Collection[str]  # the keys of those that ran too seldom, or never
    unguided: Collection[str] = frozenset()  # and of those that are built as they are without a profile

    @classmethod
    def of(cls, compiler: str, workload: str, every: Mapping[str, Counted]) -> Profile:
        least = _LEAST_KEPT * sum(each.total for each in every.values())
        kept = {key: each for key, each in every.items() if each.total > least}
        return cls(compiler, workload, kept, every.keys() - kept.keys())

    @property
    def total(self) -> int:
        return sum(each.total for each in self.functions.values())

    def unfit_for(self, compiler: str) -> str:
        """Another major version inlines otherwise, so that the same place in a function may be another jump."""
        is_same = compiler.partition(".")[0] == self.compiler.partition(".")[0]
        return "" if is_same else f"it was counted with clang {self.compiler}, and this is {compiler}"

    def share_of(self, keys: Collection[str]) -> float:
        """Of its counts, those that are of these functions."""
        return sum(each.total for key, each in self.functions.items() if key in keys) / max(1, self.total)

    def missing_from(self, keys: Collection[str]) -> list[Counted]:
        """Its functions that have changed or are gone, the hottest first."""
        return sorted((each for key, each in self.functions.items() if key not in keys), key=lambda each: -each.total)

    def order(self, is_excluded: Callable[[str], bool] = lambda _: False) -> bytes:
        """For the plugin; see toolchain/plugin/Profile/Guidance.h."""
        functions = {key: each.counts for key, each in self.functions.items() if not is_excluded(each.name)}
        order = {"order": "profile", "functions": functions, "idle": " ".join(sorted(self.idle)), "total": self.total}
        order["unguided"] = " ".join(sorted(self.unguided))
        price = max(1, round(self.total * _HOT_SHARE / _MOST_COST))
        return json.dumps(order | {"price": price, "most": _MOST_COST, "growth": _MOST_GROWTH}).encode()

    def text(self) -> str:
        """JSON, with a line for each function."""
        head = {"note": _NOTE, "version": VERSION, "compiler": self.compiler, "workload": self.workload}
        rows = sorted([each.name, key, each.counts] for key, each in self.functions.items())
        lists: dict[str, list[Any]] = {"functions": rows, "idle": _lines(self.idle), "unguided": _lines(self.unguided)}
        parts = [f'"{name}": {json.dumps(value)}' for name, value in head.items()]
        for name, items in lists.items():
            parts.append(
                f'"{name}": [\n' + ",\n".join(json.dumps(each, separators=(",", ":")) for each in items) + "\n]"
            )
        return "{\n" + ",\n".join(parts) + "\n}\n"


def _lines(keys: Collection[str]) -> list[str]:
    ordered = sorted(keys)
    return [" ".join(ordered[n : n + _KEYS_A_LINE]) for n in range(0, len(ordered), _KEYS_A_LINE)]


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 1 << 48


def _is_site(site: object) -> bool:
    is_call = isinstance(site, list) and len(site) == 3 and isinstance(site[0], str)
    return isinstance(site, list) and all(map(_is_count, site[is_call:]))


def _function(row: object) -> tuple[str, Counted]:
    match row:
        case [str(name), str(key), [entries, *sites]] if _is_count(entries) and all(map(_is_site, sites)):
            if _KEY.fullmatch(key):
                return key, Counted(name, [entries, *sites])
    raise ValueError(f"{json.dumps(row)[:60]} is no function with its counts")


def read(path: str) -> Profile:
    try:
        text = files.user_text(files.read(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if conflict := re.search(r"^<<<<<<<", text, re.M):
        line = text.count("\n", 0, conflict.start()) + 1
        raise UserError(f"{path}:{line}: a merge conflict; take the whole file from one side")
    try:
        match json.loads(text):
            case {"version": int(version)} if version != VERSION:
                raise UserError(f"{path}: this ccwrap reads version {VERSION}, not {version}; upgrade ccwrap")
            case {
                "version": int(),
                "compiler": str(clang),
                "workload": str(run),
                "functions": [*rows],
                "idle": [*idle],
                **rest,
            }:
                keys = (frozenset(_KEY.findall(str(lines))) for lines in (idle, rest.get("unguided")))
                return Profile(clang, run, dict(map(_function, rows)), *keys)
        raise ValueError("it lacks one of version, compiler, workload, functions and idle")
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is no profile of ccwrap's: {error}; delete it, and run `ccwrap tune` again") from None
