"""Coding-style choices that apply to a whole kernel and leave its meaning alone."""

from dataclasses import dataclass
from random import Random
from typing import Literal

Layout = Literal["flat", "pitched", "rows", "function", "vla"]
Passing = Literal["arguments", "struct", "unpacked"]

_LAYOUTS: tuple[Layout, ...] = ("flat", "pitched", "rows", "function", "vla")
_PASSINGS: tuple[Passing, ...] = ("arguments", "struct", "unpacked")


@dataclass(frozen=True)
class Style:
    index: str
    layout: Layout
    passing: Passing
    restrict: bool
    shared_extent: bool
    constant_extent: bool
    macros: bool

    @property
    def signed(self) -> bool:
        return self.index in ("int", "long")


def random_style(rng: Random) -> Style:
    layout = rng.choices(_LAYOUTS, (56, 13, 14, 8, 9))[0]
    restrict = rng.random() < 0.1
    plain = restrict or layout == "vla"
    return Style(
        index=rng.choices(("int", "size_t", "long", "unsigned"), (62, 20, 9, 9))[0],
        layout=layout,
        passing="arguments" if plain else rng.choices(_PASSINGS, (82, 9, 9))[0],
        restrict=restrict,
        shared_extent=rng.random() < 0.35,
        constant_extent=rng.random() < 0.13,
        macros=rng.random() < 0.5,
    )
