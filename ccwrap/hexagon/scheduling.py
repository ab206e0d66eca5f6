"""From the model's forecasts for Hexagon loops to plans: try the likeliest, and keep what is estimated to gain."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ccwrap.core.plan import FunctionPlan, Hint
from ccwrap.hexagon import shapes
from ccwrap.hexagon.shapes import INTERVALS, SHAPES, Group

if TYPE_CHECKING:
    from ccwrap.hexagon.trials import Outcome

NO_GAIN = "no unroll factor or II that was tried is estimated to be faster on long loops and no slower on short ones"
LEAST_GAIN = 0.01  # a logarithm, of the whole function's
_TEST_PRICE = 0.03  # likewise, of a test for few trips and the copy that it leads to
Site = tuple[str, Group]  # a function's name, and loops of it
Choice = tuple[int, int]  # the numbers of a shape and an interval
Table = dict[Choice, "Outcome"]
TryOut = Callable[[Mapping[str, list[FunctionPlan]]], Mapping[str, Sequence["Outcome"]]]


class Forecast(NamedTuple):
    group: Group
    shapes: Sequence[int]  # the likeliest first
    intervals: Sequence[Sequence[float]]  # for each of those, what each interval is predicted to add
    hope: float = 0  # the gain of the function that its likeliest shape is predicted to give


def plan_of(group: Group, table: Table, choice: Choice) -> FunctionPlan | None:
    return shapes.plan(group, *choice, choice[1] and table[choice[0], 0].interval(table[0, 0]))


def extend(try_out: TryOut, tables: Mapping[Site, Table], choices: Mapping[Site, Iterable[Choice]]) -> None:
    """Add outcomes to the tables, with one compile. An interval needs its shape's outcome, and clang's own."""
    wanted: dict[str, list[FunctionPlan]] = {name: [] for name, _ in choices}
    places = []
    for (name, group), own in choices.items():
        for choice in own:
            if (plan := plan_of(group, tables[name, group], choice)) is not None:
                wanted[name] += [plan] * (plan not in wanted[name])
                places.append((tables[name, group], choice, name, wanted[name].index(plan)))
    outcomes = try_out(wanted)
    for table, choice, name, number in places:
        table[choice] = outcomes[name][number]


def ranked(table: Table, is_safe: bool = False) -> list[tuple[Choice, float]]:
    """The choices that were carried out, with their gains, the best first. Of equals, the first tried."""
    plain = table[0, 0].estimate
    met = ((choice, outcome.estimate) for choice, outcome in table.items() if outcome.is_met)
    gains = [(choice, each.gain(plain)) for choice, each in met if not is_safe or each.is_no_worse(plain)]
    return sorted(gains, key=lambda pair: -pair[1])


def sweep(try_out: TryOut, offered: Mapping[Site, Sequence[int]], best: int = len(SHAPES)) -> dict[Site, Table]:
    """Every shape on offer, and then every interval on clang's own shape and on the `best` others."""
    tables: dict[Site, Table] = {site: {} for site in offered}
    extend(try_out, tables, {site: [(shape, 0) for shape in (0, *own)] for site, own in offered.items()})

    def intervals(table: Table) -> list[Choice]:
        others = [shape for (shape, _), _ in ranked(table) if shape]
        return [(shape, interval) for shape in (0, *others[:best]) for interval in range(1, len(INTERVALS))]

    extend(try_out, tables, {site: intervals(table) for site, table in tables.items()})
    return tables


def _intervals(forecast: Forecast, table: Table) -> list[Choice]:
    """Those that are predicted to beat the best shape so far: the likeliest, and about half as many as the shapes."""
    gains, plain = dict(ranked(table)), table[0, 0]
    hopes = {
        (shape, interval): gains[shape, 0] + added[interval]
        for shape, added in zip(forecast.shapes, forecast.intervals, strict=True)
        for interval in range(1, len(INTERVALS))
        if gains.get((shape, 0), -math.inf) > -math.inf and table[shape, 0].interval(plain)
    }
    bar = max(LEAST_GAIN, *(gain for _, gain in ranked(table, is_safe=True)), 0)
    return sorted((c for c in hopes if hopes[c] > bar), key=lambda c: -hopes[c])[: len(forecast.shapes) // 2 + 1]


def best(tables: Mapping[Site, Table], name: str) -> tuple[FunctionPlan, float]:
    """Each of the function's loops at its best, and the sum of their gains. A loss on few trips brings `least`."""
    hints, total = dict[int, Hint](), 0.0
    for group, table in ((group, table) for (owner, group), table in tables.items() if owner == name):
        safe = dict(ranked(table, is_safe=True))
        lost = {choice: table[choice].estimate.losing_length(table[0, 0].estimate) for choice in safe}
        worth = {choice: gain - _TEST_PRICE * bool(lost[choice]) for choice, gain in safe.items()}
        choice = max(worth, key=worth.__getitem__, default=(0, 0))
        if worth.get(choice, 0) > LEAST_GAIN and (plan := plan_of(group, table, choice)):
            hints |= plan.with_hints(group, least=2 * lost[choice] or None).loops
            total += safe[choice]
    return FunctionPlan(loops=hints), total


def tried(
    try_out: TryOut,
    forecasts: Mapping[str, Sequence[Forecast]],
    known: Mapping[str, Outcome],
    may_try: Callable[[Site, int], bool],
) -> dict[Site, Table]:
    """Two compiles for all: of the shapes, and then of any intervals. `known` are functions' outcomes without hints."""
    by_site = {(name, each.group): each for name, own in forecasts.items() for each in own}
    tables: dict[Site, Table] = {site: {(0, 0): known[site[0]]} if site[0] in known else {} for site in by_site}
    shapes_of = {site: [0] * (site[0] not in known) + list(each.shapes) for site, each in by_site.items()}
    extend(try_out, tables, {site: [(shape, 0) for shape in own] for site, own in shapes_of.items()})
    wanted = {site: _intervals(each, tables[site]) for site, each in by_site.items()}
    extend(try_out, tables, {site: [c for c in own if may_try(site, c[0])] for site, own in wanted.items()})
    return tables
