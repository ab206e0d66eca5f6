"""Several statistics at once of each row or column of a table."""

from ..builder import Builder
from ..expressions import condition, extreme, magnitude
from ..folds import element, grid
from ..scalars import F32, F64, I16, I32, I64, U8, U16
from ..syntax import Code, nest, when


def running_statistics(b: Builder) -> Code:
    scalar, total = b.pick(
        (F32, F32), (F32, F64), (F64, F64), (F64, F64), (I32, I64), (I16, I32), (U8, I32), (U16, I64)
    )
    axes = grid(b, 2)
    kept, swept = b.shuffled(axes)
    load = [f"const {total} x = {element(b, scalar, axes)};"]
    kinds = b.rng.sample(
        ["sum", "sum", "square", "min", "max", "count", "size", "cross", "mean", "peak"], b.pick(2, 3, 4)
    )
    in_memory = b.chance(0.45)
    starts: list[str] = []
    steps: list[Code] = []
    stores: list[str] = []

    def accumulator(counter: bool = False, start: int = 0) -> str:
        kind = I32 if counter else total
        cell = element(b, kind, [kept])
        name = cell if in_memory else f"acc{len(starts)}"
        starts.append(f"{name} = {start};" if in_memory else f"{kind} {name} = {start};")
        if not in_memory:
            mean = kind.real and b.chance(0.3)
            stores.append(f"{cell} = {name} / ({kind}){swept.stop};" if mean else f"{cell} = {name};")
        return name

    for kind in kinds:
        if kind in ("min", "max"):
            name, sign = accumulator(start=999 if kind == "min" else -999), "<" if kind == "min" else ">"
            steps.append(b.pick(f"if (x {sign} {name}) {name} = x;", f"{name} = {extreme(b, total, kind, name, 'x')};"))
        elif kind == "peak":
            name, place = accumulator(start=-999), accumulator(counter=True)
            steps.append(when(f"x > {name}", f"{name} = x;", f"{place} = (int){swept.var};", runs="0.05"))
        elif kind == "count":
            name, test = accumulator(counter=True), condition(b, scalar, "x")
            steps.append(b.pick(f"{name} += {test};", f"if ({test}) {name} += 1;"))
        elif kind == "mean" and scalar.real:
            name, spread, delta = accumulator(), accumulator(), f"delta{len(starts)}"
            steps += [
                f"const {total} {delta} = x - {name};",
                f"{name} += {delta} / ({total})({swept.var} + 1);",
                f"{spread} += {delta} * (x - {name});",
            ]
        elif kind == "cross":
            steps.append(f"{accumulator()} += x * {element(b, scalar, b.pick(axes, [swept]))};")
        else:
            steps.append(f"{accumulator()} += { {'square': 'x * x', 'size': magnitude(total, 'x')}.get(kind, 'x') };")
    body: Code = (
        when(f"x > {scalar.literal(-0.95 if scalar.real else 2)}", steps, runs="1") if b.chance(0.15) else steps
    )
    if in_memory and b.chance(0.7):
        return [nest([kept], starts), nest(axes, load, body)]
    return nest([kept], starts, nest([swept], load, body), stores)
