"""The data that goes with a model's networks: what they were trained on, and the policy for using them."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Any

from ccwrap.core import files, installation
from ccwrap.core.errors import Fallback

VERSION = 2
NAME = "loops"
NAME_WITH_AST = "loops_ast"
NAME_OF_SEQUENCES = "sequences"
NAME_OF_SCHEDULES = "schedules"
NAME_OF_WIDE = "wide"


@dataclass(frozen=True)
class Card:
    version: int
    schema: str  # of the features and choices
    checksum: str  # of the ONNX file
    caution: float
    threshold: float
    architectures: list[str] = field(default_factory=lambda: ["x86_64"])  # that it has labels for
    cpus: list[str] = field(default_factory=list)  # behind its labels
    caches: list[int] = field(default_factory=list)  # KiB, for a target that names no processor
    targets: list[list[float]] = field(default_factory=list)  # each target input's least and most in its labels
    vocabularies: dict[str, list[str]] = field(default_factory=dict)  # the tokens of each graph that it reads
    record: dict[str, Any] = field(default_factory=dict)  # data, split and scores, for people to read

    def write(self, folder: str, name: str) -> None:
        data = asdict(self)
        data |= data.pop("record")
        text = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in data.items())
        files.publish(os.path.join(folder, f"{name}.json"), f"{{\n{text}\n}}\n".encode())


def refusal(path: str, cause: object) -> Fallback:
    return Fallback(
        "model", f"{path}: {cause}; reinstall ccwrap, or make the model again with `ccwrap train` or `calibrate`"
    )


def home(folder: str, name: str) -> str:
    """A folder of calibrated loop models has no others, and gets the shipped ones."""
    return folder if os.path.exists(os.path.join(folder, f"{name}.json")) else installation.MODELS


def home_of_loops(folder: str) -> str:
    """A folder of other models alone gets the shipped loop models. One with no model at all is a mistake."""
    names = [name for name in os.listdir(folder) if name.endswith(".onnx")] if os.path.isdir(folder) else []
    return installation.MODELS if names and not any(name.startswith(NAME) for name in names) else folder


def read(folder: str, name: str = NAME) -> Card:
    path = os.path.join(folder, f"{name}.json")
    try:
        data = json.loads(files.read(path))
        if data["version"] != VERSION:
            raise ValueError(f"it has version {data['version']}, and this ccwrap reads version {VERSION}")
        known = {key: data.pop(key) for key in Card.__dataclass_fields__ if key in data}
        return Card(**{**known, "record": data})
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise refusal(path, error) from None
