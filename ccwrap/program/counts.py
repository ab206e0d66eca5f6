"""What a profile says of a function: ccwrap's own, or one that the user gave to clang."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from ccwrap.program.module import Function, size_of

_OURS = re.compile(r'"ccwrap\.entries"="(\d+)".*"ccwrap\.total"="(\d+)"')
_ATTACHED = re.compile(r"!(?:ccwrap\.)?prof !(\d+)")
_INSTRUCTIONS_A_COUNT = 6  # a profile's total is of jumps


@dataclass(frozen=True)
class Counts:
    """The lists are by loop. A loop that never ran has 0 in each."""

    share: float  # of the whole run's instructions, roughly
    work: list[int]  # the instructions that ran in its own blocks
    starts: list[int]
    trips: list[float]  # on average, for each start


def _entries_and_total(function: Function) -> tuple[int, int] | None:
    if ours := _OURS.search(function.attributes):
        return int(ours[1]), int(ours[2])
    attached, nodes = _ATTACHED.search(function.header), function.module.count_nodes
    return (
        (nodes[attached[1]][0], nodes["total"][0]) if attached and attached[1] in nodes and "total" in nodes else None
    )


def of(function: Function) -> Counts | None:
    """The counts to plan it by."""
    return None if '"ccwrap.unguided"' in function.attributes else recorded(function)


@lru_cache(1)
def recorded(function: Function) -> Counts | None:
    """None where no profile knows it. A jump's weights are its counts, or more than that where it was inlined."""
    if not (known := _entries_and_total(function)):
        return None
    (entries, total), flow, nodes = known, function.flow, function.module.count_nodes
    weights = {}
    for block, text in enumerate(flow.blocks if entries else ()):
        attached = _ATTACHED.findall(text.removesuffix("\n}").rpartition("\n")[2])
        if len(own := nodes.get(attached[-1], []) if attached else []) == len(flow.successors[block]):
            weights[block] = own
    work, starts, trips = [], [], []
    for loop in flow.loops:
        blocks = [block for block in loop.blocks if flow.loop_of[block] is loop]
        rounds = max(sum(weights.get(block, ())) for block in blocks)
        ways = (
            way
            for block in flow.exits(loop)
            for way in zip(flow.successors[block], weights.get(block, ()), strict=False)
        )
        work.append(rounds * sum(size_of(flow.blocks[block]) for block in blocks))
        starts.append(max(1, sum(count for to, count in ways if to not in loop.blocks)) if rounds else 0)
        trips.append(rounds / max(1, starts[-1]))
    # A cycle with two entries is no loop, and shows only in its jumps' counts.
    outside = (
        max(entries, sum(weights.get(b, ()))) * size_of(flow.blocks[b]) for b in flow.order if b not in flow.loop_of
    )
    return Counts((sum(work) + sum(outside)) / (_INSTRUCTIONS_A_COUNT * max(1, total)), work, starts, trips)
