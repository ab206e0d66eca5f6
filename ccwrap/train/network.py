"""The loop network: an encoder per graph, a shared trunk, and a head per decision. Also its ONNX form."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ccwrap.predict import choices, target
from ccwrap.predict.inputs import EDGE_TYPES, OUTPUTS, Inputs
from ccwrap.predict.policy import Array
from ccwrap.program.features import INSTRUCTION_NAMES
from ccwrap.program.views import LOOP_FEATURES
from ccwrap.train.encoder import WIDTH, Encoder

TRUNK_WIDTH = 192
HEAD_WIDTH = 96
DROPOUT = 0.1
DECISIONS = {"whole": choices.WHOLE, "tiling": choices.TILINGS, "jam": choices.JAMS, "hint": choices.HINTS}
_SIZES = len(choices.SIZES)
_PER_OPTION = 4 * _SIZES + 2


@dataclass(frozen=True)
class Design:
    graphs: tuple[str, ...] = ("ir",)  # the loops' features come with the IR
    layers: tuple[str, ...] = ("relational", "gated", "gated")


def _head(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(TRUNK_WIDTH, HEAD_WIDTH), nn.SiLU(), nn.Linear(HEAD_WIDTH, outputs))


class Network(nn.Module):
    """Its outputs are `inputs.OUTPUTS`. For the first four, see `policy.Prediction`.

    The other two give a loop's time: the logarithms of how many instructions it runs, and of what each costs.
    """

    def __init__(self, design: Design, tokens: Mapping[str, int]) -> None:
        super().__init__()
        self.has_ir = "ir" in design.graphs
        features = len(target.NAMES) + self.has_ir * len(LOOP_FEATURES)
        self.encoders = nn.ModuleDict(
            {
                name: Encoder(tokens[name], (name == "ir") * len(INSTRUCTION_NAMES), EDGE_TYPES[name], design.layers)
                for name in design.graphs
            }
        )
        self.of_loop = nn.Linear(features, WIDTH) if self.has_ir else None
        self.trunk = nn.Sequential(
            nn.Linear(features + 2 * WIDTH * len(design.graphs), TRUNK_WIDTH),
            nn.SiLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(TRUNK_WIDTH, TRUNK_WIDTH),
            nn.SiLU(),
        )
        self.heads = nn.ModuleDict({name: _head(len(options) * _PER_OPTION) for name, options in DECISIONS.items()})
        self.time = _head(2)

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        loops = nn.functional.dropout(given["loops"], DROPOUT, self.training)
        features = torch.cat([loops, given["target"]], 1) if self.has_ir else given["target"]
        parts = [features]
        for name, encoder in self.encoders.items():
            view = {key.partition("_")[2]: value for key, value in given.items() if key.startswith(f"{name}_")}
            parts.append(encoder(view, self.of_loop(features) if self.of_loop and name == "ir" else None))
        shared = self.trunk(torch.cat(parts, 1))
        each = torch.cat([head(shared) for head in self.heads.values()], 1).view(-1, len(choices.OPTIONS), _PER_OPTION)
        plain, cloning, spread, chance, code = each.split([_SIZES, _SIZES, 2 * _SIZES, 1, 1], 2)
        # No plan gains nothing and risks nothing, and what a clone does for it, it tends to do for the rest.
        changes = torch.ones(len(choices.OPTIONS), 2, 1)
        changes[0, 0] = 0
        gain = torch.stack([plain, plain * changes[:, 0] + cloning + cloning[:, :1] * changes[:, 0]], 2) * changes
        spread = nn.functional.softplus(spread - 2).view(-1, len(choices.OPTIONS), 2, _SIZES) * changes
        count, cost = self.time(shared).unbind(1)
        return gain, spread, chance[:, :, 0], torch.exp(code[:, :, 0].clamp(-6, 5) - 1), 3 * count, cost


class Ensemble(nn.Module):
    """Each output has the members as its first axis."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.eval()

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        return tuple(map(torch.stack, zip(*(member(given) for member in self.members), strict=True)))

    def outputs(self, inputs: Inputs) -> list[Array]:
        with torch.no_grad():
            return [output.numpy() for output in self({name: torch.from_numpy(a) for name, a in inputs.items()})]

    def to_onnx(self, example: Inputs) -> bytes:
        """The weights keep their names, so that `from_onnx` can read them back."""
        axes = {name: {0: f"{name}_count"} for name in example} | {name: {1: "loops_count"} for name in OUTPUTS}
        file: Any = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # that a newer exporter exists, which needs more packages
            torch.onnx.export(
                self,
                ({name: torch.from_numpy(array) for name, array in example.items()}, {}),
                file,
                input_names=list(example),
                output_names=list(OUTPUTS),
                dynamic_axes=axes,
                opset_version=17,
                do_constant_folding=False,
                dynamo=False,
            )
        return bytes(file.getvalue())

    @classmethod
    def from_onnx(cls, content: bytes, vocabularies: Mapping[str, Sequence[str]]) -> Ensemble:
        import onnx

        graph = onnx.load_from_string(content).graph
        weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        copies = (node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights)
        weights |= {node.output[0]: weights[node.input[0]] for node in copies}  # equal ones are stored once
        count = len({name.split(".")[1] for name in weights})
        tokens = {name: len(known) for name, known in vocabularies.items()}
        ensemble = cls([Network(Design(tuple(vocabularies)), tokens) for _ in range(count)])
        ensemble.load_state_dict(weights)
        return ensemble
