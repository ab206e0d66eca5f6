"""Fit one network.

A label times a whole function, so the loss goes through the function's time: each loop's predicted
gain counts in proportion to its predicted share of that time.
"""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ccwrap.predict import model
from ccwrap.predict.choices import SIZES
from ccwrap.program.graph import EDGE_TYPES
from ccwrap.train.dataset import CHOICE_INDEX, Example
from ccwrap.train.network import Network

BATCH = 24
RATE = 4e-3
DECAY = 0.1
PERCENTILE = 0.1


@dataclass(frozen=True)
class Batch:
    inputs: tuple[Tensor, ...]
    holds: Tensor  # loop, innermost loop inside it
    peers: Tensor  # loop, innermost loop of its function
    applied: Tensor  # rows of (trial, loop, choice)
    asked: Tensor  # rows of (loop, choice, whether it was carried out)
    gains: Tensor  # trial, size


def _batch(examples: list[Example]) -> Batch:
    columns: dict[str, list[Tensor]] = {name: [] for name in examples[0].inputs}
    applied, asked = [], []
    gains: list[list[float]] = []
    nodes = loops = 0
    for example in examples:
        shifts = {"sources": nodes, "slots": nodes * EDGE_TYPES, "loops": nodes}
        for name, array in example.inputs.items():
            columns[name].append(torch.from_numpy(array + shifts.get(name, 0)))
        for trial in example.label.trials:
            choice = CHOICE_INDEX[trial.choice]
            asked += [(loops + loop, choice, loop in trial.applied) for loop in trial.asked]
            applied += [(len(gains), loops + loop, choice) for loop in trial.applied]
            gains += [trial.speedups] if trial.applied else []
        nodes += len(example.inputs["nodes"])
        loops += len(example.inputs["loops"])
    holds = [torch.from_numpy(model.holds(example.function.flow)) for example in examples]
    return Batch(
        tuple(map(torch.cat, columns.values())),
        torch.block_diag(*holds),
        torch.block_diag(*(block.amax(0).expand_as(block) for block in holds)),
        torch.tensor(applied),
        torch.tensor(asked),
        torch.from_numpy(np.log(np.array(gains, np.float32))),
    )


def _loss(network: Network, batch: Batch) -> Tensor:
    gain, spread, chance, heat = network(*batch.inputs)
    weight = heat.clamp(-8, 8).exp()
    share = (batch.holds @ weight) / (batch.peers @ weight)
    trial, loop, choice = batch.applied.T

    def function_gain(loop_gain: Tensor, shares: Tensor) -> Tensor:
        change = shares[loop, None] * torch.expm1(-loop_gain[loop, choice].clamp(-4, 4))
        return -torch.log(torch.ones(len(batch.gains), len(SIZES)).index_add(0, trial, change).clamp(min=1e-3))

    mean = functional.smooth_l1_loss(function_gain(gain, share), batch.gains, beta=0.2)
    above = batch.gains - function_gain(gain.detach() - spread, share.detach())
    risk = torch.maximum(PERCENTILE * above, (PERCENTILE - 1) * above).mean()
    asked_loop, asked_choice, done = batch.asked.T
    return (
        mean + risk + 0.2 * functional.binary_cross_entropy_with_logits(chance[asked_loop, asked_choice], done.float())
    )


def fit(examples: list[Example], epochs: int, seed: int) -> Network:
    torch.manual_seed(seed)
    draw = random.Random(seed)
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    starts = range(0, len(examples), BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, epochs * len(starts), pct_start=0.1)
    for _ in range(epochs):
        order = draw.sample(examples, len(examples))
        for start in starts:
            optimiser.zero_grad()
            torch.autograd.backward(_loss(network, _batch(order[start : start + BATCH])))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    network.eval()
    return network
