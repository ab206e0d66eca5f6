"""Learners that see the loops' features and no graph. Each gives every recorded build a value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ccwrap.program.views import LOOP_FEATURES
from ccwrap.speed.choices import OPTIONS
from ccwrap.speed.forecast import holds
from ccwrap.train.loops import scoring
from ccwrap.train.loops.dataset import Build, Example
from ccwrap.train.loops.scoring import gain

Values = list[list[float]]  # example, build
Kind = tuple[int, bool, int]  # option, clone, and the height of the loops that get it
_HEIGHTS = [LOOP_FEATURES.index(f"height{height}") for height in (1, 2, 3, 4)]
_NEIGHBOURS = 15


def _kind(example: Example, build: Build) -> Kind:
    heights = (1 + int(example.views.loops[loop, _HEIGHTS].argmax()) for loop in build.loops)
    return build.option, build.cloned, max(heights, default=0)


def _function(example: Example) -> NDArray[np.float32]:
    """Its deepest loop, the loop around that, and the target."""
    views = example.views
    deepest = int(holds(views.parents).sum(0).argmax())
    around = views.loops[views.parents[deepest]] * (views.parents[deepest] >= 0)
    return np.hstack([views.loops[deepest], around, example.target])


def _reduced(seen: Sequence[Example], unseen: Sequence[Example]) -> list[NDArray[np.float64]]:
    reduction = make_pipeline(StandardScaler(), PCA(0.99)).fit(list(map(_function, seen)))
    return [reduction.transform(list(map(_function, group))) for group in (seen, unseen)]


def neighbours(seen: Sequence[Example], unseen: Sequence[Example]) -> Values:
    """The mean gain of the same kind of build among the nearest functions."""
    known, asked = _reduced(seen, unseen)
    nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(known).kneighbors(asked, return_distance=False)
    values = []
    for example, near in zip(unseen, nearest, strict=True):
        gains = defaultdict(list)
        for other in (seen[index] for index in near):
            for build in other.builds:
                gains[_kind(other, build)].append(gain(build))
        found = (gains[_kind(example, build)] for build in example.builds)
        values.append([sum(each) / (len(each) + 1) for each in found])
    return values


def softmax(seen: Sequence[Example], unseen: Sequence[Example]) -> Values:
    """The probability that a kind of build is the best, less that of leaving the function alone."""
    seen = [example for example in seen if example.label.counts]  # the others never tried a clone
    known, asked = _reduced(seen, unseen)
    winners = ((example, scoring.hindsight(example)) for example in seen)
    classes = [str(_kind(each, best)) if best and gain(best) > scoring.MIN_THRESHOLD else "" for each, best in winners]
    learner = LogisticRegression(C=0.03, max_iter=300).fit(known, classes)
    chances = (dict(zip(learner.classes_, row, strict=True)) for row in learner.predict_proba(asked))
    return [
        [chance.get(str(_kind(example, build)), 0) - chance.get("", 0) for build in example.builds]
        for example, chance in zip(unseen, chances, strict=True)
    ]


def _rows(example: Example) -> list[NDArray[np.float32]]:
    """Per build: the largest loop that it touches, the target, and the option."""
    views, size = example.views, LOOP_FEATURES.index("size")
    deepest = int(holds(views.parents).sum(0).argmax())
    rows = []
    for build in example.builds:
        loop = max(build.loops, key=lambda loop: views.loops[loop, size], default=deepest)
        option = OPTIONS[build.option]
        choice = [getattr(option, "factor", 0), getattr(option, "vector", 0), build.cloned, len(views.parents)]
        rows.append(np.hstack([views.loops[loop], example.target, choice, np.eye(len(OPTIONS))[build.option]]))
    return rows


def trees(seen: Sequence[Example], unseen: Sequence[Example]) -> Values:
    learner = HistGradientBoostingRegressor(
        max_iter=300, max_leaf_nodes=63, max_bins=63, max_features=0.3, random_state=0
    )
    gains = [max(gain(build), -1) for example in seen for build in example.builds]
    learner.fit(np.array([row for example in seen for row in _rows(example)], np.float32), gains)
    predicted = iter(learner.predict([row for example in unseen for row in _rows(example)]).tolist())
    return [[next(predicted) for _ in example.builds] for example in unseen]


def fixed(seen: Sequence[Example], unseen: Sequence[Example]) -> tuple[str, list[Build | None]]:
    """The kind of build that gains most on the training families, wherever it can be made.

    Only a sample of the jams was timed, so where it is missing the nearest factor that was stands in.
    """

    def applied(example: Example, kind: Kind) -> Build | None:
        wanted = OPTIONS[kind[0]]
        cloned = kind[1] and any(build.cloned for build in example.builds)
        alike = [
            b
            for b in example.builds
            if _kind(example, b)[1:] == (cloned, kind[2]) and type(OPTIONS[b.option]) is type(wanted)
        ]
        plain = (b for b in example.builds if cloned and b.cloned and not b.option)
        return min(alike, key=lambda build: abs(build.option - kind[0]), default=next(plain, None))

    judged = [example for example in seen if example.label.counts]
    kinds = sorted({_kind(example, build) for example in judged for build in example.builds})
    winner = max(kinds, key=lambda kind: scoring.score([applied(example, kind) for example in judged]).speedup)
    name = f"{OPTIONS[winner[0]]} on loops of height {winner[2]}{', with a clone' * winner[1]}"
    return name, [applied(example, winner) for example in unseen]
