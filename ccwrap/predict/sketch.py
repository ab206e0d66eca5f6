"""A file's functions as the arrays that the sequence model reads, and what its outputs mean."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ccwrap.core import files
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.program import blocks
from ccwrap.program.module import Function, Module, plain

RECIPES, FILE_RECIPES, SPEED_SEQUENCES = 8, 5, 8
OUTPUTS = ("sizes", "files", "speeds")
_CALLEE_SIZES = (4, 8, 14, 24, 48)
_FACTS = (
    *SIZE_FAMILIES, "microcontroller", "llvm 22", "-Os", "speed", "avx2", "instructions", "parameters", "local",
    "inline", "callers", "bytes", "density", "unwinding", "unwinding's share", "pinned", "timely", "fixed inlining",
    *(f"calls below {size}, {kind}" for size in _CALLEE_SIZES for kind in ("local", "global")),
)  # fmt: skip
FACTS = len(_FACTS)
SCHEMA = files.digest(*blocks.FEATURES, *blocks.EDGE_TYPES, *_FACTS)[:12]
Array = np.ndarray[Any, Any]


def subsets(count: int) -> list[tuple[int, ...]]:
    """The model predicts the best of each of these, so that its second and third choices cover for its first."""
    return [subset for size in (1, 2, 3) for subset in combinations(range(count), size)]


def ranking(predicted: Sequence[float], count: int) -> list[int]:
    """`predicted` has the change in size for each of `subsets`."""
    by_subset = dict(zip(subsets(count), predicted, strict=True))
    ranked: list[int] = []
    while rest := [number for number in range(count) if number not in ranked]:
        ranked.append(min(rest, key=lambda number: by_subset[tuple(sorted((*ranked[:2], number)))]))
    return ranked


def best_fixed(changes: Array, count: int) -> tuple[int, ...]:
    """The columns that a ranking has to beat: those whose least, summed over the rows, is least."""
    return min(combinations(range(changes.shape[1]), count), key=lambda chosen: changes[:, chosen].min(1).sum())


class Sketch(NamedTuple):
    """Its fields are the network's inputs."""

    features: Array  # by block
    owners: Array  # each block's function
    sources: Array  # by edge
    slots: Array  # the edge's end, and its type
    facts: Array  # by function
    shares: Array  # of its file's bytes
    homes: Array  # each function's file
    wholes: Array  # by file: its bytes


def _calls(module: Module, function: Function) -> list[float]:
    """How many of the module's own functions it calls, by their size and linkage."""
    counts = [0.0] * 2 * len(_CALLEE_SIZES)
    for symbol in function.symbols:
        if (callee := module.functions.get(plain(symbol))) and callee.size < _CALLEE_SIZES[-1]:
            place = 2 * sum(callee.size >= size for size in _CALLEE_SIZES) + (not callee.is_local)
            counts[place] += function.text.count(f"@{symbol}(") - (callee is function)
    return list(map(math.log1p, counts))


def sketch(module: Module, major: int, level: str, measured: Mapping[str, Sequence[int]]) -> Sketch:
    """`measured` is as `Recompiler.measured` gives it. A question about speed has no level, and only zeros there."""
    family = module.target.size_family
    shared = [family == each for each in SIZE_FAMILIES]
    shared += [module.architecture.endswith(("m", "m.main", "m.base")), major >= 22, level == "s", not level]
    callers = Counter(plain(symbol) for name in measured for symbol in module.functions[name].symbols)
    counts: list[Counter[int]] = []
    owners, edges, facts = [], [], []
    for number, (name, (size, unwinding, *limits)) in enumerate(measured.items()):
        function = module.functions[name]
        graph = blocks.graph(function)
        edges += [
            (len(counts) + start, (len(counts) + end) * len(blocks.EDGE_TYPES) + kind)
            for start, end, kind in graph.edges
        ]
        counts += graph.counts
        owners += [number] * len(graph.counts)
        own = ["avx2" in function.features, math.log1p(function.size) / 3]
        own += [math.log1p(function.header[: function.parameters_end].count(" %"))]
        context = [function.is_local, "linkonce" in function.header, math.log(callers[name])]
        context += [math.log1p(size) / 4, math.log1p(size / (function.size + 1))]
        context += [
            min(unwinding, 160) / 24,
            5 * unwinding / (size + unwinding + 1),
            *limits,
            *_calls(module, function),
        ]
        facts.append([*shared, *own, *(context if level else [0] * len(context))])
    features = np.zeros((len(counts), len(blocks.FEATURES)), np.float32)
    for row, own_counts in zip(features, counts, strict=True):
        row[list(own_counts)] = list(own_counts.values())
    sources, slots = np.array(edges, np.int64).reshape(-1, 2).T
    sizes = np.array([max(size, 1) for size, *_ in measured.values()], np.float32)
    return Sketch(
        np.log1p(features),
        np.array(owners, np.int64),
        sources.copy(),
        slots.copy(),
        np.array(facts, np.float32),
        sizes / sizes.sum(),
        np.zeros(len(sizes), np.int64),
        sizes.sum(keepdims=True),
    )


def for_speed(function: Function, major: int) -> Sketch:
    return sketch(function.module, major, "", {function.name: (0, 0, 0, 0, 0)})
