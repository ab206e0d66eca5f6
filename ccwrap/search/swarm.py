"""AMPSO: a particle swarm over a grid with constraints, which keeps a Pareto archive."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from ccwrap.search.problem import Archive, Grid, Memory, Point, Search, dominates

# Clerc and Kennedy's constriction constants, which are standard PSO's.
INERTIA = 0.7298
PULL = 1.49618


@dataclass
class Particle:
    position: list[float]
    velocity: list[float]
    best: Point

    @classmethod
    def at(cls, point: Point) -> Particle:
        return cls([float(x) for x in point], [0.0] * len(point), point)

    @property
    def point(self) -> Point:
        return tuple(round(x) for x in self.position)

    def move(self, grid: Grid, leader: Point, draw: random.Random) -> None:
        """Far outside the constraints it follows the leader, and near their boundary it explores."""
        violation = grid.violation(self.point)
        inertia, follow = (1.0, violation) if violation else (INERTIA, 1.0)
        for i, x in enumerate(self.position):
            own, social = draw.random() * (self.best[i] - x), draw.random() * (leader[i] - x)
            velocity = inertia * self.velocity[i] + PULL * (own + follow * social)
            self.position[i] = min(max(x + velocity, 0), grid.sizes[i] - 1)
            self.velocity[i] = velocity if self.position[i] == x + velocity else 0.0


def replaces(grid: Grid, memory: Memory, point: Point, best: Point) -> bool:
    """The order of personal bests: feasible first, then the lower violation, then dominance."""
    violations = grid.violation(point), grid.violation(best)
    if any(violations):
        return violations[0] < violations[1]
    return dominates(memory.costs[point], memory.costs[best])


def search(
    grid: Grid, starts: Sequence[Point], seed: int, particles: int = 20, generations: int = 30, published: bool = False
) -> Search:
    draw, memory, archive = random.Random(seed), Memory(grid), Archive()
    points = [start for start in dict.fromkeys(starts) if grid.holds(start)]
    swarm = [Particle.at(point) for point in points + [grid.sample(draw) for _ in range(particles - len(points))]]
    for _ in range(generations):
        yield from memory.ask(particle.point for particle in swarm)
        for particle in swarm:
            if particle.point in memory.costs:
                archive.add(particle.point, memory.costs[particle.point])
            if replaces(grid, memory, particle.point, particle.best):
                particle.best = particle.point
        crowding = archive.crowding() or {min((particle.point for particle in swarm), key=grid.violation): math.inf}
        for particle in swarm:
            particle.move(grid, max(draw.choices(list(crowding), k=2), key=crowding.__getitem__), draw)
