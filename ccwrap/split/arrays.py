"""The .npy and .npz files that `split` reads its inputs from and writes its outputs to."""

from __future__ import annotations

import io
import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.split.network import Network
from ccwrap.split.tensors import Array, Tensors


def _load(path: str) -> Array | Tensors:
    try:
        found = np.load(path, allow_pickle=False)
        return found if isinstance(found, np.ndarray) else dict(found)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise UserError(f"{path} is damaged, or no .npy or .npz file of numbers") from None


def read(network: Network, specifications: Sequence[str]) -> tuple[list[Tensors], bool]:
    """Each is FILE or NAME=FILE. Arrays that have one more axis than the model's are a stack of inputs."""
    given: Tensors = {}
    for each in specifications:
        name, _, path = ("", "", each) if os.path.exists(each) else each.rpartition("=")
        found = _load(path)
        if isinstance(found, dict) and (name or len(network.inputs) == 1) and len(found) == 1:
            (found,) = found.values()
        if not isinstance(found, dict):
            if not name and len(network.inputs) != 1:
                raise UserError(f"the model's inputs are {', '.join(network.inputs)}; give each as --input NAME=FILE")
            found = {name or next(iter(network.inputs)): found}
        for twice in found.keys() & given.keys():
            raise UserError(f"the input {twice!r} is given twice; for several inputs, stack them along a first axis")
        given |= {name: value.astype(value.dtype.newbyteorder("="), copy=False) for name, value in found.items()}
    ranks = {name: len(each.shape) for name, each in network.inputs.items() if each.shape is not None}
    is_stack = bool(given) and all(value.ndim - 1 == ranks.get(name) for name, value in given.items())
    try:
        if not is_stack:
            return [network.feeds(given)], False
        if len(counts := {len(value) for value in given.values()}) > 1 or counts == {0}:
            raise UserError(f"the stacks must hold one number of inputs above 0, and hold {sorted(counts)}")
        rows = [{name: value[row, ...] for name, value in given.items()} for row in range(min(counts))]
        network.feeds(rows[0])
        return rows, True
    except UserError as error:
        raise UserError(f"{', '.join(specifications)}{', taken as a stack of inputs' * is_stack}: {error}") from None


def check_output(network: Network, path: Path) -> None:
    """Before any work is done."""
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"{path} cannot be written")
    for name in (name for name in network.graph.outputs if not network.types[name].can_travel):
        raise UserError(f"the output {name!r} is a {network.types[name].element}, which only the Python class returns")
    if len(network.graph.outputs) > 1 and path.suffix != ".npz":
        raise UserError(f"the model's outputs are {', '.join(network.graph.outputs)}; --output needs a .npz file")


def write(path: Path, outputs: Sequence[Mapping[str, Array]], is_stack: bool) -> Path:
    """Outputs that differ in shape cannot be stacked. They go into a .npz as NAME/NUMBER, whose path is returned."""
    if any(each[name].shape != outputs[0][name].shape for each in outputs for name in each):
        path = path.with_name(path.name + ".npz" * (path.suffix != ".npz"))
        arrays = {f"{name}/{row}": value for row, each in enumerate(outputs) for name, value in each.items()}
    else:
        arrays = {name: np.stack([e[name] for e in outputs]) if is_stack else v for name, v in outputs[0].items()}
    buffer = io.BytesIO()
    if path.suffix == ".npz":
        with zipfile.ZipFile(buffer, "w") as archive:  # numpy's savez would take an output called `file` amiss
            for name, value in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
    else:
        np.save(buffer, next(iter(arrays.values())), allow_pickle=False)
    files.publish(str(path), buffer.getvalue())
    return path
