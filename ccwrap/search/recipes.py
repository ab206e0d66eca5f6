"""Search for the smallest recipe of every function of a file at once. Mining and `ccwrap tune` share it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ccwrap.core import files, steps
from ccwrap.core.plan import SizePlan
from ccwrap.core.steps import Recipe
from ccwrap.search import mining
from ccwrap.search.lockstep import Lockstep
from ccwrap.search.problem import Point, Search, Sequences
from ccwrap.size.objects import Object
from ccwrap.size.recompiler import Recompiler


def sequence_search(names: Recipe, starts: Sequence[Recipe], seed: str, population: int, generations: int) -> Search:
    """The first start, which must hold a step, takes the place of the default sequence."""
    points: list[Point] = [tuple(map(names.index, start)) for start in starts]
    space = Sequences(len(names), points[0], steps.MAX_LENGTH)
    return mining.search(space, points[1:], int(files.digest(seed)[:8], 16), population, generations)


def trials(
    recompiler: Recompiler,
    starts: Mapping[str, Sequence[Recipe]],
    file: Recipe,
    seed: int,
    size: tuple[int, int],
    extra: Sequence[str] = (),
) -> Iterator[tuple[SizePlan, Object]]:
    """Each compile tries the next recipe of every function's own search. `size` is its population and generations."""
    names = steps.names(recompiler.family)
    searches = Lockstep({name: sequence_search(names, own, f"{seed} {name}", *size) for name, own in starts.items()})
    while points := searches.points:
        own = {name: points.get(recompiler.twins.get(name, name), point) for name, point in points.items()}
        plan = SizePlan({name: tuple(names[number] for number in point) for name, point in own.items()}, file)
        plan = recompiler.admitted(plan)
        made = recompiler.compile(plan, extra)
        yield plan, made
        searches.tell(recompiler.shared_costs(made))
