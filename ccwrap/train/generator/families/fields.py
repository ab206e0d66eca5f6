"""Time steps of several coupled fields. The driver restores them, and the steps are few and small."""

from collections.abc import Sequence

from ..builder import Array, Builder, between
from ..folds import grid
from ..scalars import Scalar
from ..syntax import Axis, Code, loop, nest, shifted


def _at(field: Array, axis: int = 0, step: int = 0) -> str:
    return field(*(shifted(var, step * (place == axis)) for place, var in enumerate("ijk"[: len(field.shape)])))


def _term(b: Builder, scalar: Scalar, fields: Sequence[Array]) -> str:
    field, other = b.pick(*fields), b.pick(*fields)
    rank = len(field.shape)
    axis = b.rng.randrange(rank)
    here, ahead, behind = (_at(field, axis, step) for step in (0, 1, -1))
    around = " + ".join(_at(field, place, step) for place in range(rank) for step in (-1, 1))
    return b.pick(
        f"({around} - {2 * rank} * {here})",
        f"({around} - {2 * rank} * {here})",
        f"({ahead} - {behind})",
        f"({ahead} - {here})",
        f"{_at(other)} * ({here} - {behind})",
        f"{here} * {_at(other)} * (1 - {here})",
        f"({ahead} + {here}) * ({_at(other, axis, 1)} - {_at(other)})",
        f"{here} / (1 + {_at(other)} * {_at(other)})",
        f"({_at(other)} > {scalar.literal(0.55)} ? {here} - {behind} : {ahead} - {here})",
    )


def coupled_fields(b: Builder) -> Code:
    scalar, axes = b.real(), grid(b, b.pick(1, 2, 2, 2, 2, 3))
    shape = [axis.stop for axis in axes]
    fields = [b.array(scalar, *shape, fill=between(0.5, 1), reset=True) for _ in range(b.pick(2, 2, 3, 3, 4))]
    rates = [b.coefficient(scalar, 0.002, 0.008) for _ in range(2)]
    if b.chance(0.3):
        rates.append(_at(b.array(scalar, *shape, fill=between(0.002, 0.008))))
    inside = b.shuffled([Axis(axis.var, f"{axis.stop} - 1", "1") for axis in axes], 0.12)
    buffered = b.chance(0.55)
    targets = [b.array(scalar, *shape) if buffered else field for field in fields]
    updates = []
    for place, (field, target) in enumerate(zip(fields, targets, strict=True)):
        sources = [other for other in fields if buffered or other != field]
        terms = [f"const {scalar} t{place}{c} = {_term(b, scalar, sources)};" for c in range(b.pick(1, 2, 2, 3))]
        change = "".join(f" {b.pick('+', '-')} {b.pick(*rates)} * t{place}{c}" for c in range(len(terms)))
        updates.append([*terms, f"{_at(target)} = {_at(field)}{change};"])
    step = [nest(inside, updates)] if b.chance(0.75 if buffered else 0.2) else [nest(inside, u) for u in updates]
    if buffered:
        step.append(nest(inside, [f"{_at(old)} = {_at(new)};" for old, new in zip(fields, targets, strict=True)]))
    if b.chance(0.35):
        rest = [axis.var for axis in axes[1:]]
        step.append(nest(axes[1:], [f"{f(0, *rest)} = {f(f'{shape[0]} - 1', *rest)};" for f in fields]))
    return loop("t", b.small(2, 3, 4, 6, 8, literal=0.15), step)
