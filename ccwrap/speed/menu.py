"""The model's offers for one function, and the best plan among those that the plugin will carry out.

The model cannot know which jams are legal. So it prices every choice that is worth having, and those
that the plugin refuses are struck out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

from ccwrap.core.plan import FunctionPlan, Jam, Tiling
from ccwrap.speed.choices import ALIGN, OPTIONS, TILINGS, WHOLE, plan_of

Kind = tuple[int, bool]  # a loop, and whether its jam is in vectors
LEAST = 0.03  # the share of a function's time that a plan must save
_FOR_MOVING_DATA = 0.5  # libraries are full of functions that fill and copy, and those are seldom hot


class Offer(NamedTuple):
    loop: int  # -1 for the whole function
    option: int  # an index into OPTIONS
    cloned: bool
    worth: float  # the share of the function's time that it saves, less the margin for risk and its price
    saving: float  # the share that it is expected to save


@dataclass(frozen=True)
class Menu:
    """A loop's offer counts on top of the offer for the function with no plan, or with a clone alone."""

    parents: list[int]
    offers: list[Offer]
    clone: Offer  # the clone alone, which may be worth less than nothing and still pay as a part
    align: bool  # whether a planned function is better aligned
    least: float = LEAST  # what a plan must be worth

    @property
    def has_cloned(self) -> bool:
        """Such offers may pay once there is a copy anyway."""
        return any(offer.cloned for offer in self.offers)

    def for_moving_data(self) -> Menu:
        return replace(self, least=_FOR_MOVING_DATA)

    def narrowed(self, allowed: Callable[[Offer], bool]) -> Menu:
        """Of the offers that stand or fall together, only the best that is allowed."""
        kept: dict[object, Offer] = {}
        for offer in sorted(self.offers, key=lambda offer: -offer.worth):
            option = OPTIONS[offer.option]
            kind = option if isinstance(option, Tiling) else option.vector if isinstance(option, Jam) else None
            if (group := (offer.loop, offer.cloned, kind)) not in kept and allowed(offer):
                kept[group] = offer
        return replace(self, offers=list(kept.values()))

    def without(self, loops: Collection[int], clones: bool) -> Menu:
        """Without the offers for these loops, and perhaps all with a clone."""
        return replace(self, offers=[o for o in self.offers if o.loop not in loops and not (clones and o.cloned)])

    def with_clone_paid_for(self) -> Menu:
        """For a function that gets a wide copy in any case."""
        offers = [offer for offer in self.offers if offer.cloned]
        return replace(self, offers=offers, clone=self.clone._replace(worth=max(self.clone.worth, 0)))

    def _best(self, parent: int, by_loop: dict[int, Offer]) -> list[Offer]:
        """No two in one nest."""
        picked: list[Offer] = []
        for loop in (loop for loop, its_parent in enumerate(self.parents) if its_parent == parent):
            picked += max(self._best(loop, by_loop), [by_loop[loop]] if loop in by_loop else [], key=_worth)
        return picked

    def _for_loops(self, offers: list[Offer], cloned: bool, tiling: Tiling) -> list[Offer]:
        usable = (o for o in offers if OPTIONS[o.option] == tiling or not isinstance(OPTIONS[o.option], Tiling))
        by_loop = {o.loop: o for o in sorted(usable, key=lambda o: o.worth) if o.cloned == cloned and o.loop >= 0}
        picked = self._best(-1, by_loop)
        if not cloned:
            return picked
        return [self.clone, *picked] if _worth(picked) > self.least else []

    def choose(self, refused: Collection[Kind] = (), can_tile: bool = True) -> tuple[FunctionPlan, float]:
        """The plan, which is empty to abstain, and the function's predicted speed-up."""
        offers = [
            offer
            for offer in self.offers
            if not (isinstance(option := OPTIONS[offer.option], Jam) and (offer.loop, option.vector) in refused)
            and (can_tile or not isinstance(option, Tiling))
        ]
        # A function has one tiling, so each is tried in turn.
        tilings = [tiling for tiling in TILINGS if any(OPTIONS[o.option] == tiling for o in offers)] or TILINGS[:1]
        plans = [self._for_loops(offers, cloned, tiling) for cloned in (False, True) for tiling in tilings]
        picked = max([*plans, *([offer] for offer in offers if offer.loop < 0)], key=_worth)
        if not picked or _worth(picked) <= self.least:
            return FunctionPlan(), 1.0
        return self._plan(picked), round(1 / max(1 - sum(offer.saving for offer in picked), 0.01), 2)

    def _plan(self, picked: list[Offer]) -> FunctionPlan:
        plan = plan_for(picked)
        return replace(plan, align=ALIGN.align, align_loops=ALIGN.align_loops) if self.align else plan

    def to_data(self) -> list[Any]:
        return list(astuple(self))

    @classmethod
    def from_data(cls, data: list[Any]) -> Menu:
        parents, offers, clone, align, least = data
        return cls(parents, [Offer(*offer) for offer in offers], Offer(*clone), align, least)


def merged(parents: list[int], parts: Sequence[tuple[Sequence[int], float, Menu]], copy: float) -> Menu:
    """From the menus of a function's nests, each with its loops' numbers and its heat. `copy` is a clone's price."""
    hottest, total = max((heat for _, heat, _ in parts), default=1), sum(heat for _, heat, _ in parts)
    offers = [
        Offer(
            loops[o.loop],
            o.option,
            o.cloned,
            round(o.worth - (1 - heat / hottest) * o.saving, 4),
            o.saving * heat / total,
        )
        for loops, heat, menu in parts
        for o in menu.offers
        if o.loop >= 0
    ]
    gain = sum(menu.clone.saving * heat / total for _, heat, menu in parts)
    clone = Offer(-1, 0, True, round(gain - copy, 4), gain)
    return Menu(parents, [offer for offer in offers if offer.worth > 0], clone, all(menu.align for _, _, menu in parts))


def plan_for(picked: list[Offer]) -> FunctionPlan:
    options = ((offer.loop, OPTIONS[offer.option]) for offer in picked)
    chosen = {loop: option for loop, option in options if not isinstance(option, FunctionPlan)}
    plan = plan_of(chosen) if chosen else WHOLE[picked[0].option]
    # To plan the copy for plain processors as well would double the code and the compile time.
    return replace(plan, clone="avx2-alone" if plan else "avx2") if picked[0].cloned else plan


def _worth(offers: list[Offer]) -> float:
    return sum(offer.worth for offer in offers)
