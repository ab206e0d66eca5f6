"""The searches keep their protocol, follow their published rules, and beat their baselines."""

import math
import random
import statistics
from collections import Counter
from functools import partial
from itertools import combinations, product

import pytest

from ccwrap.search import baselines, mining, swarm
from ccwrap.search.patterns import Patterns
from ccwrap.search.problem import Archive, Grid, Memory, Sequences, dominates, run

GRID = Grid((6,) * 6, lambda point: max(0, sum(point) - 16) / 14)
SEQUENCES = Sequences(12, (0, 1, 2, 3, 4, 5), 9)
ON_GRIDS = [
    swarm.search,
    partial(swarm.search, particles=20, generations=30, published=True),
    baselines.genetic,
    partial(baselines.random, generations=10),
]
ON_SEQUENCES = [mining.search, partial(mining.search, published=True), *ON_GRIDS[2:], baselines.truncation]
EVERY = [*((method, GRID) for method in ON_GRIDS), *((method, SEQUENCES) for method in ON_SEQUENCES)]


def bowl(point):
    return 1 + sum((x - 3) ** 2 for x in point), sum(point)


def rejecting(point):
    return (math.inf, math.inf) if sum(point) % 3 == 0 else bowl(point)


def proposals(search, evaluate, limit=150):
    """Every point that it yields, repeats included."""
    found, costs = [], None
    while len(found) < limit:
        try:
            points = search.send(costs)
        except StopIteration:
            break
        assert points
        found += points
        costs = list(map(evaluate, points))
    return found


@pytest.mark.parametrize("evaluate", [bowl, rejecting, lambda _: (math.inf,), lambda _: (0.0,)])
@pytest.mark.parametrize("method, space", EVERY)
def test_starts_come_first_and_no_point_is_repeated_or_infeasible(method, space, evaluate):
    good = [(1,) * 6, (2,) * 6]
    starts = [good[0], (99,) * 6, good[0], (), (5,) * (6 if space is GRID else 10), good[1]]
    points = proposals(method(space, starts, 1), evaluate)
    first = good if space is GRID else [space.default, *good]
    assert points[: len(first)] == first
    assert len(set(points)) == len(points) > len(first)
    assert all(map(space.allows, points))
    assert points == proposals(method(space, starts, 1), evaluate)
    if method is not baselines.truncation:
        assert points != proposals(method(space, starts, 2), evaluate)


@pytest.mark.parametrize("method", ON_GRIDS)
def test_a_grid_with_little_or_nothing_in_it_ends_the_search(method):
    assert proposals(method(Grid((3, 3), lambda _: 1.0), [(0, 0)], 0), bowl) == []
    assert proposals(method(Grid((), lambda _: 0.0), [()], 0), bowl) == [()]
    assert proposals(method(Grid((1, 1), lambda _: 0.0), [], 0), bowl) == [(0, 0)]
    assert sorted(proposals(method(Grid((1, 2), lambda _: 0.0), [], 0), bowl)) == [(0, 0), (0, 1)]


@pytest.mark.parametrize("method", ON_SEQUENCES)
def test_a_space_of_one_sequence_ends_the_search(method):
    assert proposals(method(Sequences(1, (0,), 1), [], 0), bowl) == [(0,)]


def test_a_space_refuses_nonsense():
    with pytest.raises(ValueError, match="at least 1"):
        Grid((2, 0), lambda _: 0.0)
    with pytest.raises(ValueError, match="the default"):
        Sequences(3, (3,), 5)


@pytest.mark.parametrize("trials", [0, 1, 7, 41])
def test_run_stops_inside_a_generation(trials):
    calls = []
    tried = run(baselines.genetic(GRID, [], 0), lambda point: calls.append(point) or bowl(point), trials)
    assert list(tried) == calls and len(calls) == trials


def test_truncation_drops_passes_from_the_end():
    assert list(run(baselines.truncation(Sequences(9, (4, 5, 6), 5), [], 0), bowl, 99)) == [(4, 5, 6), (4, 5), (4,)]


def test_the_archive_is_the_pareto_front():
    draw, archive = random.Random(0), Archive()
    costs = {(i,): (x := draw.randrange(20), 20 - x + draw.randrange(6)) for i in range(60)}
    for point, cost in costs.items():
        archive.add(point, cost)
    front = {a for a in costs.values() if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in costs.values())}
    assert sorted(archive.members.values()) == sorted(front)
    assert not archive.add((99,), (math.inf, 0))
    assert dominates((5, 5), (math.inf, 0)) and not dominates((5, 5), (5, 5))


def test_crowding_favours_the_ends_and_the_gaps():
    archive = Archive()
    for x in 0, 1, 2, 10:
        archive.add((x,), (x, 10 - x))
    assert archive.crowding() == pytest.approx({(0,): math.inf, (1,): 0.4, (2,): 1.8, (10,): math.inf})


def test_personal_bests_go_by_feasibility_then_violation_then_dominance():
    grid = Grid((9,), lambda point: max(0, point[0] - 4) / 4)
    memory = Memory(grid)
    memory.costs = {(0,): (2, 2), (1,): (1, 2), (2,): (0, 3)}
    replaces = partial(swarm.replaces, grid, memory)
    for better, worse in ((0,), (5,)), ((5,), (8,)), ((1,), (0,)):
        assert replaces(better, worse) and not replaces(worse, better)
    assert not replaces((2,), (1,)) and not replaces((1,), (2,))


def test_an_infeasible_particle_follows_the_leader_by_its_violation():
    def step(violation, velocity=0.0):
        particle = swarm.Particle([50.0], [velocity], (50,))
        particle.move(Grid((200,), lambda _: violation), (60,), random.Random(0))
        return particle.position[0] - 50

    assert step(0.25) == pytest.approx(step(1) / 4) and step(1) > 0
    assert step(0.25, 2) - step(0.25) == pytest.approx(2)
    assert step(0, 2) - step(0) == pytest.approx(2 * swarm.INERTIA)


@pytest.mark.parametrize("method", ON_GRIDS[:2])
def test_the_swarm_finds_a_small_feasible_corner(method):
    grid = Grid((10,) * 6, lambda point: max(0, sum(point) - 8) / 46)  # 0.3% of it
    assert sum(bool(run(method(grid, [], seed), bowl, 1)) for seed in range(10)) >= 7


def test_the_worked_example():
    # A different pass leads each sequence, so that equal patterns are distinct entries.
    rows = [((3, 2, 1), 7, 9), ((3, 2, 4), 8, 9), ((1, 3, 2), 8, 9), ((4, 3, 2), 8, 10)]
    patterns = Patterns(
        {(10 + i, *row[0]): gain for row in rows for i, gain in enumerate(row[1:], 2 * rows.index(row))}
    )
    assert {n: (t.support, t.gain) for n, t in patterns.prefixes.children[3].children[2].children.items()} == {
        1: (2, 16),
        4: (2, 17),
    }
    assert patterns.after((3, 2)) == {1: 8, 4: 8.5}
    assert patterns.before((3, 2)) == {1: 8.5, 4: 9}

    draw = random.Random(0)
    put = partial(mining.put, Sequences(20, (0,), 9), patterns, (5, 6, 3, 2, 7))
    assert {put(slice(2, 4), True, draw) for _ in range(50)} == {(5, 6, 3, 2, 1), (5, 6, 3, 2, 4)}
    drawn = Counter(put(slice(2, 4), False, draw) for _ in range(20_000))
    shares = {point: count / 20_000 for point, count in drawn.items()}
    assert shares == pytest.approx({(5, 1, 3, 2, 7): 0.486, (5, 4, 3, 2, 7): 0.514}, abs=0.008)
    assert {put(slice(0, 2), True, draw)[2] for _ in range(300)} == set(range(20))  # nothing matches 5, 6


def test_prefixspan_agrees_with_counting_every_subsequence():
    draw = random.Random(0)
    database = {tuple(draw.choices(range(4), k=6)): draw.randint(1, 9) for _ in range(8)}
    patterns = Patterns(database, min_support=3)
    for pattern in product(range(4), repeat=3):
        gains = [gain for sequence, gain in database.items() if pattern in combinations(sequence, 3)]
        expected = sum(gains) / len(gains) if len(gains) >= 3 else None
        assert patterns.after(pattern[:2]).get(pattern[2]) == expected
        assert patterns.before(pattern[1:]).get(pattern[0]) == expected


def test_a_latin_hypercube_covers_every_position_evenly():
    for column in zip(*mining.latin_hypercube(SEQUENCES, 4, random.Random(0)), strict=True):
        assert sorted(number // 3 for number in column) == [0, 1, 2, 3]


def missing_from_a_hidden_order(point):
    hidden = (7, 1, 9, 3, 11, 8)
    longest = max(n for n in range(7) if set(combinations(hidden, n)) & set(combinations(point, n)))
    return (7 - longest + point.count(2),)


@pytest.mark.parametrize(
    "method, space, evaluate", [(swarm.search, GRID, bowl), (mining.search, SEQUENCES, missing_from_a_hidden_order)]
)
def test_a_search_is_ahead_of_its_baselines_early(method, space, evaluate):
    def best(search):
        return statistics.fmean(min(run(search(space, [], seed), evaluate, 60).values())[0] for seed in range(10))

    assert best(method) < min(best(baselines.genetic), best(baselines.random))
