"""Prose with logs, and a shop's tables."""

from __future__ import annotations

import datetime
import itertools
import random
from collections.abc import Iterable

_LETTERS = "eeeeeeeettttttaaaaaoooooiiiinnnnsssshhhrrrrdddllcuumwfgypbvkjxqz"
_WORDS = 20_000
_CUSTOMERS, _PRODUCTS, _ORDERS = 3_000, 600, 30_000
_START = datetime.datetime(2022, 1, 1)


class _Writer:
    """Draws words by Zipf's law. A word often has its usual successor, which makes phrases recur."""

    def __init__(self, seed: int) -> None:
        self.draw = draw = random.Random(seed)
        lengths = (draw.randint(2, 4 if rank < 100 else 10) for rank in range(_WORDS))
        self._words = ["".join(draw.choices(_LETTERS, k=length)) for length in lengths]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, _WORDS + 1)))
        self._successors = dict(zip(self._words, self.words(_WORDS), strict=True))

    def words(self, count: int) -> list[str]:
        return self.draw.choices(self._words, cum_weights=self._weights, k=count)

    def sentence(self) -> str:
        words = self.words(self.draw.randint(5, 20))
        for at in range(1, len(words)):
            if self.draw.random() < 0.4:
                words[at] = self._successors[words[at - 1]]
        return " ".join(words).capitalize() + "."

    def request(self, time: datetime.datetime) -> str:
        draw, path = self.draw, "/".join(self.words(2))
        status = draw.choices([200, 304, 404, 500], [85, 9, 5, 1])[0]
        size, delay = int(draw.lognormvariate(8, 1)), draw.expovariate(1 / 30)
        return f"{time:%F %T} INFO worker-{draw.randrange(8)} GET /{path} status={status} bytes={size} ms={delay:.1f}"


def mixed(size: int) -> bytes:
    """Paragraphs and stretches of a server's log in turn."""
    writer, text, time = _Writer(3), bytearray(), _START
    while len(text) < size:
        lines = [" ".join(writer.sentence() for _ in range(writer.draw.randint(2, 8))) for _ in range(20)]
        for _ in range(100):
            time += datetime.timedelta(seconds=writer.draw.expovariate(2))
            lines.append(writer.request(time))
        text += "\n".join([*lines, ""]).encode()
    return bytes(text[:size])


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def customers() -> bytes:
    writer = _Writer(4)
    cities = writer.words(200)
    names = (" ".join(writer.words(2)).title() for _ in range(_CUSTOMERS))
    return _csv((number, name, writer.draw.choice(cities).title()) for number, name in enumerate(names, 1))


def products() -> bytes:
    writer = _Writer(5)
    kinds, draw = writer.words(30), writer.draw
    numbers = range(1, _PRODUCTS + 1)
    return _csv((n, draw.choice(kinds), writer.sentence(), round(draw.lognormvariate(3, 1), 2)) for n in numbers)


def orders() -> bytes:
    """Over two years. Some customers and products are far more common than others."""
    draw = random.Random(6)

    def order(number: int) -> tuple[object, ...]:
        customer, product = (1 + int(count * draw.random() ** 2) for count in (_CUSTOMERS, _PRODUCTS))
        placed = _START + datetime.timedelta(days=730 * number / _ORDERS)
        status = draw.choices(["delivered", "returned", "cancelled"], [90, 6, 4])[0]
        return number, customer, product, 1 + int(draw.expovariate(0.7)), f"{placed:%F %T}", status

    return _csv(map(order, range(1, _ORDERS + 1)))
