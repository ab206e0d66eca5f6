"""A build's functions in the order of their weight: by measured time, by a profile's counts, or by gain."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from ccwrap.core.exclusion import demangled
from ccwrap.report import causes, text
from ccwrap.report.journal import Entry
from ccwrap.report.loops import Row
from ccwrap.report.timings import Timed

_TIMES = "\N{MULTIPLICATION SIGN}"
_BLANK: Row = {"hash": "", "has_loop": False, "share": None, "time": None, "timed": None, "estimated": False}
_BLANK |= {"defined_in": None, "line": None, "loops": [], "plan": {}, "origin": "", "predicted_speedup": None}


def _rows(entry: Entry) -> Iterator[Row]:
    for source, account in entry.accounts:
        for told in json.loads(account):
            cause = causes.in_general(causes.chief(causes.against(told)))
            own = {"source_name": demangled(told["name"]), "cause": cause, "entry": entry, "source": source}
            yield _BLANK | told | own | {"file": source and entry.path(source)}


def _is_it(row: Row, timed: Timed) -> bool:
    is_there = not (timed.source and row["file"]) or row["file"].endswith(f"/{timed.source.replace('../', '')}")
    return bool(is_there and row["name"].partition(".")[0] == timed.name.partition(".")[0])


def gain_of(row: Row) -> tuple[float, str]:
    """To sort by, and in words. A measured gain stands only while the plan is the one that was measured."""
    timed, gain = row["timed"], row["predicted_speedup"]
    if "bytes" in row:
        before, after = row["bytes"]
        return (1 + (before - after) / 1e9, f"{before - after} bytes") if before != after else (0, "")
    plan = text.plan_of(row) if row["plan"] else ""
    if timed and timed.gain and timed.plan and timed.plan.removesuffix("profile").removesuffix("; ") == plan:
        found = timed.gain
        return found.speedup, f"{found.speedup:.2f}{_TIMES} measured ({found.low:.2f} to {found.high:.2f})"
    if gain:
        return gain, f"{gain:.2f}{_TIMES} {'estimated' if row['estimated'] else 'predicted'}"
    return (1, f"from the {row['origin'].replace('cache', 'model')}") if row["plan"] else (0, "")


def ranked(entries: Sequence[Entry], timed: Sequence[Timed]) -> list[Row]:
    """Those with a loop, a plan or a measured time. An inline function of C++ stands once, whichever files hold it."""
    distinct: dict[object, Row] = {}
    for row in (row for entry in entries for row in _rows(entry)):
        is_shared = row["name"].startswith("_Z") and not row["name"].startswith(("_ZL", "_ZN12_GLOBAL__N_"))
        distinct.setdefault((is_shared or row["file"], row["name"], str(row["plan"])), row)
    rows = list(distinct.values())
    for each in timed:
        if not (fitting := [row for row in rows if _is_it(row, each)]):
            cause = "the records hold nothing about it"  # as for any file without a loop
            rows += (fitting := [_BLANK | {"name": each.name, "source_name": demangled(each.name), "cause": cause}])
            fitting[0] |= {"file": "", "source": "", "entry": None, "reasons": []}
        for row in fitting:
            row |= {"time": each.share, "timed": each}
    shown = [row for row in rows if row["has_loop"] or row["plan"] or row["timed"] or (row["share"] or 0) >= 0.01]
    return sorted(shown, key=lambda row: (-(row["time"] or 0), -(row["share"] or 0), -gain_of(row)[0], row["file"]))
