"""One generated DSP function's choices of number format, sizes and ways of writing a loop."""

from __future__ import annotations

import re
from random import Random

# The types of a sample and of a sum, and the bits of fraction.
FORMATS = {
    "q7": ("signed char", "int", 7),
    "u8": ("unsigned char", "int", 8),
    "q15": ("short", "int", 15),
    "q15 wide": ("short", "long long", 15),
    "q31": ("int", "long long", 31),
    "int": ("int", "int", 12),
    "float": ("float", "float", 0),
}
_SHARES = (6, 4, 28, 6, 14, 10, 32)
_LIMITS = {"signed char": 127, "unsigned char": 255, "short": 32767, "int": 2147483647}
_FRAMES = (20, 24, 32, 40, 48, 50, 60, 64, 80, 96, 100, 120, 128, 160, 192, 200, 240, 256, 320, 480, 512)
_TAPS = (5, 7, 8, 10, 11, 12, 15, 16, 17, 20, 21, 24, 27, 31, 32, 33, 40, 48, 63, 64)
_STREAM = re.compile(r"\b(\w+)\[(-?)(?:(\d) \* )?k(?: \+ (\d+))?\]")


class Style:
    """In a body, y is written, x and h are read, and z is state. All have the type S, and A is that of a sum."""

    def __init__(self, draw: Random) -> None:
        self.draw = draw
        (self.format,) = draw.choices(list(FORMATS), _SHARES)
        self.sample, self.sum, self._fraction = FORMATS[self.format]
        self.is_float = self.format == "float"
        self.n, self.m = self._size("n", _FRAMES), self._size("m", _TAPS)
        self._index = draw.choice(["int", "int", "unsigned", "long"])
        self._rounds, self._saturates, self._walks = self.chance(0.3), self.chance(0.5), self.chance(0.35)

    def chance(self, probability: float) -> bool:
        return self.draw.random() < probability

    def _size(self, name: str, constants: tuple[int, ...]) -> str:
        return self.draw.choices([name, str(self.draw.choice(constants)), f"s->{name}"], (11, 7, 2))[0]

    def constant(self) -> str:
        value = self.draw.uniform(0.1, 0.9)
        return f"{value:.3f}f" if self.is_float else str(int(value * (1 << self._fraction)))

    def product(self, a: str, b: str) -> str:
        return f"{a} * {b}" if self.is_float else f"(A){a} * {b}"

    def scaled(self, value: str) -> str:
        """A product, in the format of a sample."""
        if self.is_float:
            return f"({value})"
        return f"(({value}{f' + {1 << self._fraction - 1}' * self._rounds}) >> {self._fraction})"

    def times(self, a: str, b: str) -> str:
        return self.scaled(self.product(a, b))

    def fitted(self, value: str) -> str:
        return f"FIT({value})" if self._saturates and not self.is_float else f"(S)({value})"

    def result(self, total: str) -> str:
        return self.fitted(self.scaled(total))

    def inner(self, count: str, body: str) -> str:
        """A loop over k. It may walk the pointers instead, which leaves them at their ends."""
        steps = {(name, f"{sign}{stride or 1}") for name, sign, stride, _ in _STREAM.findall(body)}
        walked = _STREAM.sub(lambda use: f"{use[1]}[{use[4] or 0}]", body)
        rest = _STREAM.sub("", body)
        if (
            not self._walks
            or len(dict(steps)) < len(steps)
            or re.search(rf"\b({'|'.join(['k', *dict(steps)])})\b", rest)
        ):
            return f"for ({self._index if '-k' not in body else 'int'} k = 0; k < {count}; k++) {{ {body} }}"
        moves = " ".join(f"{name} += {step};" for name, step in sorted(steps))
        head = self.draw.choice(
            [f"for (int left = {count}; left > 0; left--)", f"for (unsigned left = {count}; left--;)"]
        )
        return f"{head} {{ {walked} {moves} }}"

    def outer(self, count: str, body: str, index: str = "i") -> str:
        return f"for (int {index} = 0; {index} < {count}; {index}++) {{ {body} }}"

    def function(self, name: str, body: str) -> str:
        restrict = "restrict " * self.chance(0.35)
        limit = _LIMITS.get(self.sample, 0) >> 8 * (self.format == "int")
        least = 0 if self.format == "u8" else -limit - 1
        typed = body.replace("FIT(", f"{name}_fit(")
        held = "h = s->h; " * self.chance(0.15)
        text = (
            f"static inline S {name}_fit(A v) {{ return v > {limit} ? {limit} : v < {least} ? {least} : v; }}\n"
            f"void {name}(S *{restrict}y, const S *{restrict}x, const S *h, int n, int m, const struct state *s) {{\n"
            f"    {held}S *{restrict}z = s->z; const S g = h[600], f = h[601];\n    {typed}\n}}\n"
        )
        return re.sub(r"\bA\b", self.sum, re.sub(r"\bS\b", self.sample, text))
