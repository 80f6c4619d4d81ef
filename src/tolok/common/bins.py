"""Bins for drawing numbers, which no wild value can stretch."""

from __future__ import annotations

import math

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Bools, Floats, Ints

TAIL = 0.1
FAR = 4  # widths of the middle 80% of the values. In normal data, that is 11 standard deviations out
ROUND_STEPS = (1, 2, 3, 5, 10)


def usual_range(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value that is no outlier."""
    low, high = _middle(values)
    if low == high and len(others := values[values != low]) > 2:  # as where most days have no sales
        least, most = _middle(others)
        low, high = min(low, least), max(high, most)
    reach = FAR * (high - low)
    usual = values[(values >= low - reach) & (values <= high + reach)]
    return float(usual.min()), float(usual.max())


def _middle(values: Floats) -> tuple[float, float]:
    beyond = max(int(len(values) * TAIL), int(len(values) > 4))
    low, high = np.partition(values, [beyond, -1 - beyond])[[beyond, -1 - beyond]]
    return float(low), float(high)


class Bins(Struct, frozen=True):
    """Equal bins of a round width, counted outwards from 0, and one more at each end for outliers.

    No bin holds both signs, and 0 has one to itself, so that binning cannot make a bias appear.
    """

    step: float
    first: float  # the number of the bin of the low outliers
    size: int

    @classmethod
    def over(cls, count: int, *values: Floats) -> Bins:
        """At most about `count` bins over the usual range of all these values."""
        lows, highs = zip(*map(usual_range, values), strict=True)
        low, high = min(lows), max(highs)
        least = max((high - low or abs(high) or 1.0) / count, 1e-12 * abs(high), 1e-300)
        power = 10.0 ** math.floor(math.log10(least))
        step = power * next((each for each in ROUND_STEPS if each * power >= least), 10)
        first, last = _numbers(np.array([low, high]), step)
        return cls(step, first - 1, int(last - first) + 3)

    def of(self, values: Floats) -> Ints:
        return (_numbers(values, self.step) - self.first).clip(0, self.size - 1).astype(np.int64)

    def edges(self) -> tuple[Floats, Floats]:
        """Where each bin starts, and where it ends."""
        numbers = self.first + np.arange(self.size)
        return (numbers - (numbers > 0)) * self.step, (numbers + (numbers < 0)) * self.step

    def centres(self) -> Floats:
        return np.mean(self.edges(), axis=0)

    def holds_outliers(self, bins: Ints) -> Bools:
        return (bins == 0) | (bins == self.size - 1)


def _numbers(values: Floats, step: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.sign(values) * np.ceil(np.abs(values, dtype=np.float64) / step)
