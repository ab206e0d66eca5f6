"""What each step does to a function's size on average, and how widely that varies, from the searches' trials."""

from __future__ import annotations

import random
from collections.abc import Mapping

import numpy as np

from ccwrap.core.steps import MAX_LENGTH, Recipe

_RIDGE = 20_000  # bytes of functions on which a step is taken to have done nothing
_WORTHWHILE = -0.0003
_MOST_CHANGE = 0.25
_MOST_WEIGHT = 3000
_FIRST_GUESS = ("no-machine-licm", "no-pre", "before-sroa-simplifycfg", "no-licm", "after-sink", "no-indvars")


class Effects:
    def __init__(self, names: Recipe) -> None:
        self.names = names
        self._functions: list[tuple[np.ndarray, np.ndarray, float]] = []
        self._gram, self._moment = _RIDGE * np.eye(len(names)), np.zeros(len(names))

    def add(self, plain: float, costs: Mapping[Recipe, float]) -> None:
        """One function's bytes under clang, and under each recipe."""
        used = np.array([[name in recipe for name in self.names] for recipe in ((), *costs)], float)
        changes = np.clip(np.array([plain, *costs.values()]) / plain - 1, -_MOST_CHANGE, _MOST_CHANGE)
        used, changes, weight = used - used.mean(0), changes - changes.mean(), min(plain, _MOST_WEIGHT)
        self._functions.append((used, changes, weight))
        self._gram += weight * used.T @ used
        self._moment += weight * used.T @ changes

    def means(self) -> np.ndarray:
        return np.linalg.solve(self._gram, self._moment)

    def spreads(self) -> np.ndarray:
        means, gram, moment = self.means(), _RIDGE * np.eye(len(self.names)), np.zeros(len(self.names))
        for used, changes, weight in self._functions:
            squares = used**2
            gram += weight * squares.T @ squares
            moment += weight * squares.T @ (changes - used @ means) ** 2
        variances = np.maximum(np.linalg.solve(gram, moment), 1e-7)
        return np.asarray(np.sqrt((variances + variances.mean()) / 2))  # one step's own estimate is rough

    def _where(self, chosen: np.ndarray) -> Recipe:
        return tuple(name for name, is_in in zip(self.names, chosen, strict=True) if is_in)[:MAX_LENGTH]

    def consensus(self) -> Recipe:
        return self._where(self.means() < _WORTHWHILE) or _FIRST_GUESS

    def cleaned(self, recipe: Recipe) -> Recipe:
        """With the steps that nearly always help, and without those that nearly always harm."""
        certainty = dict(zip(self.names, self.means() / self.spreads(), strict=True))
        sure = [name for name in self.consensus() if certainty[name] < -0.3]
        return tuple(dict.fromkeys([*sure, *(name for name in recipe if certainty[name] < 0.2)]))[:MAX_LENGTH]

    def variants(self, count: int, draw: random.Random) -> list[Recipe]:
        """The consensus with some steps switched: mostly those that help one function and harm the next."""
        means = self.means()
        chances = 0.5 * np.exp(-np.abs(means) / (0.15 * self.spreads()))
        switched = (
            np.array([draw.random() for _ in self.names]) < chances * (n + 4) / (count + 3) for n in range(count)
        )
        return [self._where((means < _WORTHWHILE) ^ each) for each in switched]
