"""Small ONNX models, and a profile that is typed by hand."""

import numpy as np
import onnx
from onnx import parser

from ccwrap.split.network import Network
from tests.support.architectures import Builder

BOARD = 'name = "board"\ncompute = "24 GFLOPS"\nmemory = "1 GB/s"\n'


def typed(path, text):
    """From ONNX's own text form."""
    onnx.save(parser.parse_model(f'<ir_version: 9, opset_import: ["" : 20, "com.microsoft" : 1]> {text}'), path)
    return path


def narrowing(path, side=128):
    """Its input is large, its middle small, and most of its work comes after that."""
    b = Builder()
    x = b.add("Relu", b.conv(b.pool(b.pool(b.pool("x"))), 8, 64, 3))
    for _ in range(8):
        x = b.add("Add", x, b.add("Tanh", b.conv(x, 64, 64, 3)))
    return b.save(path, [1, 8, side, side], b.add("GlobalAveragePool", x))


def inputs(path, count):
    ((_, kind),) = Network(path).inputs.items()
    draw = np.random.default_rng(1)
    return (draw.random(kind.shape, np.float32) for _ in range(count))


def whole(path):
    """A function from an input to the outputs, by onnxruntime alone."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return lambda x: session.run(None, x if isinstance(x, dict) else {"x": x})


def is_close(ours, theirs):
    return all(a.shape == b.shape and np.allclose(a, b, 0, 1e-5) for a, b in zip(ours, theirs, strict=True))
