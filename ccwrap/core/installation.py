"""Where this copy of ccwrap keeps its files, and what tells it from another copy."""

from __future__ import annotations

import os

from ccwrap.core import files, memo
from ccwrap.core.errors import UserError

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# A wheel carries models/ and toolchain/ inside the package; a checkout has them beside it.
_DATA = os.path.join(PACKAGE, "data") if os.path.isdir(PACKAGE + "/data") else os.path.dirname(PACKAGE)
MODELS = os.path.join(_DATA, "models")
LABELS = os.path.join(MODELS, "labels")  # which only a checkout has
TOOLCHAIN = os.path.join(_DATA, "toolchain")
PLUGINS = os.path.join(_DATA, "build", "plugins")
_DECIDING = ("core", "driver", "hexagon", "hexagon/code", "predict", "program", "program/syntax", "size", "speed")


def identity(models: str, cache_dir: str) -> str:
    """Changes with any code or model that can change an object, and is the same in every copy of one release."""
    paths = []
    for folder in [*(f"{PACKAGE}/{name}" for name in _DECIDING), *{models: 0, MODELS: 0}]:
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else ()
        paths += [f"{folder}/{name}" for name in names if name.endswith((".py", ".onnx", ".json"))]
    is_shipped = str(models == MODELS)  # or an empty folder would share the server of the shipped models
    return files.digest(is_shipped, memo.contents(cache_dir, paths), *(path.rpartition("/")[2] for path in paths))


def absent_labels(path: object) -> UserError:
    if str(path).startswith(LABELS) and not os.path.isdir(LABELS):
        fix = "run this in a clone of ccwrap's repository after `pip install -e '.[train]'`, which has models/labels"
        return UserError(f"the labels are not installed with the package; {fix}")
    return UserError(f"{path}: no such file of labels")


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
