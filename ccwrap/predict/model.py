"""Open any model's ONNX session, and get the loop model's forecast for a function."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ccwrap import files
from ccwrap.predict import arrays, card, choices, target
from ccwrap.predict.card import NAME, VERSION
from ccwrap.predict.first_format import combine, holds, inputs
from ccwrap.predict.prediction import Array, Prediction
from ccwrap.predict.pricing import Forecast, Pricing
from ccwrap.program import graph, views
from ccwrap.program.module import Function
from ccwrap.program.values import Value

if TYPE_CHECKING:
    from ccwrap.program.syntax import SyntaxGraph

__all__ = ["NAME", "VERSION", "Model", "combine", "holds", "inputs"]


def session(path: str, own: card.Card, schema: str) -> Any:
    # Unless told before it loads, onnxruntime reports to its maker, leaves files and starts threads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime

        if own.schema != schema:
            raise ValueError(f"its feature schema is {own.schema}, and this ccwrap's is {schema}")
        if own.checksum != files.digest(weights := files.read(path)):
            raise ValueError("its checksum does not match its card's")
        options = onnxruntime.SessionOptions()
        # One thread keeps sums in one order, and lets the server fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise card.refusal(path, error) from None


def load(folder: str, name: str, schema: str) -> tuple[card.Card, Any]:
    """The card and the session of the folder's model of this name, or else of the shipped one."""
    folder = card.home(folder, name)
    own = card.read(folder, name)
    return own, session(os.path.join(folder, f"{name}.onnx"), own, schema)


class Model:
    def __init__(self, folder: str, name: str = NAME) -> None:
        self.card = own = card.read(folder, name)
        path = os.path.join(folder, f"{name}.onnx")
        try:
            schema = choices.SCHEMA if own.version == 1 else arrays.schema(own.vocabularies)
            self.pricing = Pricing(float(own.caution), float(own.threshold))
            self.vocabularies = {view: arrays.vocabulary(tokens) for view, tokens in own.vocabularies.items()}
        except Exception as error:
            raise card.refusal(path, error) from None
        self._session = session(path, own, schema)

    def outputs(self, given: arrays.Inputs) -> list[Array]:
        return list(self._session.run(None, given))

    def _rounded(self, given: arrays.Inputs) -> list[Array]:
        """So that the last bits of this CPU's kernels are unlikely to tip a decision."""
        return [output.round(3) for output in self.outputs(given)]

    def forecast(
        self, function: Function, instructions: list[Value], major: int, tree: SyntaxGraph | None = None
    ) -> Forecast:
        """A model that reads the AST needs `tree`."""
        if self.card.version == 1:
            given = inputs(graph.build(function.flow, instructions), choices.context(function, major))
            return Forecast.of_loops(combine(self._rounded(given), function.flow), function.flow.parents)
        seen = views.of(function, instructions, tree)
        described = target.describe(function, major, target.caches(function, self.card.caches))
        return self.forecast_from(seen, described)

    def forecast_from(self, seen: views.Views, described: Sequence[float]) -> Forecast:
        # A target beyond all that was measured counts as the nearest that was.
        nearest = [
            min(max(value, least), most) for value, least, most in zip(described, *self.card.targets, strict=True)
        ]
        return arrays.combine(self._rounded(arrays.inputs(seen, nearest, self.vocabularies)), seen)

    def predict(self, function: Function, instructions: list[Value], major: int) -> Prediction:
        return self.forecast(function, instructions, major).for_loops()
