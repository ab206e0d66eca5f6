"""AMPSO: a particle swarm over a grid with constraints, which keeps a Pareto archive.

An infeasible particle costs no trial, and is pulled towards the leader in proportion to its violation.

It differs from the published form, which `published=True` gives, in four ways:
- It has 4 particles, at the best starts and near the best, and not 20 that are placed uniformly.
- Nine times in ten the leader is the archive's fastest member, and not one of large crowding distance.
- Any faster point replaces a personal best, besides those that win by feasibility, violation and dominance.
- A particle on a known point restarts at an untried point beside the best.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ccwrap.search.problem import Archive, Grid, Memory, Point, Search, dominates

# Clerc and Kennedy's constriction constants, which are standard PSO's.
INERTIA = 0.7298
PULL = 1.49618
FOLLOW_BEST = 0.9  # the chance that the leader is the archive's best in the objective
SCATTER = 0.2  # the share of the best start's coordinates that a new particle changes
ATTEMPTS = 10  # to find a new point at one distance, before looking further out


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


def _nudge(grid: Grid, point: Point, draw: random.Random) -> Point:
    """Change one coordinate: to a value beside its own or, as often, to any."""
    i = draw.choice([i for i, size in enumerate(grid.sizes) if size > 1])
    reach = 1 if draw.random() < 0.5 else grid.sizes[i]
    value = draw.choice([x for x in range(grid.sizes[i]) if 0 < abs(x - point[i]) <= reach])
    return (*point[:i], value, *point[i + 1 :])


class Swarm:
    def __init__(self, grid: Grid, seed: int, published: bool) -> None:
        self.grid = grid
        self.published = published
        self.draw = random.Random(seed)
        self.memory = Memory(grid)
        self.archive = Archive()
        self.particles: list[Particle] = []

    def _near(self, centre: Point, changes: int, taken: Collection[Point]) -> Point | None:
        """A feasible point that was not tried yet."""
        if max(self.grid.sizes, default=1) > 1:
            for attempt in range(6 * ATTEMPTS):
                point = centre
                for _ in range(changes + attempt // ATTEMPTS):
                    point = _nudge(self.grid, point, self.draw)
                if point not in taken and self.memory.is_new(point):
                    return point
        return None

    def _best(self) -> Point:
        return min(self.archive.members, key=self.memory.objective)

    def _leader(self) -> Point:
        if not self.archive.members:
            return min((particle.point for particle in self.particles), key=self.grid.violation)
        if not self.published and self.draw.random() < FOLLOW_BEST:
            return self._best()
        crowding = self.archive.crowding()
        return max(self.draw.choices(list(crowding), k=2), key=crowding.__getitem__)

    def ask(self, points: Sequence[Point]) -> Search:
        yield from self.memory.ask(points)
        for point in points:
            if point in self.memory.costs:
                self.archive.add(point, self.memory.costs[point])

    def populate(self, starts: Sequence[Point], count: int) -> None:
        points = sorted(starts, key=self.memory.objective)[:count]
        changes = max(1, round(SCATTER * len(self.grid.sizes)))
        while len(points) < count:
            near = self._near(self._best(), changes, points) if self.archive.members and not self.published else None
            points.append(near or self.grid.sample(self.draw))
        self.particles = [Particle.at(point) for point in points]

    def evaluate(self) -> Search:
        yield from self.ask([particle.point for particle in self.particles])
        for particle in self.particles:
            faster = self.memory.objective(particle.point) < self.memory.objective(particle.best)
            if (faster and not self.published) or replaces(self.grid, self.memory, particle.point, particle.best):
                particle.best = particle.point

    def move(self) -> None:
        taken: set[Point] = set()
        for particle in self.particles:
            particle.move(self.grid, self._leader(), self.draw)
            # A swarm on a coarse grid soon stands still, so a particle that would learn nothing starts again.
            if not self.published and (particle.point in self.memory.costs or particle.point in taken):
                centre = self._best() if self.archive.members else particle.point
                particle.position = [float(x) for x in self._near(centre, 1, taken) or particle.point]
            taken.add(particle.point)


def search(
    grid: Grid, starts: Sequence[Point], seed: int, particles: int = 4, generations: int = 150, published: bool = False
) -> Search:
    """The starts come first, as a generation of their own. The published form has 20 particles and 30 generations."""
    swarm = Swarm(grid, seed, published)
    starts = [start for start in dict.fromkeys(starts) if grid.holds(start)]
    yield from swarm.ask(starts)
    swarm.populate(starts, particles)
    for _ in range(generations):
        yield from swarm.evaluate()
        swarm.move()
