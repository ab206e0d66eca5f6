"""Coding-style choices that apply to a whole kernel and leave its meaning alone."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

Layout = Literal["flat", "pitched", "rows", "function", "vla", "table", "record", "class", "strided"]
Passing = Literal["arguments", "struct", "unpacked", "object"]

_LAYOUTS: tuple[Layout, ...] = ("flat", "pitched", "rows", "function", "vla")
_PASSINGS: tuple[Passing, ...] = ("arguments", "struct", "unpacked")
_APPLICATION_LAYOUTS: tuple[Layout | None, ...] = ("table", "record", "class", "strided", None)


@dataclass(frozen=True)
class Style:
    index: str
    layout: Layout
    passing: Passing
    restrict: bool
    shared_extent: bool
    constant_extent: bool
    macros: bool
    revised: bool = False  # drawn by `revised_style`
    bumped: bool = False
    helpers: bool = False
    repeated: bool = False
    modes: bool = False

    @property
    def signed(self) -> bool:
        return self.index in ("int", "long")

    @property
    def sizes_in_memory(self) -> bool:
        return self.passing in ("struct", "object") or self.layout in ("record", "class")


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


def revised_style(rng: Random) -> Style:
    """About two times in three, adds the idioms of applications and libraries to a random style."""
    style = replace(random_style(rng), revised=True)
    if rng.random() < 0.33:
        return style
    layout = rng.choices(_APPLICATION_LAYOUTS, (17, 14, 19, 10, 40))[0]
    if layout:
        style = replace(style, layout=layout, passing="arguments", restrict=False)
    if style.layout not in ("record", "class", "vla") and rng.random() < (0.15 if layout else 0.45):
        style = replace(style, passing="object", restrict=False)
    return replace(
        style,
        bumped=layout != "strided" and rng.random() < (0.2 if layout in ("table", "record") else 0.45),
        helpers=rng.random() < 0.3,
        repeated=rng.random() < 0.3,
        modes=rng.random() < 0.15,
    )
