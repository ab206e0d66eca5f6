"""FHIA-FSM: improve pass sequences with the subsequences that are frequent among the good ones.

Sequences that beat the default are mined by PrefixSpan into a prefix tree and a suffix tree. An edit takes a piece of a
sequence, and puts a pass after or before it, drawn by its average gain in the tree.

It differs from the published form, which `published=True` gives, in four ways:
- Beside the default and the starts, the first generation has two truncations and only three hypercube samples.
- A neighbour has a deleted piece, up to ten insertions or overwrites, both, or a random tail, and not one overwrite.
- Mined passes serve three edits of ten, and not each one whose piece matches.
- Parents are the 8 best so far, by tournament, where the newer wins a tie. The published form keeps each solution until
  its neighbour beats it.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from ccwrap.search.patterns import Patterns
from ccwrap.search.problem import Memory, Point, Search, Sequences

MAX_PIECE = 3
DATABASE = 20  # the best sequences, which are mined
SAMPLES = 3  # of the Latin hypercube
# Most single edits leave the code as it was, which wastes a trial. So a neighbour has several.
MAX_EDITS = 10
SPLICE, DELETE, INSERT = 0.3, 0.4, 0.7  # the chance of each kind of edit
EXPLORE = 0.7  # the chance of a uniform pass, since mining can only suggest those already in use


def latin_hypercube(space: Sequences, count: int, draw: random.Random) -> list[Point]:
    """At every position, one sample falls in each of `count` equal parts of the passes."""
    columns = [
        [int((part + draw.random()) * space.passes / count) for part in draw.sample(range(count), count)]
        for _ in space.default
    ]
    return list(zip(*columns, strict=True))


def put(
    space: Sequences,
    patterns: Patterns,
    solution: Point,
    piece: slice,
    after: bool,
    draw: random.Random,
    insert: bool = False,
) -> Point:
    """Overwrite the element after or before a piece with a mined pass. At an end, the solution grows."""
    gains = patterns.after(solution[piece]) if after else patterns.before(solution[piece])
    number = draw.choices(list(gains), list(gains.values()))[0] if gains else draw.randrange(space.passes)
    lost = 0 if insert else 1
    if after:
        return (*solution[: piece.stop], number, *solution[piece.stop + lost :])
    return (*solution[: max(piece.start - lost, 0)], number, *solution[piece.start :])


def _piece(solution: Point, longest: int, draw: random.Random) -> slice:
    length = draw.randint(1, min(longest, len(solution)))
    start = draw.randint(0, len(solution) - length)
    return slice(start, start + length)


def _edit(space: Sequences, patterns: Patterns, solution: Point, draw: random.Random, insert: bool = False) -> Point:
    return put(space, patterns, solution, _piece(solution, MAX_PIECE, draw), draw.random() < 0.5, draw, insert)


def _neighbour(space: Sequences, patterns: Patterns, solution: Point, draw: random.Random) -> Point:
    if draw.random() < SPLICE:
        tail = space.sample(draw)
        return (solution[: draw.randint(0, len(solution))] + tail[draw.randrange(len(tail)) :])[: space.max_length]
    if draw.random() < DELETE and len(solution) > 1:
        piece = _piece(solution, len(solution) // 2, draw)
        solution = solution[: piece.start] + solution[piece.stop :]
        if draw.random() < 0.5:
            return solution
    for _ in range(draw.randint(1, MAX_EDITS)):
        source = Patterns({}) if draw.random() < EXPLORE else patterns
        solution = _edit(space, source, solution, draw, draw.random() < INSERT and len(solution) < space.max_length)
    return solution[: space.max_length]


def _mine(space: Sequences, memory: Memory, solutions: Sequence[Point]) -> Patterns:
    """Only sequences that beat the default count. A gain's scale does not matter to the draw."""
    default = memory.objective(space.default)
    better = (point for point in solutions if memory.objective(point) < default)
    return Patterns({point: default - memory.objective(point) if default < math.inf else 1.0 for point in better})


def _as_published(space: Sequences, first: list[Point], draw: random.Random, size: int, generations: int) -> Search:
    memory = Memory(space)
    solutions = first + latin_hypercube(space, max(size - len(first), 0), draw)
    yield from memory.ask(solutions)
    for _ in range(generations - 1):
        patterns = _mine(space, memory, solutions)
        neighbours = [_edit(space, patterns, solution, draw) for solution in solutions]
        yield from memory.ask(neighbours)
        solutions = [min(pair, key=memory.objective) for pair in zip(solutions, neighbours, strict=True)]


def _as_shipped(space: Sequences, first: list[Point], draw: random.Random, size: int, generations: int) -> Search:
    memory = Memory(space)
    # These two ask whether the default's passes help at all, and whether its last ones do.
    shortened = [space.default[:1], space.default[: len(space.default) * 2 // 3]]
    yield from memory.ask(first + shortened + latin_hypercube(space, SAMPLES, draw))
    for _ in range(generations - 1):
        # The newer of two equals comes first, so that the search drifts across a plateau.
        ranked = sorted(reversed(memory.costs), key=memory.objective)  # noqa: C414
        patterns, best = _mine(space, memory, ranked[:DATABASE]), ranked[:size]
        parents = best[:1] + [best[min(draw.choices(range(len(best)), k=2))] for _ in range(size - 1)]
        yield from memory.ask(_neighbour(space, patterns, parent, draw) for parent in parents)


def search(
    space: Sequences,
    starts: Sequence[Point],
    seed: int,
    population: int = 8,
    generations: int = 100,
    published: bool = False,
) -> Search:
    """The first generation begins with the default and then the starts. Only the first cost is used."""
    first = [point for point in dict.fromkeys([space.default, *starts]) if space.allows(point)]
    return (_as_published if published else _as_shipped)(space, first, random.Random(seed), population, generations)
