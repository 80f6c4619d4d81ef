"""From a value and its variance to an interval.

Each bound assumes that one more unit has been seen, as extreme as can be, and fits a distribution that
keeps to the metric's range. For a proportion that is exactly the Clopper-Pearson interval.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from tolok.core.states.values import Values


class Uncertainty(Protocol):
    def bounds(self, confidence: float) -> tuple[float, float]: ...


@dataclass(frozen=True)
class Moments:
    value: float
    variance: float
    size: float  # effective number of units
    range: tuple[float, float] = (0.0, 1.0)
    extremes: tuple[float, float] = (0.0, 1.0)  # the value if every unit were as low, or high, as one can be
    power: int = 1  # 2 if the value is the square root of a mean
    bias: tuple[float, float] = (0.0, 0.0)  # by how much the value may overstate, and understate, the truth
    third: float | None = None  # the third central moment, where the range does not give the skew

    def bounds(self, confidence: float) -> tuple[float, float]:
        (floor, ceiling), tail = self.range, (1 - confidence) / 2
        if self.power != 1:
            low, high = map(math.sqrt, self.squared().bounds(confidence))
        else:
            low = self._bound(self.extremes[0], tail) - self.bias[0]
            high = self._bound(self.extremes[1], 1 - tail) + self.bias[1]
        if not low < high:  # no spread and no scale, so nothing is known
            return self.range
        return min(max(floor, low), self.value), max(min(ceiling, high), self.value)

    def grown(self, factor: float, value: float) -> Moments:
        """As it would be for a test set `factor` times the size that gave `value`."""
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

    def _bound(self, extreme: float, tail: float) -> float:
        from scipy import special

        (floor, ceiling), size, value = self.range, self.size, self.value
        jump = (extreme - value) / (size + 1)
        mean, variance = value + jump, size / (size + 2) * (size / (size + 1) * self.variance + jump * jump)
        if not math.isfinite(variance):
            return floor if tail < 0.5 else ceiling
        if variance <= 0 or not floor < mean < ceiling:
            return mean
        deviation = math.sqrt(variance)
        if self.third is not None or (math.isinf(floor) and math.isinf(ceiling)):
            third = (self.third or 0.0) / deviation / variance + (jump / deviation) ** 3
            skew = 2 * third * size / (size + 3)
        elif math.isinf(floor) or math.isinf(ceiling):
            skew = 2 * deviation / (mean - (ceiling if math.isinf(floor) else floor))
        else:
            width = ceiling - floor
            mass = (mean - floor) * (ceiling - mean) / variance - 1
            if mass <= 0:
                return floor if tail < 0.5 else ceiling
            shapes = (mean - floor) / width * mass, (ceiling - mean) / width * mass
            return floor + width * float(special.betaincinv(*shapes, tail))
        return mean + deviation * _skewed_quantile(skew, tail)


def _skewed_quantile(skew: float, tail: float) -> float:
    """Of a gamma distribution with mean 0 and variance 1."""
    from scipy import special

    if abs(skew) < 1e-5:
        return float(special.ndtri(tail))
    shape = 4 / skew**2
    return (float(special.gammaincinv(shape, tail if skew > 0 else 1 - tail)) - shape) * skew / 2


@dataclass(frozen=True)
class Proportion:
    """Clopper-Pearson. Under weights the counts are effective ones, and need not be whole."""

    hits: float
    size: float

    def bounds(self, confidence: float) -> tuple[float, float]:
        from scipy.special import betaincinv

        tail, misses = (1 - confidence) / 2, self.size - self.hits
        low = float(betaincinv(self.hits, misses + 1, tail)) if self.hits > 0 else 0.0
        return low, float(betaincinv(self.hits + 1, misses, 1 - tail)) if misses > 0 else 1.0


@dataclass(frozen=True)
class Median:
    """Between the values whose ranks bracket the middle, whatever their distribution."""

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
    """From the lowest bound of several intervals to the highest."""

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
