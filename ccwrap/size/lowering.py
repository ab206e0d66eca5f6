"""Try recipes on single functions that clang's passes have finished, and keep each one's best."""

from __future__ import annotations

from ccwrap.core import steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ccwrap.core.steps import Recipe
    from ccwrap.size.bench import Bench, Change, Lowered, Traits

# Other code shares less with the rest of its file. This much of what outlining saved in a function is taken to be lost.
_TOLL = 0.1


def permitted(own: Traits, recipe: Recipe) -> Recipe:
    return tuple(
        name
        for name in recipe
        if not ((step := steps.TRIAL_STEPS[name]).rewrites and own.pinned)
        and (step.gentle or not own.is_timely)
        and not (name in steps.BRANCHING and own.chooses)
    )


def change(bench: Bench, name: str, recipe: Recipe) -> Change:
    orders = [order for each in recipe for order in steps.TRIAL_STEPS[each].orders]
    return {
        "functions": [name],
        "steps": orders + list(steps.KEEP_MOVES) * (bench.family == "x86" and bench.traits[name].chooses),
    }


def facts(bench: Bench, name: str, major: int) -> list[int]:
    """What the model is told."""
    own, made = bench.traits[name], bench.lowered[name]
    flags = [bool(own.pinned), own.chooses, own.smallest, own.unwinds, major >= 21]
    return [made.bytes, *own.shape, made.outlined, *made.counts, *map(int, flags)]


def attempt(bench: Bench, wanted: Sequence[tuple[str, Recipe]]) -> list[Lowered | None]:
    """None for what is unfit."""
    found = bench.attempt([change(bench, name, recipe) for name, recipe in wanted])
    rewrites = (any(steps.TRIAL_STEPS[each].rewrites for each in recipe) for _, recipe in wanted)
    return [
        made[0] if made and bench.is_faithful(name, made[0], (), is_rewritten) else None
        for (name, _), made, is_rewritten in zip(wanted, found, rewrites, strict=True)
    ]


def improve(bench: Bench, allotted: Mapping[str, Sequence[Recipe]]) -> dict[str, Recipe]:
    """Returns the recipes that were kept."""
    own = ((name, permitted(bench.traits[name], recipe)) for name, recipes in allotted.items() for recipe in recipes)
    wanted = [pair for pair in dict.fromkeys(own) if pair[1]]
    best: dict[str, tuple[Recipe, Lowered]] = {}
    for (name, recipe), made in zip(wanted, attempt(bench, wanted), strict=True):
        before = bench.lowered[name]
        if made and made.bytes < (best[name][1].bytes if name in best else before.bytes - _TOLL * before.outlined):
            best[name] = recipe, made
    bench.keep([(change(bench, name, recipe), [made]) for name, (recipe, made) in best.items()])
    return {name: recipe for name, (recipe, _) in best.items()}
