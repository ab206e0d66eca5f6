"""Training steps: a dot product, a scalar non-linearity, then an update of the weights."""

from ..builder import Builder, between
from ..expressions import extreme, magnitude
from ..scalars import Scalar
from ..syntax import Axis, Code, loop, nest, when


def _squashed(b: Builder, scalar: Scalar) -> str:
    """A function of `acc` within [-1, 1]."""
    bounded = extreme(b, scalar, "min", magnitude(scalar, "acc"), scalar.literal(20))
    return b.pick(
        f"1 / (1 + {scalar.libm('exp', '-acc')})",
        f"acc / (1 + {magnitude(scalar, 'acc')})",
        f"acc / {scalar.libm('sqrt', '1 + acc * acc')}",
        scalar.libm("tanh", "acc"),
        scalar.libm("exp", f"-{bounded}"),
        "acc < 0 ? 0 : acc > 1 ? 1 : acc",
    )


def _online(b: Builder, scalar: Scalar, n: str, m: str) -> Code:
    """One linear model, updated after each sample or after all of them."""
    weight = b.array(scalar, m, fill=between(-0.05, 0.05), reset=True)("j")
    x = b.array(scalar, n, m)("i", "j") if b.chance(0.75) else b.array(scalar, f"{n} + {m}")("i + j")
    rate, batch = b.coefficient(scalar, 0.0005, 0.002), b.chance(0.5)
    gradient = b.array(scalar, m)("j") if batch else ""
    decayed = f"{weight} += {rate} * (error * {x} - {scalar.literal(0.01)} * {weight});"
    step = f"{gradient} += error * {x};" if batch else b.pick(f"{weight} += {rate} * error * {x};", decayed)
    learn: Code = loop("j", m, step)
    if b.chance(0.2):
        learn = when(f"{magnitude(scalar, 'error')} > {scalar.literal(0.2)}", learn, runs="0.8")
    error = f"const {scalar} error = {b.array(scalar, n)('i')} - ({_squashed(b, scalar)});"
    epoch: Code = loop("i", n, f"{scalar} acc = 0;", loop("j", m, f"acc += {weight} * {x};"), error, learn)
    if batch:
        step = f"{weight} += {rate} * {gradient} / ({scalar}){n};"
        epoch = [loop("j", m, f"{gradient} = 0;"), epoch, loop("j", m, step)]
    return loop("t", b.small(2, 3, 5, literal=0.1), epoch) if b.chance(0.5) else epoch


def _layers(b: Builder, scalar: Scalar, n: str, m: str) -> Code:
    """A hidden layer's forward and backward pass for each of a few samples."""
    samples, order = b.small(2, 4, 8, 16, literal=0.1), b.pick(1, 1, -1)
    weight = b.array(scalar, *[n, m][::order], fill=between(-0.05, 0.05), reset=True)(*"ij"[::order])
    x, hidden, delta = b.array(scalar, samples, m)("t", "j"), b.array(scalar, n)("i"), b.array(scalar, n)("i")
    rate, start = b.coefficient(scalar, 0.0005, 0.002), b.pick("0", b.array(scalar, n)("i"))
    dot = loop("j", m, f"acc += {weight} * {x};")
    passes: list[Code] = [loop("i", n, f"{scalar} acc = {start};", dot, f"{hidden} = {_squashed(b, scalar)};")]
    passes.append(loop("i", n, f"{delta} = ({b.array(scalar, samples, n)('t', 'i')} - {hidden}) * (2 - {hidden});"))
    if b.chance(0.5):
        back = loop("i", n, f"acc += {weight} * {delta};")
        passes.append(loop("j", m, f"{scalar} acc = 0;", back, f"{b.array(scalar, m)('j')} = acc;"))
    step = [f"{weight} += {rate} * {delta} * {x};"]
    if b.chance(0.3):
        speed = b.array(scalar, *[n, m][::order], fill=between(-0.01, 0.01), reset=True)(*"ij"[::order])
        step = [f"{speed} = {b.coefficient(scalar)} * {speed} + {rate} * {delta} * {x};", f"{weight} += {speed};"]
    return loop("t", samples, passes, nest(b.shuffled([Axis("i", n), Axis("j", m)], 0.3), step))


def _factors(b: Builder, scalar: Scalar, n: str, m: str) -> Code:
    """Fits a table with the products of short vectors."""
    rank, rate = b.small(4, 8, 10, 16, 32), b.coefficient(scalar, 0.0005, 0.002)
    left, right = (
        b.array(scalar, s, rank, fill=between(-0.2, 0.2), reset=True)(v, "k") for s, v in ((n, "i"), (m, "j"))
    )
    error = f"const {scalar} error = {rate} * ({b.array(scalar, n, m)('i', 'j')} - ({_squashed(b, scalar)}));"
    step = [f"const {scalar} old = {left};", f"{left} += error * {right};", f"{right} += error * old;"]
    dot = loop("k", rank, f"acc += {left} * {right};")
    return loop("i", n, loop("j", m, f"{scalar} acc = 0;", dot, error, loop("k", rank, step)))


def learning_step(b: Builder) -> Code:
    n, m = b.extents(2) if b.chance(0.6) else (b.extents(1)[0], b.small(8, 13, 20, 32, 64, literal=0.3))
    return b.pick(_online, _online, _online, _layers, _layers, _factors)(b, b.real(), n, m)
