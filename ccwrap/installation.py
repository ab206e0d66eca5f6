"""Where this copy of ccwrap keeps its files, and what tells it from another copy."""

from __future__ import annotations

import os

from ccwrap import files

PACKAGE = os.path.dirname(os.path.abspath(__file__))
# A wheel carries models/ and toolchain/ inside the package; a checkout has them beside it.
_DATA = os.path.join(PACKAGE, "data") if os.path.isdir(PACKAGE + "/data") else os.path.dirname(PACKAGE)
MODELS = os.path.join(_DATA, "models")
TOOLCHAIN = os.path.join(_DATA, "toolchain")
PLUGINS = os.path.join(_DATA, "build", "plugins")
_DECIDING = ("", "cache", "driver", "predict", "program", "program/hexagon", "program/syntax", "transform")


def identity(models: str) -> str:
    """Changes with any code or model that can change an object."""
    parts = [str(models == MODELS)]  # or an empty folder would share the server of the shipped models
    for folder in [*(os.path.join(PACKAGE, name) for name in _DECIDING), *{models: 0, MODELS: 0}]:
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if name.endswith((".py", ".onnx", ".json")):
                parts += [name, files.signature(os.path.join(folder, name))]
    return files.digest(*parts)


def limit_threads() -> None:
    """Call before importing numpy: its idle thread pool costs CPU time, and would not survive a fork."""
    before = os.environ.get("OPENBLAS_NUM_THREADS")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        import numpy  # noqa: F401
    finally:
        del os.environ["OPENBLAS_NUM_THREADS"]
        if before is not None:
            os.environ["OPENBLAS_NUM_THREADS"] = before
