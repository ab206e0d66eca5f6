"""Which trials a compile has time for. Each is a copy of its function, and costs what clang's own code for it did."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ccwrap.core.plan import FunctionPlan
from ccwrap.hexagon import shapes
from ccwrap.hexagon.scheduling import Forecast, Site
from ccwrap.program.module import Module

NO_TIME = "the file has more loops than a compile has time to try"
# In instructions, once unrolled, of all the copies for one file.
_LEAST, _TIMES_THE_FILE, _MOST = 700, 1.5, 20_000


class Purse:
    def __init__(self, module: Module, left: float) -> None:
        self._module, self.left = module, left

    def buys(self, site: Site, shape: int, extra: int = 0) -> bool:
        cost = shapes.size(self._module.functions[site[0]], site[1], shape) + extra
        if is_enough := cost <= self.left:
            self.left -= cost
        return is_enough


def affordable(
    module: Module, forecasts: Mapping[str, Sequence[Forecast]], bases: Mapping[str, FunctionPlan]
) -> tuple[dict[str, list[Forecast]], float]:
    """And what is left. Every loop's likeliest shape goes before any one's second, and the most promising first."""
    purse = Purse(module, min(_LEAST + _TIMES_THE_FILE * module.size, _MOST))
    queue = [(name, each) for name, own in forecasts.items() for each in own]
    queue.sort(key=lambda entry: -entry[1].hope)
    bought = {(name, each.group): list[int]() for name, each in queue}
    unpaid = {name: module.functions[name].size for name in forecasts if bases[name]}  # to compare its shapes with
    for rank in range(len(shapes.SHAPES)):
        for name, each in queue:
            site = name, each.group
            if rank < len(each.shapes) and purse.buys(site, each.shapes[rank], unpaid.get(name, 0)):
                bought[site].append(rank)
                unpaid.pop(name, None)
    found = {name: list[Forecast]() for name in forecasts}
    for name, each in queue:
        if ranks := bought[name, each.group]:
            own_shapes, intervals = [each.shapes[rank] for rank in ranks], [each.intervals[rank] for rank in ranks]
            found[name].append(each._replace(shapes=own_shapes, intervals=intervals))
    return found, purse.left
