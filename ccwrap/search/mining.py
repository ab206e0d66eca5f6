"""FHIA-FSM: improve pass sequences with the subsequences that are frequent among the good ones."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from ccwrap.search.patterns import Patterns
from ccwrap.search.problem import Memory, Point, Search, Sequences

MAX_PIECE = 3


def latin_hypercube(space: Sequences, count: int, draw: random.Random) -> list[Point]:
    """At every position, one sample falls in each of `count` equal parts of the passes."""
    columns = [
        [int((part + draw.random()) * space.passes / count) for part in draw.sample(range(count), count)]
        for _ in space.default
    ]
    return list(zip(*columns, strict=True))


def overwrite(
    space: Sequences, patterns: Patterns, solution: Point, piece: slice, after: bool, draw: random.Random
) -> Point:
    """Put a mined pass after or before a piece of the solution, which grows if the piece is at that end."""
    gains = patterns.after(solution[piece]) if after else patterns.before(solution[piece])
    number = draw.choices(list(gains), list(gains.values()))[0] if gains else draw.randrange(space.passes)
    if after:
        return (*solution[: piece.stop], number, *solution[piece.stop + 1 :])
    return (*solution[: max(piece.start - 1, 0)], number, *solution[piece.start :])


def _neighbour(space: Sequences, patterns: Patterns, solution: Point, draw: random.Random) -> Point:
    length = draw.randint(1, min(MAX_PIECE, len(solution)))
    start = draw.randint(0, len(solution) - length)
    return overwrite(space, patterns, solution, slice(start, start + length), draw.random() < 0.5, draw)


def _gain(default: float, cost: float) -> float:
    return (default - cost) / abs(default) if 0 < abs(default) < math.inf else 1.0


def search(
    space: Sequences,
    starts: Sequence[Point],
    seed: int,
    population: int = 10,
    generations: int = 100,
    published: bool = False,
) -> Search:
    draw, memory = random.Random(seed), Memory(space)
    solutions = [point for point in dict.fromkeys([space.default, *starts]) if space.allows(point)]
    solutions += latin_hypercube(space, max(population - len(solutions), 0), draw)
    yield from memory.ask(solutions)
    cost, default = memory.objective, memory.objective(space.default)
    for _ in range(generations - 1):
        patterns = Patterns({point: _gain(default, cost(point)) for point in solutions if cost(point) < default})
        neighbours = [_neighbour(space, patterns, solution, draw) for solution in solutions]
        yield from memory.ask(neighbours)
        solutions = [min(pair, key=cost) for pair in zip(solutions, neighbours, strict=True)]
