"""Run an ONNX model partly on a small device and partly on servers."""

import os

from ccwrap.core import extras

extras.require("split", "split", "onnx", "aiohttp", "urllib3", "safetensors")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before onnxruntime loads

from ccwrap.core.errors import UserError  # noqa: E402
from ccwrap.split.stream import Result, Splitter  # noqa: E402

__all__ = ["Result", "Splitter", "UserError"]
