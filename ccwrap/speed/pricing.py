"""Turn the network's predictions into priced offers. What is too small or too risky a gain gets none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccwrap.core.plan import Jam, Tiling
from ccwrap.predict.arrays import Array
from ccwrap.speed.choices import ALIGN, OPTIONS, WHOLE
from ccwrap.speed.forecast import Forecast
from ccwrap.speed.menu import Menu, Offer

# Prices are shares of a function's time that a cost must buy. Code also stands for compile time, which grows with it.
_RUN_OF_POLLY = 0.05
# By the function's rank in a profile, or else by its deepest nest, since a deeper one tends to take more of the time.
_KILOBYTE = (0.2, 0.04, 0.008)
BYTES_PER_INSTRUCTION = 4
_DISPATCHER_BYTES = 100
_IS_TILING = np.array([isinstance(option, Tiling) for option in OPTIONS])
# Below this chance, asking is not worth a run of Polly, or of the plugin's survey.
_MIN_CHANCE = np.array([0.4 * isinstance(option, Tiling) + 0.05 * isinstance(option, Jam) for option in OPTIONS])
# Aligning costs little, and keeps a plan's gain from depending on where the linker puts the code.
_ALIGN_UNLESS_BELOW = -0.01


def _savings(forecast: Forecast, gain: Array) -> tuple[Array, Array]:
    """Shares of the function's time: by whole option and clone, and on top of no plan by loop, option and clone."""
    saved = -np.expm1(-gain)
    own = forecast.own[:, None, None] * saved[:, : len(WHOLE)]
    return own.sum(0), forecast.share[:, None, None] * saved - (forecast.holds @ own[:, 0])[:, None]


def price_of_copy(instructions: int, depth: int) -> float:
    return _KILOBYTE[min(depth, len(_KILOBYTE)) - 1] / 1000 * BYTES_PER_INSTRUCTION * instructions


@dataclass(frozen=True)
class Appraisal:
    """What each option is worth (see `menu.Offer`), and whether it clears the threshold."""

    whole: Array  # option, with a clone or not
    whole_passes: NDArray[np.bool_]
    loops: Array  # loop, option, with a clone or not
    loops_pass: NDArray[np.bool_]


@dataclass(frozen=True)
class Pricing:
    caution: float  # how much of the spread is taken off a gain
    threshold: float  # what must be left of it

    def appraise(self, forecast: Forecast) -> Appraisal:
        careful = forecast.over_sizes(forecast.gain - self.caution * forecast.spread)
        whole, loops = _savings(forecast, careful)
        depth = forecast.rank or int(forecast.holds.sum(0).max())
        price = _KILOBYTE[min(depth, len(_KILOBYTE)) - 1] / 1000
        copy = forecast.code[:, 0].sum() + BYTES_PER_INSTRUCTION * forecast.outside + _DISPATCHER_BYTES
        whole_worth = whole - price * copy * np.arange(2)
        loop_worth = loops - (price * forecast.code + _RUN_OF_POLLY * _IS_TILING)[:, :, None]
        # With a clone, a choice must gain over the clone alone.
        gains = (careful > self.threshold) & (loops > -np.expm1(-self.threshold) * forecast.share[:, None, None])
        passing = gains & (loop_worth > 0) & (forecast.chance >= _MIN_CHANCE)[:, :, None]
        passing[:, : len(WHOLE)] = False
        return Appraisal(whole_worth, (whole > -np.expm1(-self.threshold)) & (whole_worth > 0), loop_worth, passing)

    def menu(self, forecast: Forecast) -> Menu:
        prices, expected = self.appraise(forecast), forecast.over_sizes(forecast.gain)
        whole, loops = _savings(forecast, expected)

        def offer(loop: int, option: int, cloned: int) -> Offer:
            worth, saving = (prices.whole, whole) if loop < 0 else (prices.loops[loop], loops[loop])
            return Offer(loop, option, bool(cloned), *(round(float(f[option, cloned]), 4) for f in (worth, saving)))

        # A copy alone is for `widening` to decide, so a key must gain by itself.
        keys = prices.whole_passes & prices.whole_passes[:, :1]
        offers = [offer(-1, *at) for at in np.argwhere(keys).tolist() if at[0]]
        offers += [offer(*at) for at in np.argwhere(prices.loops_pass).tolist()]
        aligned = forecast.own @ expected[:, WHOLE.index(ALIGN), 0]
        return Menu(forecast.parents, offers, offer(-1, 0, 1), bool(aligned > _ALIGN_UNLESS_BELOW))
