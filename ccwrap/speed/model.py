"""The loop model, which gives a forecast for a function."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ccwrap.predict import arrays, card, processor
from ccwrap.predict.arrays import Array
from ccwrap.predict.card import NAME
from ccwrap.predict.session import session
from ccwrap.program import views
from ccwrap.program.module import Function
from ccwrap.program.values import Value
from ccwrap.speed.forecast import Forecast, combine, schema
from ccwrap.speed.pricing import Pricing

if TYPE_CHECKING:
    from ccwrap.program.syntax import SyntaxGraph


class Model:
    def __init__(self, folder: str, name: str = NAME) -> None:
        self.card = own = card.read(folder, name)
        path = os.path.join(folder, f"{name}.onnx")
        try:
            expected = schema(own.vocabularies)
            self.pricing = Pricing(float(own.caution), float(own.threshold))
            self.vocabularies = {view: arrays.vocabulary(tokens) for view, tokens in own.vocabularies.items()}
        except Exception as error:
            raise card.refusal(path, error) from None
        self._session = session(path, own, expected)

    def outputs(self, given: arrays.Inputs) -> list[Array]:
        return list(self._session.run(None, given))

    def _rounded(self, given: arrays.Inputs) -> list[Array]:
        """So that the last bits of this CPU's kernels are unlikely to tip a decision."""
        return [output.round(3) for output in self.outputs(given)]

    def forecast(
        self, function: Function, instructions: list[Value], major: int, tree: SyntaxGraph | None = None
    ) -> Forecast:
        """A model that reads the AST needs `tree`."""
        seen = views.of(function, instructions, tree)
        described = processor.describe(function, major, processor.caches(function, self.card.caches))
        return self.forecast_from(seen, described)

    def forecast_from(self, seen: views.Views, described: Sequence[float]) -> Forecast:
        # A target beyond all that was measured counts as the nearest that was.
        nearest = [
            min(max(value, least), most) for value, least, most in zip(described, *self.card.targets, strict=True)
        ]
        return combine(self._rounded(arrays.inputs(seen, nearest, self.vocabularies)), seen)
