"""The shipped loop model: its card, its ONNX session, and its choice for a function."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ccwrap import files
from ccwrap.errors import Fallback
from ccwrap.plan import FunctionPlan, Jam, Tiling
from ccwrap.predict import choices, screen
from ccwrap.predict.policy import Policy, Prediction
from ccwrap.program import graph
from ccwrap.program.flow import ControlFlow, Loop
from ccwrap.program.module import Function
from ccwrap.program.reader import Value

NAME = "loops"
VERSION = 1


def inputs(built: graph.Graph, context: list[float]) -> dict[str, NDArray[Any]]:
    """The network's inputs. A slot is a node's inbox for one type of edge."""
    source, target, kind = built.edges.T
    slots = target * graph.EDGE_TYPES + kind
    return {
        "nodes": np.hstack([built.nodes, np.tile(np.array(context, np.float32), (len(built.nodes), 1))]),
        "sources": np.ascontiguousarray(source),
        "slots": slots,
        "weights": (np.bincount(slots)[slots] ** -1.0).astype(np.float32),
        "loops": np.arange(built.loops, dtype=np.int64),
    }


def holds(flow: ControlFlow) -> NDArray[np.float32]:
    """Entry (a, b) is 1 when b is an innermost loop that is a or stands in a."""
    return np.array([[a in b.nest and not b.children for b in flow.loops] for a in flow.loops], np.float32)


def combine(outputs: list[NDArray[np.float32]], flow: ControlFlow) -> Prediction:
    """Average the ensemble's members, which are the outputs' first axis. Their disagreement is risk."""
    gain, spread, chance, heat = outputs
    weight = np.exp(heat - heat.max()) @ holds(flow).T
    total = weight[:, [loop.number for loop in flow.loops if not loop.parent]].sum(1, keepdims=True)
    likely = 0.5 + 0.5 * np.tanh(chance / 2)
    return Prediction(gain.mean(0), spread.mean(0) + gain.std(0), likely.mean(0), (weight / total).mean(0))


class Model:
    def __init__(self, folder: str) -> None:
        path = os.path.join(folder, NAME)
        # Unless told before it loads, onnxruntime reports to its maker, leaves files and starts threads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime

            card, weights = json.loads(files.read(path + ".json")), files.read(path + ".onnx")
            if (card["version"], card["schema"]) != (VERSION, choices.SCHEMA):
                raise ValueError("it was trained on other features or choices than this ccwrap has")
            if card["checksum"] != files.digest(weights):
                raise ValueError("its checksum does not match its card's")
            self.policy = Policy(float(card["caution"]), float(card["threshold"]))
            options = onnxruntime.SessionOptions()
            # One thread keeps sums in one order, and lets the server fork.
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.enable_cpu_mem_arena = False
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise Fallback("model", f"{path}.onnx: {error}; reinstall ccwrap") from None

    def outputs(self, given: dict[str, NDArray[Any]]) -> list[NDArray[np.float32]]:
        return list(self._session.run(None, given))

    def predict(self, function: Function, instructions: list[Value], major: int) -> Prediction:
        outputs = self.outputs(inputs(graph.build(function.flow, instructions), choices.context(function, major)))
        # Rounded, so that the last bits of this CPU's kernels are unlikely to tip a decision.
        return combine([output.round(3) for output in outputs], function.flow)

    def choose(
        self, function: Function, instructions: list[Value], major: int, can_tile: bool, can_jam: bool
    ) -> tuple[FunctionPlan, float]:
        """The plan, which is empty to abstain, and its predicted speed-up."""
        flow, prediction = function.flow, self.predict(function, instructions, major)

        def allowed(loop: Loop, choice: choices.Choice) -> bool:
            usable = can_tile if isinstance(choice, Tiling) else can_jam or not isinstance(choice, Jam)
            return usable and choices.offered(function, loop, choice) and screen.is_computation(function, loop)

        chosen, gain = self.policy.choose(flow.loops, prediction, allowed)
        return choices.plan_of(chosen), gain
