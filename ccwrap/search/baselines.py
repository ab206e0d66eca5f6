"""What the searches are measured against: random sampling, a genetic algorithm, and truncation."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from ccwrap.search.problem import Grid, Memory, Point, Search, Sequences, Space

POPULATION = 40
CROSSOVER = 0.6
MUTATION = 0.3


def _first(space: Space, starts: Sequence[Point]) -> list[Point]:
    points = [space.default, *starts] if isinstance(space, Sequences) else starts
    return [point for point in dict.fromkeys(points) if space.allows(point)]


def random(space: Space, starts: Sequence[Point], seed: int, generations: int = 500) -> Search:
    draw, memory = Random(seed), Memory(space)
    yield from memory.ask(_first(space, starts))
    for _ in range(generations):
        yield from memory.ask(space.sample(draw) for _ in range(POPULATION))


def _child(space: Space, mother: Point, father: Point, draw: Random) -> Point:
    """One-point crossover, then a new value for one gene."""
    genes = list(mother)
    if draw.random() < CROSSOVER and (shorter := min(len(mother), len(father))) > 1:
        cut = draw.randrange(1, shorter)
        genes[cut:] = father[cut:]
    if draw.random() < MUTATION and genes:
        i = draw.randrange(len(genes))
        genes[i] = draw.randrange(space.sizes[i] if isinstance(space, Grid) else space.passes)
    return tuple(genes)


def genetic(space: Space, starts: Sequence[Point], seed: int, generations: int = 50) -> Search:
    """Parents win tournaments of two, by violation and then by objective. The best always survives."""
    draw, memory = Random(seed), Memory(space)

    def rank(point: Point) -> tuple[float, float]:
        return space.violation(point) if isinstance(space, Grid) else 0.0, memory.objective(point)

    population = _first(space, starts)
    population += [space.sample(draw) for _ in range(POPULATION - len(population))]
    for _ in range(generations):
        yield from memory.ask(population)
        ranked = sorted(population, key=rank)
        population = ranked[:1]
        while len(population) < POPULATION:
            mother, father = (ranked[min(draw.sample(range(len(ranked)), 2))] for _ in range(2))
            population.append(_child(space, mother, father, draw))


def truncation(space: Sequences, starts: Sequence[Point], seed: int) -> Search:
    """Drop passes from the end of the default, one by one. It draws nothing, so the seed is unused."""
    memory = Memory(space)
    yield from memory.ask(_first(space, starts))
    yield from memory.ask(space.default[:length] for length in reversed(range(1, len(space.default))))
