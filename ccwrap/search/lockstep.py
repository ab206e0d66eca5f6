"""Many searches whose points are tried together, as one compile tries a different recipe on each function."""

from __future__ import annotations

from collections.abc import Mapping

from ccwrap.search.problem import Costs, Point, Search, advance


class Lockstep:
    def __init__(self, searches: Mapping[str, Search]) -> None:
        self._searches = searches
        self._generations = {name: next(search, []) for name, search in searches.items()}
        self._costs: dict[str, list[Costs]] = {name: [] for name in searches}

    @property
    def points(self) -> dict[str, Point]:
        """The next point of each search that has not ended."""
        return {name: points[len(self._costs[name])] for name, points in self._generations.items() if points}

    def tell(self, costs: Mapping[str, float]) -> None:
        for name in self.points:
            self._costs[name].append((costs[name],))
            if len(self._costs[name]) == len(self._generations[name]):
                self._generations[name] = advance(self._searches[name], self._costs[name])
                self._costs[name] = []
