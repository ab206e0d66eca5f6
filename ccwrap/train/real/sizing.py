"""Choose a recipe's sizes, measure its blocks at each, and check that it can be run over and over."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ccwrap.train.real.guesses import REAL_DATA
from ccwrap.train.real.probing import Outcome, Prober, Trial
from ccwrap.train.real.recipe import DOMINANT, SMALL_SIZES, Block, Field, Recipe, Span, constant, pointer, uniform

MIN_LOOP_SHARE = 0.7
_SMALL_BUDGET, _BUDGET = 4_000_000, 120_000_000
_LONG_PERIOD = 16
_FIRST_SIZE = 24
_NOMINAL_SIZES = (40, 72)  # for a function whose work is fixed
_ALLOCATION_OVERHEAD = 128
_MAX_STEPS, _MAX_FAILURES, _MAX_GROWTH = 8, 3, 40
# A triangular solve overflows on a large random matrix, and repeated products of random factors vanish.
_TAME_DATA = (uniform(0.9, 1.1), DOMINANT)


@dataclass(frozen=True)
class _Goal:
    seconds: float
    bytes: int
    size: int


_MODERATE, _LARGE = _Goal(0.15e-3, 1 << 20, 4000), _Goal(1.6e-3, 8 << 20, 200_000)


class Unfit(Exception):
    """The recipe cannot be timed. The message is the reason."""


@dataclass(frozen=True)
class _Point:
    size: int
    outcome: Outcome
    seconds: float
    bytes: int


def _bytes(recipe: Recipe, spans: Sequence[Span], number: int = 0, only_restored: bool = False) -> int:
    """Of a block and all below it: in the arena, or only those that are copied to restore it."""
    block, count = recipe.blocks[number], sum(spans[number])
    own = block.size * count * block.restored
    if not only_restored:
        own += block.size * count + _ALLOCATION_OVERHEAD
    below = (f.copies * _bytes(recipe, spans, int(f.fill.b), only_restored) for f in block.fields if f.fill.kind == "p")
    return own + count * sum(below)


def _restoring(recipe: Recipe, outcomes: Sequence[Outcome]) -> Recipe:
    changed = frozenset[int]().union(*(outcome.changed for outcome in outcomes))
    blocks = (block._replace(restored=block.restored or i in changed) for i, block in enumerate(recipe.blocks))
    return replace(recipe, blocks=tuple(blocks))


def _period(prober: Prober, recipe: Recipe, once: Outcome) -> int:
    """Restoring is timed with the function, so it is done seldom where the calls in between stay alike."""
    if 16 * _bytes(recipe, once.spans, only_restored=True) <= once.instructions:
        return 1
    [often] = prober.trace([Trial(recipe, SMALL_SIZES[-1], _LONG_PERIOD * _SMALL_BUDGET, _LONG_PERIOD)])
    is_steady = often.sound and often.spans == once.spans and 0.85 < often.last_instructions / once.instructions < 1.15
    return _LONG_PERIOD if is_steady else 1


def _measure(prober: Prober, recipe: Recipe, size: int) -> _Point | None:
    [traced] = prober.trace([Trial(recipe, size, _BUDGET)])
    if not traced.sound:
        return None
    recipe = _restoring(recipe, [traced])
    plain = prober.time(Trial(recipe, size, calls=recipe.period, spans=traced.spans))
    return _Point(size, traced, plain.seconds, _bytes(recipe, traced.spans)) if plain.sound else None


def _rounded(size: float) -> int:
    """Not a multiple of a large power of two, whose rows would all fall in one cache set."""
    result = int(size) // 8 * 8 if size > 64 else int(size) // 2 * 2
    return result - 8 if result > 64 and result % 64 == 0 else result


def _grow(prober: Prober, recipe: Recipe, points: list[_Point], goal: _Goal) -> bool:
    """Append larger points until one meets the goal. False if the function failed at a larger size."""
    narrow = [f for block in recipe.blocks for f in block.fields if f.type in "hH" and f.fill.kind == "c" and f.fill.a]
    limit = min(goal.size, 8000) if narrow else goal.size
    failures, other = 0, points[-2]
    for _ in range(_MAX_STEPS):
        last = points[-1]
        step = math.log(last.size / other.size)
        work_power = max(1, math.log(last.outcome.instructions / other.outcome.instructions) / step)
        memory_power = max(1, math.log(last.bytes / other.bytes) / step)
        factor = min((goal.seconds / last.seconds) ** (1 / work_power), (goal.bytes / last.bytes) ** (1 / memory_power))
        size = _rounded(min(last.size * min(factor, _MAX_GROWTH ** (1 / work_power)), limit))
        if failures == _MAX_FAILURES or (size / last.size) ** work_power < 1.4:
            break
        point = _measure(prober, recipe, size)
        if not point:
            failures, limit = failures + 1, int(math.sqrt(size * last.size))
        elif point.bytes > 1.05 * goal.bytes or point.seconds > 2 * goal.seconds:
            other, limit = point, int(size * 0.95)
        elif point.outcome.instructions < 1.1 * last.outcome.instructions:
            break
        else:
            other = last
            points.append(point)
    return not failures


def _points(prober: Prober, recipe: Recipe) -> tuple[_Point, _Point, bool]:
    """The moderate and the large one, and whether a failure kept them small."""
    points = [point for size in (SMALL_SIZES[-1], _FIRST_SIZE) if (point := _measure(prober, recipe, size))]
    if len(points) < 2:
        raise Unfit("it fails beyond the small sizes")
    if points[1].outcome.instructions < 1.1 * points[0].outcome.instructions:
        moderate, large = (_measure(prober, recipe, size) for size in _NOMINAL_SIZES)
        if not moderate or not large:
            raise Unfit("it fails beyond the small sizes")
        return moderate, large, False
    is_free = _grow(prober, recipe, points, _MODERATE)
    moderate = points[-1]
    is_free = is_free and _grow(prober, recipe, points, _LARGE)
    large = points[-1] if points[-1] is not moderate else None
    if large:
        return moderate, large, not is_free
    smaller = _measure(prober, recipe, max(SMALL_SIZES[-1] + 1, _rounded(moderate.size * 0.75)))
    if not smaller:
        raise Unfit("it fails beyond the small sizes")
    return smaller, moderate, not is_free


def _pruned(recipe: Recipe, outcomes: Sequence[Outcome], spans: Sequence[Sequence[Span]]) -> Recipe:
    """Without the fields that no call read, and the blocks that they led to."""
    touched = frozenset[tuple[int, int]]().union(*(outcome.touched for outcome in outcomes))
    order, blocks = [0], []
    for number in order:
        fields: list[Field] = []
        for index, field in enumerate(recipe.blocks[number].fields):
            if (number, index) in touched and (not number or field.fill != constant(0)):
                if field.fill.kind == "p":
                    order.append(int(field.fill.b))
                    field = field._replace(fill=pointer(len(order) - 1))
                fields.append(field)
        old = recipe.blocks[number]
        blocks.append(Block(old.size, tuple(fields), old.restored, tuple(each[number] for each in spans)))
    return replace(recipe, blocks=tuple(blocks))


def _sized(prober: Prober, recipe: Recipe) -> tuple[Recipe, Outcome, bool]:
    [once] = prober.trace([Trial(recipe, SMALL_SIZES[-1], _SMALL_BUDGET)])
    if not once.sound:
        raise Unfit("it fails at a small size")
    recipe = _restoring(recipe, [once])
    recipe = replace(recipe, period=_period(prober, recipe, once))
    small = prober.trace([Trial(recipe, size, recipe.period * _SMALL_BUDGET, recipe.period) for size in SMALL_SIZES])
    if not all(outcome.sound for outcome in small):
        raise Unfit("it fails at a small size")
    moderate, large, is_stunted = _points(prober, _restoring(recipe, small))
    outcomes = [*small, moderate.outcome, large.outcome]
    recipe = _restoring(recipe, outcomes)
    for point in moderate, large:
        if sum(point.outcome.loops) < MIN_LOOP_SHARE * point.outcome.instructions:
            raise Unfit("too little of its work is in its loops")
        if _bytes(recipe, point.outcome.spans, only_restored=True) > 1.5 * recipe.period * point.outcome.instructions:
            raise Unfit("restoring its input would outweigh it")
    if large.bytes > 1.15 * _LARGE.bytes or moderate.seconds > 4 * _MODERATE.seconds:
        raise Unfit("it is too large at any size")
    small_spans = [reduce(Span.union, each) for each in zip(*(outcome.spans for outcome in small), strict=True)]
    recipe = _pruned(recipe, outcomes, [small_spans, moderate.outcome.spans, large.outcome.spans])
    calls = [max(1, round(goal.seconds / p.seconds)) for goal, p in ((_MODERATE, moderate), (_LARGE, large))]
    recipe = replace(recipe, sizes=(moderate.size, large.size), calls=(_LONG_PERIOD, *calls))
    return recipe, moderate.outcome, is_stunted


def _check_repeatable(prober: Prober, recipe: Recipe) -> None:
    """Two builds with different stacks and layouts must agree, and keep within the blocks as they are now cut."""
    spans = tuple(block.spans[1] for block in recipe.blocks)
    trial = Trial(recipe, recipe.sizes[0], _BUDGET, min(recipe.period, 2), spans)
    [traced], plain = prober.trace([trial]), prober.time(trial)
    is_inside = all(span.union(seen) == span for span, seen in zip(spans, traced.spans, strict=True))
    if not (traced.sound and plain.sound and is_inside and traced.digest == plain.digest):
        raise Unfit("two builds of it disagree")


def sized(prober: Prober, recipe: Recipe) -> tuple[Recipe, Outcome]:
    """The finished recipe, and its outcome at the moderate size."""
    result, outcome, is_stunted = _sized(prober, recipe)
    for fill in _TAME_DATA:
        tame = tuple(
            block._replace(fields=tuple(f._replace(fill=fill) if f.fill in REAL_DATA else f for f in block.fields))
            for block in recipe.blocks
        )
        if is_stunted and tame != recipe.blocks:
            with contextlib.suppress(Unfit):
                if (other := _sized(prober, replace(recipe, blocks=tame)))[0].sizes[1] > 1.5 * result.sizes[1]:
                    result, outcome, is_stunted = other
    _check_repeatable(prober, result)
    return result, outcome
