"""Dynamic-programming tables, relaxations and prefix sums."""

from collections.abc import Sequence
from functools import reduce

from ..builder import Builder, between
from ..expressions import distance, extreme, tree
from ..folds import element, grid, over, update
from ..scalars import F32, F64, I16, I32, I64, U8, U32, U64, Scalar
from ..syntax import Axis, Code, Line, loop, nest, otherwise, when


def _best(b: Builder, scalar: Scalar, operator: str, options: Sequence[str]) -> str:
    return reduce(lambda left, right: extreme(b, scalar, operator, left, right), options)


def _cell(b: Builder, scalar: Scalar, axes: Sequence[Axis], cell: str, earlier: Sequence[str]) -> Code:
    """Computes `cell` from earlier ones. It exceeds them by at most a small step, so it cannot overflow."""
    operator = b.pick("min", "max")
    form = b.pick("match", "align", "align", "warp", "grid")
    if form == "grid":
        return f"{cell} = {element(b, scalar, axes)} + {_best(b, scalar, operator, earlier)};"
    if form == "warp":
        left, right = (b.array(scalar, a.stop, fill=between(0, 10))(a.var) for a in axes)
        return f"{cell} = {distance(b, scalar, left, right)} + {_best(b, scalar, 'min', earlier)};"
    same = " == ".join(b.array(U8, a.stop, fill=between(0, 4))(a.var) for a in axes)
    if form == "match":
        rest = _best(b, scalar, operator, earlier[1:])
        return [
            when(same, Line(f"{cell} = {earlier[0]} + 1;", 4), runs="0.25"),
            otherwise(f"{cell} = {rest};"),
        ]
    gap = b.coefficient(scalar)
    sign = "+" if operator == "min" else "-"
    options = [f"{earlier[0]} {sign} ({same} ? -1 : 2)", *(f"{other} {sign} {gap}" for other in earlier[1:])]
    if operator == "max" and b.chance(0.4):
        options.append("0")
    return f"{cell} = {_best(b, scalar, operator, options)};"


def _knapsack(b: Builder, n: str, m: str) -> Code:
    scalar = b.pick(I32, I32, I64, F32, F64, U32)
    weights, values = b.array(I32, n, fill=between(1, 20)), b.array(scalar, n, fill=between(1, 50))
    weight = f"const {b.index} w = {weights('i')};"
    if b.chance(0.4):
        best = b.array(scalar, f"{n} + 1", m)
        cell, skip = best("i + 1", "j"), best("i", "j")
        take = f"{cell} = {extreme(b, scalar, 'max', skip, best('i', 'j - w') + ' + ' + values('i'))};"
        return loop("i", n, weight, loop("j", m, when("j >= w", take, runs="1"), otherwise(f"{cell} = {skip};")))
    best = b.array(scalar, m)
    step = update(b, scalar, "max", best("j"), f"{best('j - w')} + {values('i')}")
    if scalar == U32:
        step = f"{best('j')} += {best('j - w')};"
    capacity = Axis("j", m, "w", down=b.chance(0.6), trips=m)
    return [loop("j", m, f"{best('j')} = 1;"), loop("i", n, weight, nest([capacity], step))]


def table(b: Builder) -> Code:
    axes = grid(b, 2)
    n, m = (axis.stop for axis in axes)
    form = b.pick("full", "full", "full", "above", "rolling", "two rows", "knapsack", "knapsack")
    if form == "knapsack":
        return _knapsack(b, n, m)
    scalar = b.pick(I32, I32, I32, I16, I64, F32, F64)
    inner = [Axis(axis.var, axis.stop, "1") for axis in axes]
    if form == "rolling":
        row = b.array(scalar, m)
        cell = _cell(b, scalar, axes, row("j"), ["corner", "up", row("j - 1")])
        sweep = nest(inner[1:], f"const {scalar} up = {row('j')};", cell, "corner = up;")
        start = [f"{scalar} corner = {row(0)};", f"{row(0)} = ({scalar})i;"]
        return [loop("j", m, f"{row('j')} = ({scalar})j;"), nest(inner[:1], start, sweep)]
    if form == "two rows":
        old, new = b.array(scalar, m), b.array(scalar, m)
        cell = _cell(b, scalar, axes, new("j"), [old("j - 1"), old("j"), new("j - 1")])
        rows = nest(inner[:1], f"{new(0)} = 0;", nest(inner[1:], cell), loop("j", m, f"{old('j')} = {new('j')};"))
        return [loop("j", m, f"{old('j')} = 0;"), rows]
    cells = b.array(scalar, n, m)
    if form == "above":
        earlier = [cells("i - 1", column) for column in ("j - 1", "j", "j + 1")]
        return nest([inner[0], Axis("j", f"{m} - 1", "1")], _cell(b, scalar, axes, cells("i", "j"), earlier))
    earlier = [cells("i - 1", "j - 1"), cells("i - 1", "j"), cells("i", "j - 1")][b.pick(0, 0, 0, 1) :]
    edges = [loop("i", n, f"{cells('i', 0)} = ({scalar})i;"), loop("j", m, f"{cells(0, 'j')} = ({scalar})j;")]
    body = _cell(b, scalar, axes, cells("i", "j"), earlier)
    return [edges if b.chance(0.6) else "", nest(b.shuffled(inner, 0.35), body)]


def _interval(b: Builder, scalar: Scalar, operator: str) -> Code:
    """Solves each interval from its splits. A cell sums one small cost per split beneath it."""
    (n,) = b.extents(1)
    cells, costs = b.array(scalar, n, n, fill="0"), b.array(scalar, n, fill=between(1, 10))
    cell = cells("i", "j")
    extra = b.pick("", f" + {costs('k')}", f" + {costs('i')} * {costs('k')} * {costs('j')}")
    best = b.pick("best", "best", cell)
    step = update(b, scalar, operator, best, f"{cells('i', 'k')} + {cells('k + 1', 'j')}{extra}")
    start = f"{f'{scalar} ' if best != cell else ''}{best} = {100000000 if operator == 'min' else 0};"
    body = [start, nest([Axis("k", "j", "i", trips=f"{n} / 3")], step), f"{cell} = {best} + {costs('j')};"]
    match b.rng.randrange(3):
        case 0:
            return loop("i", n, loop("j", n, body, start="i + 1"), down=True)
        case 1:
            return loop("j", n, loop("i", "j", body, down=True))
        case _:
            return loop("span", n, loop("i", f"{n} - span", f"const {b.index} j = i + span;", body), start="1")


def relaxation(b: Builder) -> Code:
    """Cubic recurrences: all-pairs paths, intervals, and trellises."""
    scalar, operator = b.pick(I32, I32, F32, F64, I64), b.pick("min", "min", "max")
    form = b.pick("paths", "paths", "closure", "interval", "interval", "trellis")
    if form == "interval":
        return _interval(b, scalar, operator)
    if form == "trellis":
        steps, n = b.extents(2)
        scores, moves = b.array(scalar, f"{steps} + 1", n), b.array(scalar, n, n)
        step = update(b, scalar, operator, "best", f"{scores('i', 'k')} + {moves(*b.shuffled('kj'))}")
        store = f"{scores('i + 1', 'j')} = best + {b.array(scalar, steps, n)('i', 'j')};"
        return loop("i", steps, loop("j", n, f"{scalar} best = {scores('i', 0)};", loop("k", n, step), store))
    (n,) = b.extents(1)
    if form == "closure":
        scalar = b.pick(U8, U8, I32)
    paths = b.array(scalar, n, n, fill=f"u * {n} < 2" if form == "closure" else between(1, 1000), reset=True)
    outer, inner = b.shuffled("ij", 0.3)
    legs = {"i": paths("i", "k"), "j": paths("k", "j")}
    held = b.chance(0.45)
    first = "held" if held else legs[outer]
    if form == "closure":
        step = f"{paths('i', 'j')} |= {first} & {legs[inner]};"
    else:
        through = f"{first} + {legs[inner]}" if operator == "min" else extreme(b, scalar, "min", first, legs[inner])
        step = update(b, scalar, operator, paths("i", "j"), through)
    sweep: Code = loop(inner, n, step)
    if held and b.chance(0.4):
        sweep = when("held > 0", sweep, runs="0.4" if form == "closure" else "1")
    return loop("k", n, loop(outer, n, f"const {scalar} held = {legs[outer]};" if held else "", sweep))


def prefix_sum(b: Builder) -> Code:
    scalar, total = b.pick((F32, F32), (F64, F64), (F32, F64), (U8, U32), (U32, U32), (I32, I64), (U32, U64))
    axes = grid(b, b.pick(1, 2, 2))
    source, sums = element(b, scalar, axes), over(b, total, axes)
    value = tree(b, scalar, [source, element(b, scalar, axes)][: b.pick(1, 2)]) if b.chance(0.35) else source
    here = [axis.var for axis in axes]
    cell = sums(*here)
    form = b.pick("running", "memory", "area") if len(axes) == 2 else b.pick("running", "running", "memory")
    if form == "area":
        inner = [Axis(axis.var, axis.stop, "1") for axis in axes]
        if b.chance(0.5):
            row = nest(axes[1:], Line(f"run += {value};", 0.3), f"{cell} = {sums('i - 1', 'j')} + run;")
            return nest(inner[:1], f"{total} run = 0;", row)
        corners = f"{sums('i - 1', 'j')} + {sums('i', 'j - 1')} - {sums('i - 1', 'j - 1')}"
        return nest(b.shuffled(inner, 0.4), f"{cell} = {value} + {corners};")
    passes = []
    for swept in b.shuffled(axes)[: b.pick(1, 1, 2)]:
        kept = [axis for axis in axes if axis != swept]
        if form == "running":
            step = update(b, total, b.pick("+", "+", "+", "max"), "run", value)
            body = b.shuffled([step, Line(f"{cell} = run;", 0.3)], 0.5 if value != cell else 0)
            if b.chance(0.15):
                body.insert(0, when(f"{element(b, U8, axes)} < 3", "run = 0;", runs="0.03"))
            scan = Axis(swept.var, swept.stop, down=b.chance(0.2))
            passes.append(nest(kept, f"{total} run = 0;", nest([scan], body)))
        else:
            before = sums(*(f"{var} - 1" if var == swept.var else var for var in here))
            order = b.shuffled([*kept, Axis(swept.var, swept.stop, "1")])
            passes.append(nest(order, f"{cell} = {before} + {value};"))
        if value == cell:
            b.resetting(sums)
        value = cell
    return passes
