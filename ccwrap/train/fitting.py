"""The steps by which every network is fitted, and the loop network's loss.

A label times a whole function, so that loss goes through the function's time: each loop's predicted gain
counts in proportion to the instructions that it ran, times what the network thinks that they cost.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ccwrap.predict.arrays import Inputs, Vocabulary
from ccwrap.speed.choices import SIZES
from ccwrap.train import embeddings
from ccwrap.train.loops import batches
from ccwrap.train.loops.dataset import Example
from ccwrap.train.loops.network import Design, Network

BATCH = 32
RATE = 4e-3
DECAY = 0.1
PERCENTILE = 0.1
_WORST_GAIN = -1.5  # how much worse than this a plan is does not matter
_USUAL_NANOSECONDS = 0.1  # per instruction of the IR
Loss = Callable[[Any, Mapping[str, Tensor]], Tensor]  # of a network and a batch
_Item = TypeVar("_Item")


def _totals(values: Tensor, places: Tensor, rows: int) -> Tensor:
    return values.new_zeros(rows, *values.shape[1:]).index_add(0, places, values)


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)


def _log_error(predicted: Tensor, measured: Tensor) -> Tensor:
    """A measurement of 0 is missing."""
    error = torch.log(predicted.clamp(min=1e-6)) - torch.log(measured.clamp(min=1e-6))
    return _mean(functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.3, reduction="none"), measured > 0)


def percentile_loss(above: Tensor) -> Tensor:
    """Of how far each measurement lies above a prediction. It is least when that is their PERCENTILE."""
    return torch.maximum(PERCENTILE * above, (PERCENTILE - 1) * above)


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
    return _mean(errors + percentile_loss(above), weights) + 0.06 * sum(lesser)


def shuffled(items: Sequence[_Item], size: int, epochs: int, seed: int) -> list[list[_Item]]:
    """The batches of all epochs."""
    draw = random.Random(seed)
    orders = (draw.sample(items, len(items)) for _ in range(epochs))
    return [order[start : start + size] for order in orders for start in range(0, len(order), size)]


def descend(
    network: nn.Module, schedule: torch.optim.lr_scheduler.LRScheduler, losses: Iterable[Tensor], most_norm: float = 0
) -> None:
    """One step for each loss, so `losses` must compute each only when it is asked for. A norm of 0 clips nothing."""
    network.train()
    for loss in losses:
        schedule.optimizer.zero_grad()
        torch.autograd.backward(loss)
        if most_norm:
            torch.nn.utils.clip_grad_norm_(network.parameters(), most_norm)
        schedule.optimizer.step()
        schedule.step()
    network.eval()


def improve(
    network: nn.Module, tables: Sequence[Inputs], epochs: int, seed: int, rate: float = RATE, loss: Loss = _loss
) -> None:
    parts = shuffled(tables, BATCH, epochs, seed)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(len(parts), 20), pct_start=0.1)
    descend(network, schedule, (loss(network, batches.joined(part)) for part in parts), 1.0)


def make_repeatable(seed: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def fit(
    examples: Sequence[Example], epochs: int, seed: int, design: Design, vocabularies: Mapping[str, Vocabulary]
) -> Network:
    make_repeatable(seed)
    network = Network(design, {name: len(known) for name, known in vocabularies.items()})
    embeddings.embed(network.encoders, [each.views for each in examples], vocabularies)
    improve(network, [batches.tables(example, vocabularies) for example in examples], epochs, seed)
    return network
