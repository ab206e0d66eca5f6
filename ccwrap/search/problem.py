"""What every search shares: its spaces, its protocol, its memory, and Pareto order."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import TypeVar

Point = tuple[int, ...]
# All are minimised. The first is the objective, and a rejected point's is math.inf.
Costs = tuple[float, ...]
# Yields a generation of points and is sent their costs in order. It never yields an empty list, an
# infeasible point or a point twice, and is deterministic given its seed and the costs.
Search = Generator[list[Point], list[Costs], None]
_Asked = TypeVar("_Asked")
_Told = TypeVar("_Told")


@dataclass(frozen=True)
class Grid:
    """Coordinate i is in range(sizes[i]), and neighbouring values mean similar things."""

    sizes: tuple[int, ...]
    violation: Callable[[Point], float]  # 0 when feasible, and at most 1

    def __post_init__(self) -> None:
        if any(size < 1 for size in self.sizes):
            raise ValueError(f"every size of a grid must be at least 1, not {self.sizes}")

    def holds(self, point: Point) -> bool:
        """Whether the point is on the grid, feasible or not."""
        return len(point) == len(self.sizes) and all(0 <= x < size for x, size in zip(point, self.sizes, strict=True))

    def allows(self, point: Point) -> bool:
        return self.holds(point) and not self.violation(point)

    def sample(self, draw: random.Random) -> Point:
        return tuple(draw.randrange(size) for size in self.sizes)


@dataclass(frozen=True)
class Sequences:
    """A point is 1 to `max_length` numbers in range(passes)."""

    passes: int
    default: Point
    max_length: int

    def __post_init__(self) -> None:
        if not self.allows(self.default):
            raise ValueError(f"the default must be 1 to {self.max_length} numbers below {self.passes}")

    def allows(self, point: Point) -> bool:
        return 1 <= len(point) <= self.max_length and all(0 <= number < self.passes for number in point)

    def sample(self, draw: random.Random) -> Point:
        return tuple(draw.randrange(self.passes) for _ in self.default)


Space = Grid | Sequences


class Memory:
    """The costs that a search was sent. Asking through it keeps the promises of `Search`."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.costs: dict[Point, Costs] = {}

    def is_new(self, point: Point) -> bool:
        return point not in self.costs and self.space.allows(point)

    def ask(self, points: Iterable[Point]) -> Search:
        if new := [point for point in dict.fromkeys(points) if self.is_new(point)]:
            self.costs.update(zip(new, (yield new), strict=True))

    def objective(self, point: Point) -> float:
        return self.costs.get(point, (math.inf,))[0]


def advance(search: Generator[list[_Asked], list[_Told], None], results: list[_Told]) -> list[_Asked]:
    """Send a generation's results, and return the next generation. It is empty once the search has ended."""
    try:
        return search.send(results)
    except StopIteration:
        return []


def run(search: Search, evaluate: Callable[[Point], Costs], trials: int) -> dict[Point, Costs]:
    """Evaluate at most `trials` of a search's points, and return them in order."""
    tried: dict[Point, Costs] = {}
    points = next(search, [])
    while points and len(tried) < trials:
        tried.update([(point, evaluate(point)) for point in points[: trials - len(tried)]])
        if len(tried) < trials:
            points = advance(search, [tried[point] for point in points])
    return tried


def dominates(first: Costs, second: Costs) -> bool:
    """No worse in any cost, and better in one. Any point dominates a rejected one."""
    if math.inf in (first[0], second[0]):
        return first[0] < second[0]
    return first != second and all(a <= b for a, b in zip(first, second, strict=True))


class Archive:
    """The points that no other dominates. Of points with equal costs, the first stays."""

    def __init__(self) -> None:
        self.members: dict[Point, Costs] = {}

    def add(self, point: Point, costs: Costs) -> bool:
        """Whether the point became a member."""
        if costs[0] == math.inf or any(held == costs or dominates(held, costs) for held in self.members.values()):
            return False
        self.members = {member: held for member, held in self.members.items() if not dominates(costs, held)}
        self.members[point] = costs
        return True

    def crowding(self) -> dict[Point, float]:
        """How far apart each member's neighbours are, summed over the costs. The ends get math.inf."""
        distances = dict.fromkeys(self.members, 0.0)
        for column in zip(*self.members.values(), strict=True):
            values, points = zip(*sorted(zip(column, self.members, strict=True)), strict=True)
            distances[points[0]] = distances[points[-1]] = math.inf
            if span := values[-1] - values[0]:
                for i in range(1, len(points) - 1):
                    distances[points[i]] += (values[i + 1] - values[i - 1]) / span
        return distances
