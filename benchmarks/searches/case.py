"""One problem that all the searches are given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ccwrap.search.problem import Costs, Point, Space


@dataclass(frozen=True)
class Case:
    name: str
    space: Space
    starts: tuple[Point, ...]
    evaluate: Callable[[Point], Costs]  # the objective is relative to that of no plan
