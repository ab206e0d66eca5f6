"""From the labels to models/trials.json: a small network for each family, and its scores on packages held out."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.targets import SIZE_FAMILIES
from ccwrap.predict import trials
from ccwrap.train.trials import labels
from ccwrap.train.trials.scoring import scores
from ccwrap.train.trials.subjects import HELD_OUT

EPOCHS = 8
_WIDTH, _BATCH, _SUBSETS = 16, 256, 12
_MOST_SAVING, _MOST_WEIGHT = 6, 20  # in the model's units
_LEVEL = 0.2  # of the error that all subsets share is forgiven
_TRIED = (0, 0, 1, 1, 1, 2)


class Network(nn.Module):
    """The families share the hidden layer."""

    def __init__(self, inputs: Tensor, recipes: int) -> None:
        super().__init__()
        self.mean, self.spread = inputs.mean(0), inputs.std(0).nan_to_num() + 0.1
        self.hidden = nn.Linear(inputs.shape[1], _WIDTH)
        self.outputs = nn.Linear(_WIDTH, len(SIZE_FAMILIES) * recipes * trials.OUTCOMES)
        nn.init.uniform_(self.outputs.bias, 0, 0.6)
        nn.init.normal_(self.outputs.weight, std=0.03)

    def forward(self, inputs: Tensor, families: Tensor) -> Tensor:
        hidden = nn.functional.dropout(torch.relu(self.hidden((inputs - self.mean) / self.spread)), 0.05, self.training)
        outputs = self.outputs(hidden).view(len(inputs), len(SIZE_FAMILIES), -1, trials.OUTCOMES)
        return nn.functional.leaky_relu(outputs[torch.arange(len(inputs)), families], 0.02)

    def exported(self, family: int) -> dict[str, list[list[float]]]:
        weight = self.hidden.weight / self.spread
        hidden = torch.cat([weight, (self.hidden.bias - weight @ self.mean)[:, None]], 1)
        outputs = torch.cat([self.outputs.weight, self.outputs.bias[:, None]], 1).chunk(len(SIZE_FAMILIES))[family]
        layers = {"hidden": hidden, "outputs": outputs}
        return {name: np.round(each.detach().double().numpy(), 3).tolist() for name, each in layers.items()}


def _cases(facts: list[int], changes: list[int], draw: random.Random) -> Iterator[tuple[list[float], list[float]]]:
    """Inputs and savings: before any trial, and after a few that are drawn. A recipe that was tried has -100."""
    unit, given = trials.scale(facts[0]), trials.features(facts)
    for count in _TRIED:
        tried = draw.sample(range(len(changes)), count)
        best = min([0, *(changes[number] for number in tried)])
        savings = [-100 if n in tried else min(max(best - each, 0) / unit, _MOST_SAVING) for n, each in enumerate(changes)]
        yield given + trials.findings([changes[number] for number in tried], unit), savings


def fit(functions: Sequence[tuple[int, list[int], list[int]]], epochs: int) -> Network:
    """Each is a family, facts and changes. What is fitted is the mean of the best of any few recipes."""
    torch.manual_seed(0)
    draw = random.Random(0)
    rows = [(n, trials.scale(facts[0]), *case) for n, facts, own in functions for case in _cases(facts, own, draw)]
    families, units, inputs, savings = map(torch.tensor, zip(*rows, strict=True))
    weights, network = units.clamp(max=_MOST_WEIGHT) / units.mean(), Network(inputs, savings.shape[1])
    parts = [part for _ in range(epochs) for part in torch.randperm(len(inputs)).split(_BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, max(len(parts), 10))
    for part in parts:
        ranks = torch.rand(_SUBSETS, savings.shape[1]).argsort(1)
        absent = 100.0 * (ranks > torch.arange(_SUBSETS)[:, None] % 6)
        true = (savings[part, None] - absent).amax(2)
        predicted = network(inputs[part], families[part]) + savings[part, :, None].clamp(max=0)
        error = ((predicted[:, None] - absent[..., None]).amax(2).mean(2) - true) * (true >= 0)
        loss = (weights[part] * (error - _LEVEL * error.mean(1, keepdim=True)).square().mean(1)).mean()
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return network.eval()


def train(folder: Path, output: Path, epochs: int = EPOCHS) -> dict[str, Any]:
    """`folder` holds the labels. Returns the model's record."""
    torch.set_num_threads(1)
    found = {family: labels.read(labels.path(folder, family)) for family in SIZE_FAMILIES}
    seen, unseen = (
        {
            family: [row for row in rows if (row["subject"][0] in HELD_OUT) == side]
            for family, (_, rows) in found.items()
        }
        for side in (False, True)
    )
    functions = [
        (n, *each) for n, family in enumerate(SIZE_FAMILIES) for row in seen[family] for each in row["functions"]
    ]
    if not functions:
        raise UserError(f"{folder} has no labels of trials to train on; run `python -m ccwrap.train.trials label`")
    network = fit(functions, epochs)
    families = {name: {"portfolio": found[name][0]["portfolio"], **network.exported(n)} for n, name in enumerate(found)}

    def write(record: dict[str, Any]) -> None:
        text = json.dumps({"version": trials.VERSION, **record, "families": families}, separators=(",", ":"))
        files.publish(str(output / trials.NAME), f"{text}\n".encode())

    write({})
    model = trials.Model(str(output))
    judged = {name: scores(model, name, seen[name], unseen[name]) for name in found if seen[name] and unseen[name]}
    write(record := {"trained_on": len(functions), "held_out_packages": HELD_OUT, "held_out": judged})
    return record
