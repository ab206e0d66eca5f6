"""Examples as tensors: the network's inputs, and tables of what was measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ccwrap.core.plan import Jam
from ccwrap.predict import arrays
from ccwrap.predict.arrays import EDGE_TYPES, Inputs, Vocabulary
from ccwrap.speed import choices
from ccwrap.speed.forecast import CODE_UNIT, holds
from ccwrap.speed.pricing import BYTES_PER_INSTRUCTION
from ccwrap.train.loops.dataset import OPTION_INDEX, Example

_JAMS = [(index, option) for index, option in enumerate(choices.OPTIONS) if isinstance(option, Jam)]
_REAL_WEIGHT = 2.0  # real code is what the model is for, and the smaller part of its data
_UNCOUNTED_WEIGHT = 0.5  # of a label that does not say where the time went
# Which table each index column points into, and the array that gives that table's length.
_INDICES = {"_function": "weight", "_loop": "loops", "_build": "gains", "holders": "loops", "_row": "rows"}
_NODE_INDICES = ("sources", "anchors", "members")


def _columns(rows: Sequence[Sequence[int]], *names: str) -> Inputs:
    return dict(zip(names, np.array(rows, np.int64).reshape(-1, len(names)).T, strict=True))


def _chances(example: Example) -> list[tuple[int, int, int]]:
    """Loop, option, and whether it could be carried out."""
    label = example.label
    found = [(loop, index, bits >> jam.vector & 1) for loop, bits in enumerate(label.jams) for index, jam in _JAMS]
    for trial in label.trials:
        if not isinstance(choices.OPTIONS[option := OPTION_INDEX[trial.choice]], Jam):
            found += [(loop, option, loop in trial.applied) for loop in trial.asked]
    return found


def tables(example: Example, vocabularies: Mapping[str, Vocabulary]) -> Inputs:
    """A *part* is one loop's own blocks in one build. It gains what its *ruling* loop's option does."""
    label, loops = example.label, len(example.views.parents)
    inside = holds(example.views.parents)
    parts, grown = [], []
    for number, build in enumerate(example.builds):
        rulers = {int(inner): loop for loop in build.loops for inner in np.flatnonzero(inside[loop])}
        for loop in (loop for loop in range(loops) if not label.counts or label.counts[loop]):
            option = build.option if loop in rulers or not build.loops else 0
            parts.append((number, loop, rulers.get(loop, loop), option, build.cloned))
        grown += [(number, loop, build.option) for loop in build.loops if build.code]
    weight = _REAL_WEIGHT if example.is_real else 1 if label.counts else _UNCOUNTED_WEIGHT
    numbers = {
        "weight": [weight],
        "plain_code": [label.code / CODE_UNIT],
        "outside_code": [example.views.outside * BYTES_PER_INSTRUCTION / CODE_UNIT],
        "nanoseconds": label.nanoseconds[1:2] or [0],
        "counts": label.counts or [0] * loops,
        "gains": np.log([build.speedups for build in example.builds]).reshape(-1, len(choices.SIZES)),
        "code": [build.code / CODE_UNIT * bool(build.loops) for build in example.builds],
    }
    return {
        **arrays.inputs(example.views, example.target, vocabularies),
        **{name: np.array(values, np.float32) for name, values in numbers.items()},
        "loop_function": np.zeros(loops, np.int64),
        "build_function": np.zeros(len(example.builds), np.int64),
        **_columns(parts, "part_build", "part_loop", "ruling_loop", "part_option", "part_cloned"),
        **_columns(grown, "grown_build", "grown_loop", "grown_option"),
        **_columns(_chances(example), "asked_loop", "asked_option", "asked_done"),
    }


def _stride(name: str) -> tuple[str, int] | None:
    """For an index column, the array whose length each further example's indices move by, and a factor."""
    view, _, key = name.partition("_")
    if view in EDGE_TYPES and key in (*_NODE_INDICES, "slots"):
        return f"{view}_tokens", EDGE_TYPES[view] if key == "slots" else 1
    return next(((table, 1) for suffix, table in _INDICES.items() if name.endswith(suffix)), None)


def joined(examples: Sequence[Inputs]) -> dict[str, Tensor]:
    batch = {}
    for name in examples[0]:
        columns = [example[name] for example in examples]
        whole: NDArray[Any] = np.concatenate(columns)
        if stride := _stride(name):
            starts = np.cumsum([0, *(len(example[stride[0]]) * stride[1] for example in examples[:-1])])
            whole += np.repeat(starts, list(map(len, columns)))
        batch[name] = torch.from_numpy(whole)
    return batch
