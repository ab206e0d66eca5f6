"""The model that turns LLVM's costs for a function and for its wide copy into a predicted speed-up."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ccwrap.core import files
from ccwrap.predict import card
from ccwrap.predict.arrays import Inputs
from ccwrap.predict.session import load
from ccwrap.speed.orders import Costs
from ccwrap.speed.widening import KINDS

SCHEMA = files.digest("1", *KINDS)[:12]  # raise the number when their meaning changes


def inputs(pairs: Sequence[tuple[Costs, Costs]]) -> Inputs:
    """Each cost is a share of what clang's own code costs in all."""
    costs = np.array([[[side.get(kind, 0) for kind in KINDS] for side in pair] for pair in pairs], np.float64) + 1e-9
    return {"costs": (costs / costs[:, :1].sum(2, keepdims=True)).astype(np.float32)}


class WideModel:
    def __init__(self, folder: str) -> None:
        self.card, self._session = load(folder, card.NAME_OF_WIDE, SCHEMA)

    def gains(self, pairs: Sequence[tuple[Costs, Costs]]) -> list[float]:
        """The logarithms of the speed-ups, less the card's threshold and its share of the members' doubt."""
        (members,) = self._session.run(None, inputs(pairs))
        members = members.round(3)  # so that the last bits of this CPU's kernels are unlikely to tip a decision
        return list(map(float, members.mean(0) - self.card.caution * members.std(0) - self.card.threshold))
