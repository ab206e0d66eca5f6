"""Try recipes on single functions that clang's passes have finished, and keep each one's best."""

from __future__ import annotations

from ccwrap.core import steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ccwrap.core.steps import Recipe
    from ccwrap.predict.trials import Model
    from ccwrap.size.bench import Bench, Change, Lowered, Traits

# Other code shares less with the rest of its file. This much of what outlining saved in a function is taken to be lost.
_TOLL = 0.1


def permitted(own: Traits, recipe: Recipe) -> Recipe:
    return tuple(
        name
        for name in recipe
        if not ((step := steps.TRIAL_STEPS[name]).rewrites and own.pinned) and (step.gentle or not own.is_timely)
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
    pairs = zip(wanted, found, strict=True)
    return [made[0] if made and bench.is_faithful(name, made[0]) else None for (name, _), made in pairs]


def improve(bench: Bench, model: Model, major: int, candidates: int) -> dict[str, Recipe]:
    """Returns the recipes that were kept."""
    names, portfolio = list(bench.free()), model.portfolio(bench.family)
    made: dict[tuple[str, Recipe], Lowered | None] = {}

    def changes(numbers: list[tuple[int, int]]) -> list[int]:
        asked = [(names[at], permitted(bench.traits[names[at]], portfolio[recipe])) for at, recipe in numbers]
        wanted = [pair for pair in dict.fromkeys(asked) if pair[1] and pair not in made]
        made.update(zip(wanted, attempt(bench, wanted), strict=True))
        return [own.bytes - bench.lowered[pair[0]].bytes if (own := made.get(pair)) else 0 for pair in asked]

    model.spend(bench.family, [facts(bench, name, major) for name in names], candidates, changes)
    best: dict[str, tuple[Recipe, Lowered]] = {}
    for (name, recipe), own in made.items():
        before = bench.lowered[name]
        if own and own.bytes < (best[name][1].bytes if name in best else before.bytes - _TOLL * before.outlined):
            best[name] = recipe, own
    bench.keep([(change(bench, name, recipe), [own]) for name, (recipe, own) in best.items()])
    return {name: recipe for name, (recipe, _) in best.items()}
