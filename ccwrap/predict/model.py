"""A loop model: its card, its ONNX session, and its prediction for a function."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ccwrap import files
from ccwrap.predict import card, first_format, inputs, target
from ccwrap.predict.policy import Array, Policy, Prediction
from ccwrap.program import views
from ccwrap.program.module import Function
from ccwrap.program.values import Value

if TYPE_CHECKING:
    from ccwrap.program.syntax import SyntaxGraph


class Model:
    def __init__(self, folder: str, name: str = card.NAME) -> None:
        self.card = own = card.read(folder, name)
        path = os.path.join(folder, f"{name}.onnx")
        # Unless told before it loads, onnxruntime reports to its maker, leaves files and starts threads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime

            wanted = first_format.SCHEMA if own.version == 1 else inputs.schema(own.vocabularies)
            if own.schema != wanted:
                raise ValueError(f"its feature schema is {own.schema}, and this ccwrap's is {wanted}")
            if own.checksum != files.digest(weights := files.read(path)):
                raise ValueError("its checksum does not match its card's")
            self.policy = Policy(float(own.caution), float(own.threshold), float(own.thrift))
            self.vocabularies = {view: inputs.vocabulary(tokens) for view, tokens in own.vocabularies.items()}
            options = onnxruntime.SessionOptions()
            # One thread keeps sums in one order, and lets the server fork.
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.enable_cpu_mem_arena = False
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise card.refusal(path, error) from None

    def outputs(self, given: inputs.Inputs) -> list[Array]:
        return list(self._session.run(None, given))

    def _rounded(self, given: inputs.Inputs) -> list[Array]:
        """So that the last bits of this CPU's kernels are unlikely to tip a decision."""
        return [output.round(3) for output in self.outputs(given)]

    def predict(
        self, function: Function, instructions: list[Value], major: int, tree: SyntaxGraph | None = None
    ) -> Prediction:
        """A model that reads the AST needs `tree`."""
        if self.card.version == 1:
            return first_format.combine(self._rounded(first_format.arrays(function, instructions, major)), function)
        seen = views.of(function, instructions, tree)
        described = target.describe(function, major, target.caches(function, self.card.caches))
        return self.predict_from(seen, described)

    def predict_from(self, seen: views.Views, described: Sequence[float]) -> Prediction:
        # A target beyond all that was measured counts as the nearest that was.
        nearest = [
            min(max(value, least), most) for value, least, most in zip(described, *self.card.targets, strict=True)
        ]
        return inputs.combine(self._rounded(inputs.arrays(seen, nearest, self.vocabularies)), seen)
