"""From a value and its variance to an interval.

Each bound assumes that one more unit has been seen, as extreme as can be, and fits a distribution that
keeps to the metric's range. For a proportion that is exactly the Clopper-Pearson interval.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tolok.common.elementwise import PerSlice, larger, smaller, where
from tolok.core.states.values import Values


class Uncertainty(Protocol):
    def bounds(self, confidence: float) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Moments:
    value: PerSlice
    variance: PerSlice
    size: PerSlice  # effective number of units
    range: tuple[float, float] = (0.0, 1.0)
    extremes: tuple[float, float] = (0.0, 1.0)  # the value if every unit were as low, or high, as one can be
    power: int = 1  # 2 if the value is the square root of a mean
    bias: tuple[float, float] = (0.0, 0.0)  # by how much the value may overstate, and understate, the truth
    third: float | None = None  # the third central moment, where the range does not give the skew

    def bounds(self, confidence: float) -> tuple[float, float]:
        (floor, ceiling), tail = self.range, (1 - confidence) / 2
        with np.errstate(all="ignore"):
            if self.power != 1:
                low, high = np.sqrt(self.squared().bounds(confidence))
            else:
                low = self._bound(self.extremes[0], tail) - self.bias[0]
                high = self._bound(self.extremes[1], 1 - tail) + self.bias[1]
        is_known = low < high  # otherwise there is no spread and no scale
        return (
            where(is_known, smaller(larger(floor, low), self.value), floor),
            where(is_known, larger(smaller(ceiling, high), self.value), ceiling),
        )

    def grown(self, factor: float, value: float) -> Moments:
        """The moments of a test set `factor` times the size that gave `value`."""
        return replace(
            self,
            value=value,
            variance=self.variance / factor,
            size=self.size * factor,
            bias=(self.bias[0] / factor, self.bias[1] / factor),
            third=self.third and self.third / factor**2,
        )

    def squared(self) -> Moments:
        value, (low, high) = self.value, self.extremes
        variance = 4 * value * value * self.variance
        return Moments(value * value, variance, self.size, self.range, (low * low, high * high))

    def _bound(self, extreme: PerSlice, tail: float) -> PerSlice:
        (floor, ceiling), size, value = self.range, np.float64(self.size), self.value
        jump = (extreme - value) / (size + 1)
        mean, variance = value + jump, size / (size + 2) * (size / (size + 1) * self.variance + jump * jump)
        deviation, end = np.sqrt(variance), floor if tail < 0.5 else ceiling
        if self.third is not None or (math.isinf(floor) and math.isinf(ceiling)):
            third = (self.third or 0.0) / deviation / variance + (jump / deviation) ** 3
            bound = mean + deviation * _gamma_quantile(2 * third * size / (size + 3), tail)
        elif math.isinf(floor) or math.isinf(ceiling):
            skew = 2 * deviation / (mean - (ceiling if math.isinf(floor) else floor))
            bound = mean + deviation * _gamma_quantile(skew, tail)
        else:
            from scipy.special import betaincinv

            width, mass = ceiling - floor, (mean - floor) * (ceiling - mean) / variance - 1
            shapes = (mean - floor) / width * mass, (ceiling - mean) / width * mass
            bound = where(mass <= 0, end, floor + width * betaincinv(*shapes, tail))
        has_spread = (variance > 0) & (floor < mean) & (mean < ceiling)
        return where(variance < math.inf, where(has_spread, bound, mean), end)


def _gamma_quantile(skew: PerSlice, tail: float) -> PerSlice:
    """A quantile of the gamma distribution with mean 0, variance 1 and this skew."""
    from scipy.special import gammaincinv, ndtri

    is_normal = abs(skew) < 1e-5
    shape = where(is_normal, 1.0, 4 / skew**2)
    skewed = (gammaincinv(shape, where(skew > 0, tail, 1 - tail)) - shape) * skew / 2
    return where(is_normal, ndtri(tail), skewed)


@dataclass(frozen=True)
class Proportion:
    """Clopper-Pearson. Under weights the counts are effective ones, and need not be whole."""

    hits: PerSlice
    size: PerSlice

    def bounds(self, confidence: float) -> tuple[float, float]:
        from scipy.special import betaincinv

        tail, misses = (1 - confidence) / 2, self.size - self.hits
        low, high = betaincinv(self.hits, misses + 1, tail), betaincinv(self.hits + 1, misses, 1 - tail)
        return where(self.hits > 0, low, 0.0), where(misses > 0, high, 1.0)


@dataclass(frozen=True)
class Median:
    """A median's interval: between the values whose ranks bracket the middle, whatever their distribution."""

    values: Values
    size: float
    range: tuple[float, float]

    def ranked(self, confidence: float) -> tuple[float, float]:
        from scipy.special import bdtrik

        tail, size = (1 - confidence) / 2, max(1, round(self.size))
        if 0.5**size > tail:
            return self.range
        share = (math.floor(bdtrik(tail, size, 0.5)) + 0.5) / size
        return float(self.values.quantile(share)), float(self.values.quantile(1 - share))

    def bounds(self, confidence: float) -> tuple[float, float]:
        low, high = self.ranked(confidence)
        if low < high:
            return low, high
        # Ties: the median may yet lie anywhere short of the neighbouring values.
        value, (floor, ceiling) = self.values.value[self.values.weight > 0], self.range
        return value[value < low].max(initial=floor), value[value > high].min(initial=ceiling)


@dataclass(frozen=True)
class Fixed:
    """Bounds that no level of confidence changes."""

    low: float
    high: float

    def bounds(self, confidence: float) -> tuple[float, float]:
        return self.low, self.high


@dataclass(frozen=True)
class Apart:
    """`new` minus `factor` times `old`, each as far out as its own interval allows."""

    old: Uncertainty
    new: Uncertainty
    factor: float

    def bounds(self, confidence: float) -> tuple[float, float]:
        return apart(self.factor, self.old.bounds(confidence), self.new.bounds(confidence))


def apart(factor: float, old: Sequence[float], new: Sequence[float]) -> tuple[float, float]:
    """The least and the most that `new - factor * old` can be."""
    low, high = sorted(factor * end if factor else 0.0 for end in old)
    return new[0] - high, new[1] - low


@dataclass(frozen=True)
class Spanning:
    """An interval from the lowest bound of several to the highest."""

    parts: tuple[Uncertainty, ...]

    def bounds(self, confidence: float) -> tuple[float, float]:
        lows, highs = zip(*(each.bounds(confidence) for each in self.parts), strict=True)
        return min(lows), max(highs)


@dataclass(frozen=True)
class Widened:
    """Takes in a known error of the value itself."""

    inner: Uncertainty
    error: float
    range: tuple[float, float]

    def bounds(self, confidence: float) -> tuple[float, float]:
        low, high = self.inner.bounds(confidence)
        return max(self.range[0], low - self.error), min(self.range[1], high + self.error)
