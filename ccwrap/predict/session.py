"""Open a model's ONNX session, after checking it against its card."""

from __future__ import annotations

import os
from typing import Any

from ccwrap.core import files
from ccwrap.predict import card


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
