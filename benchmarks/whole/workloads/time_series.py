"""Summaries, moving windows and ranks of price tables with gaps, as pandas and xarray ask them of bottleneck."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDS = 15  # enough to outweigh the start of Python and numpy
WINDOW = 20

bn = importlib.import_module("bottleneck")  # from the build under test, which a type checker cannot see


def _prices(days: int, assets: int, dtype: type) -> NDArray[Any]:
    draw = np.random.default_rng(7)
    prices = 100 + draw.normal(size=(days, assets)).cumsum(axis=0)
    prices[draw.random(prices.shape) < 0.02] = np.nan
    return np.asarray(prices, dtype)


def _results(table: NDArray[Any]) -> Iterator[object]:
    for summary in bn.nansum, bn.nanmean, bn.nanstd, bn.nanvar, bn.nanmin, bn.nanmax, bn.nanargmax, bn.anynan:
        for axis in None, 0, 1:
            yield summary(table, axis=axis)
    for moving in bn.move_sum, bn.move_mean, bn.move_std, bn.move_min, bn.move_max, bn.move_median:
        yield moving(table, WINDOW, min_count=WINDOW // 2, axis=0)
    yield bn.nanmedian(table, axis=0)
    yield bn.nanrankdata(table[::WINDOW], axis=1)
    yield bn.push(table, axis=0)
    filled = table.copy()
    bn.replace(filled, np.nan, 0)
    yield bn.ss(filled, axis=0)


def main() -> None:
    for table in _prices(2500, 100, np.float64), _prices(1000, 250, np.float32):
        for _ in range(ROUNDS - 1):
            for _ in _results(table):
                pass
        for result in _results(table):
            print(hashlib.sha1(np.asarray(result).tobytes()).hexdigest())


if __name__ == "__main__":
    main()
