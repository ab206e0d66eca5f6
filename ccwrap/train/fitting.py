"""Fit one network.

A label times a whole function, so the loss goes through the function's time: each loop's predicted gain
counts in proportion to the instructions that it ran, times what the network thinks that they cost.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ccwrap.predict.arrays import Inputs, Vocabulary
from ccwrap.predict.choices import SIZES
from ccwrap.train import batches, embeddings
from ccwrap.train.dataset import Example
from ccwrap.train.network import Design, Network

BATCH = 32
RATE = 4e-3
DECAY = 0.1
PERCENTILE = 0.1
_WORST_GAIN = -1.5  # how much worse than this a plan is does not matter
_USUAL_NANOSECONDS = 0.1  # per instruction of the IR
Loss = Callable[[Any, Mapping[str, Tensor]], Tensor]  # of a network and a batch


def _totals(values: Tensor, places: Tensor, rows: int) -> Tensor:
    return values.new_zeros(rows, *values.shape[1:]).index_add(0, places, values)


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)


def _log_error(predicted: Tensor, measured: Tensor) -> Tensor:
    """A measurement of 0 is missing."""
    error = torch.log(predicted.clamp(min=1e-6)) - torch.log(measured.clamp(min=1e-6))
    return _mean(functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.3, reduction="none"), measured > 0)


def _loss(network: Network, batch: Mapping[str, Tensor]) -> Tensor:
    gain, spread, chance, code, count, cost = network(batch)
    functions, builds, owner = len(batch["weight"]), len(batch["gains"]), batch["loop_function"]

    def shares(amounts: Tensor) -> Tensor:
        return amounts / _totals(amounts, owner, functions)[owner].clamp(min=1e-20)

    guessed, counted, price = shares(count.clamp(-20, 20).exp()), shares(batch["counts"]), cost.clamp(-4, 5).exp()
    was_counted = _totals(batch["counts"], owner, functions)[owner] > 0
    share = shares(torch.where(was_counted, counted, guessed.detach()) * price)
    ruling = batch["ruling_loop"], batch["part_option"], batch["part_cloned"]

    def function_gain(part_gain: Tensor, own: Tensor) -> Tensor:
        times = own[batch["part_loop"], None] * torch.exp(-part_gain.clamp(-4, 4))
        return -torch.log(_totals(times, batch["part_build"], builds).clamp(min=1e-3))

    measured, part_gain = batch["gains"].clamp(min=_WORST_GAIN), gain[ruling]
    weights = batch["weight"][batch["build_function"], None].expand(-1, len(SIZES))
    errors = functional.smooth_l1_loss(function_gain(part_gain, share), measured, beta=0.2, reduction="none")
    above = measured - function_gain(part_gain.detach() - spread[ruling], share.detach())
    added = _totals(code[batch["grown_loop"], batch["grown_option"]], batch["grown_build"], builds)
    asked = chance[batch["asked_loop"], batch["asked_option"]]
    lesser = (
        functional.binary_cross_entropy_with_logits(asked, batch["asked_done"].float(), reduction="sum")
        / max(len(asked), 1),
        -(counted * torch.log(guessed + 1e-6)).sum() / functions,
        _log_error(_USUAL_NANOSECONDS * _totals(batch["counts"] * price, owner, functions), batch["nanoseconds"]),
        _log_error(_totals(code[:, 0], owner, functions) + batch["outside_code"], batch["plain_code"]),
        _log_error(added + batch["plain_code"][batch["build_function"]], batch["code"]),
    )
    return _mean(errors + torch.maximum(PERCENTILE * above, (PERCENTILE - 1) * above), weights) + 0.06 * sum(lesser)


def improve(
    network: nn.Module, tables: Sequence[Inputs], epochs: int, seed: int, rate: float = RATE, loss: Loss = _loss
) -> None:
    draw = random.Random(seed)
    network.train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=DECAY, fused=True)
    starts = range(0, len(tables), BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(epochs * len(starts), 20), pct_start=0.1)
    for _ in range(epochs):
        order = draw.sample(tables, len(tables))
        for start in starts:
            optimiser.zero_grad()
            torch.autograd.backward(loss(network, batches.joined(order[start : start + BATCH])))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    network.eval()


def make_repeatable(seed: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def fit(
    examples: Sequence[Example], epochs: int, seed: int, design: Design, vocabularies: Mapping[str, Vocabulary]
) -> Network:
    make_repeatable(seed)
    network = Network(design, {name: len(known) for name, known in vocabularies.items()})
    for name, encoder in network.encoders.items():
        encoder.vectors.copy_(embeddings.skip_gram([each.views.graphs[name] for each in examples], vocabularies[name]))
    improve(network, [batches.tables(example, vocabularies) for example in examples], epochs, seed)
    return network
