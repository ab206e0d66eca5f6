"""Several networks as one model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ccwrap.predict.arrays import Array, Inputs
from ccwrap.speed.forecast import OUTPUTS
from ccwrap.train.export import exported, weights_of
from ccwrap.train.loops.network import Design, Network


class Ensemble(nn.Module):
    """Each output has the members as its first axis."""

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.half().float().eval()  # so that it predicts here as it will once stored

    def forward(self, given: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        return tuple(map(torch.stack, zip(*(member(given) for member in self.members), strict=True)))

    def outputs(self, inputs: Inputs) -> list[Array]:
        with torch.no_grad():
            return [output.numpy() for output in self({name: torch.from_numpy(a) for name, a in inputs.items()})]

    def to_onnx(self, example: Inputs) -> bytes:
        """The weights keep their names, so that `from_onnx` can read them back."""
        return exported(self, example, dict.fromkeys(OUTPUTS, "loops"))

    @classmethod
    def from_onnx(cls, content: bytes, vocabularies: Mapping[str, Sequence[str]]) -> Ensemble:
        weights = weights_of(content)
        count = len({name.split(".")[1] for name in weights})
        tokens = {name: len(known) for name, known in vocabularies.items()}
        ensemble = cls([Network(Design(tuple(vocabularies)), tokens) for _ in range(count)])
        ensemble.load_state_dict(weights)
        return ensemble
