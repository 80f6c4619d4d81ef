"""From a value and its variance to an interval.

Each bound assumes that one more unit has been seen, as extreme as can be (Gaffke, 2005), and fits a
distribution to the moments that follow. For a proportion that is exactly the Clopper-Pearson interval.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Protocol, Self, runtime_checkable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.elementwise import PerSlice, larger, smaller, where
from tolok.core.spread import PseudoObservation
from tolok.core.states.values import Values
from tolok.core.tuning import TAIL_GROWTH, THINNING

Bounds = tuple[float, float]


class Uncertainty(Protocol):
    def bounds(self, confidence: float) -> Bounds: ...


@runtime_checkable
class Sampled(Uncertainty, Protocol):
    """The uncertainty that comes from having only a sample of independent units."""

    @property
    def variance(self) -> PerSlice: ...

    def inflated(self, effect: float) -> Sampled:
        """The uncertainty if dependence makes the variance `effect` times as large."""


class Moments(Struct, frozen=True):
    value: PerSlice
    variance: PerSlice
    size: PerSlice  # effective number of units
    range: Bounds = (0.0, 1.0)
    extremes: Bounds = (0.0, 1.0)  # the value if every unit were as low, or high, as one can be
    power: int = 1  # 2 if the value is the square root of a mean
    bias: Bounds = (0.0, 0.0)  # by how much the value may overstate, and understate, the truth
    third: PerSlice | None = None  # the third central moment, of the mean before any root is taken
    outermost: Bounds | None = None  # where the extremes tend as the test set grows, if they move

    def bounds(self, confidence: float) -> Bounds:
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

    def grown(self, factor: float, value: float) -> Self:
        """The moments of a test set `factor` times the size that gave `value`."""
        return replace(
            self,
            value=value,
            extremes=self._grown_extremes(factor) if factor > 1 else self.extremes,
            variance=self.variance / factor,
            size=self.size * factor,
            bias=(self.bias[0] / factor, self.bias[1] / factor),
            third=self.third and self.third / factor**2,
        )

    def _grown_extremes(self, factor: float) -> Bounds:
        reach = np.array(self.extremes) - self.value
        if isinstance(self.extremes, PseudoObservation) and math.inf in map(abs, self.range):
            return PseudoObservation(*np.clip(self.value + factor**TAIL_GROWTH * reach, *self.range))
        if self.outermost is None:
            return self.extremes
        # The reach grows with the size at first, and levels off at so many times what it is now.
        room = np.divide(np.array(self.outermost) - self.value, reach, out=np.ones(2), where=reach != 0)
        low, high = self.value + reach * np.maximum(1, room * factor / (room + factor - 1))
        return low, high

    def inflated(self, effect: float) -> Self:
        return replace(self.grown(1 / effect, self.value), size=self.size / effect**THINNING, bias=self.bias)

    def squared(self) -> Self:
        value, (floor, ceiling), (low, high) = self.value, self.range, self.extremes
        return replace(
            self,
            value=value * value,
            variance=4 * value * value * self.variance,
            range=(floor * floor, ceiling * ceiling),
            extremes=(low * low, high * high),
            power=1,
        )

    def _bound(self, extreme: PerSlice, tail: float) -> PerSlice:
        """A quantile of the mean of the units and an `extreme` one, under flat Dirichlet weights."""
        (floor, ceiling), size = self.range, np.float64(self.size)
        jump = (extreme - self.value) / (size + 1)
        mean = self.value + jump
        variance = size / (size + 2) * (size / (size + 1) * self.variance + jump * jump)
        deviation = np.sqrt(variance)
        step, third = jump / deviation, (0.0 if self.third is None else self.third) / deviation / variance
        cubes = size * size * third - 3 * size * step * self.variance / variance + (size * size - 1) * step**3
        skew = 2 * size * cubes / ((size + 1) * (size + 2) * (size + 3))
        bound = self._quantile(mean, deviation, skew, extreme, tail)
        has_spread = (variance > 0) & (floor < mean) & (mean < ceiling)
        return where(variance < math.inf, where(has_spread, bound, mean), floor if tail < 0.5 else ceiling)

    def _quantile(
        self, mean: PerSlice, deviation: PerSlice, skew: PerSlice, extreme: PerSlice, tail: float
    ) -> PerSlice:
        """Without a third moment, the range gives the shape: a gamma if it has one end, a beta if two."""
        floor, ceiling = self.range
        if self.third is not None or (math.isinf(floor) and math.isinf(ceiling)):
            return mean + deviation * _gamma_quantile(skew, tail)
        if math.isinf(floor) or math.isinf(ceiling):
            skew = 2 * deviation / (mean - (ceiling if math.isinf(floor) else floor))
            return mean + deviation * _gamma_quantile(skew, tail)
        mass = (mean - floor) * (ceiling - mean) / (deviation * deviation) - 1
        share = _beta_quantile((mean - floor) / (ceiling - floor), mass, tail)
        return floor + (ceiling - floor) * share


class BoundedMean(Moments, frozen=True):
    """The mean of units that cannot lie beyond the extremes."""

    def _quantile(
        self, mean: PerSlice, deviation: PerSlice, skew: PerSlice, extreme: PerSlice, tail: float
    ) -> PerSlice:
        """A beta that starts at the extreme, and matches three moments.

        That is exact wherever units take one other value, which is where false passes are most likely.
        """
        variation = deviation / abs(mean - extreme)
        lean = variation * skew * (1 if tail < 0.5 else -1)
        # No such beta is more skewed than a gamma, and less skew only moves the bound out.
        lean = smaller(lean, 2 * variation**2 * (1 - 1e-6))
        mass = (2 + lean) / (2 * variation**2 - lean) - 1
        share = 1 / (1 + variation**2 * (mass + 1))
        return extreme + (mean - extreme) / share * _beta_quantile(share, mass, min(tail, 1 - tail))


def _beta_quantile(mean: PerSlice, mass: PerSlice, tail: float) -> PerSlice:
    """`mass` is the sum of the two shapes. Without any, the distribution has only its ends."""
    from scipy.special import betaincinv

    return where(mass > 0, betaincinv(mean * mass, (1 - mean) * mass, tail), float(tail > 0.5))


def _gamma_quantile(skew: PerSlice, tail: float) -> PerSlice:
    """A quantile of the gamma distribution with mean 0, variance 1 and this skew."""
    from scipy.special import gammaincinv, ndtri

    is_normal = abs(skew) < 1e-5
    shape = where(is_normal, 1.0, 4 / skew**2)
    skewed = (gammaincinv(shape, where(skew > 0, tail, 1 - tail)) - shape) * skew / 2
    return where(is_normal, ndtri(tail), skewed)


class Proportion(Struct, frozen=True):
    """Clopper-Pearson. Under weights the counts are effective ones, and need not be whole."""

    hits: PerSlice
    size: PerSlice

    @property
    def variance(self) -> PerSlice:
        return self.hits * (self.size - self.hits) / self.size**3

    def bounds(self, confidence: float) -> Bounds:
        from scipy.special import betaincinv

        tail, misses = (1 - confidence) / 2, self.size - self.hits
        low, high = betaincinv(self.hits, misses + 1, tail), betaincinv(self.hits + 1, misses, 1 - tail)
        return where(self.hits > 0, low, 0.0), where(misses > 0, high, 1.0)

    def grown(self, factor: float, value: float) -> Proportion:
        return Proportion(value * self.size * factor, self.size * factor)

    def inflated(self, effect: float) -> Proportion:
        """Korn and Graubard (1998)."""
        return Proportion(self.hits / effect, self.size / effect)


class Quantile(Struct, frozen=True):
    """A quantile's interval: between the values whose ranks bracket it, whatever their distribution."""

    values: Values
    size: float
    range: Bounds
    variance: float  # of the share of the values that lies below the quantile
    share: float
    lower_is_better: bool

    def ranked(self, confidence: float) -> Bounds:
        tail, size = (1 - confidence) / 2, max(1, round(self.size))
        below, above = (_outer_share(share, size, tail) for share in (self.share, 1 - self.share))
        return (
            self.range[0] if below is None else float(self.values.quantile(below)),
            self.range[1] if above is None else float(self.values.quantile(1 - above)),
        )

    def bounds(self, confidence: float) -> Bounds:
        low, high = self.ranked(confidence)
        if low < high:
            return low, high
        # Ties leave no width. So reach to the next better value, which proves nothing, or else to a worse.
        value, (floor, ceiling) = self.values.value[self.values.weight > 0], self.range
        down = value[value < low].max(initial=floor), high
        up = low, value[value > high].min(initial=ceiling)
        better, worse = (down, up) if self.lower_is_better else (up, down)
        return better if better[0] < better[1] else worse

    def inflated(self, effect: float) -> Quantile:
        return replace(self, size=self.size / effect)


def _outer_share(share: float, size: int, tail: float) -> float | None:
    """The place among `size` values that lies above the quantile of this share only with chance `tail`."""
    from scipy.special import bdtrik

    return None if (1 - share) ** size > tail else (math.floor(bdtrik(tail, size, share)) + 0.5) / size


class Fixed(Struct, frozen=True):
    """Bounds that neither the level of confidence nor dependence changes."""

    low: float
    high: float
    variance: float = math.nan

    def bounds(self, confidence: float) -> Bounds:
        return self.low, self.high

    def inflated(self, effect: float) -> Fixed:
        return self


class Apart(Struct, frozen=True):
    """`new` minus `factor` times `old`, each as far out as its own interval allows."""

    old: Sampled
    new: Sampled
    factor: float

    @property
    def variance(self) -> float:
        return self.old.variance + self.new.variance

    def bounds(self, confidence: float) -> Bounds:
        return apart(self.factor, self.old.bounds(confidence), self.new.bounds(confidence))

    def inflated(self, effect: float) -> Apart:
        return Apart(self.old.inflated(effect), self.new.inflated(effect), self.factor)


def apart(factor: float, old: Sequence[float], new: Sequence[float]) -> Bounds:
    """The least and the most that `new - factor * old` can be."""
    low, high = sorted(factor * end if factor else 0.0 for end in old)
    return new[0] - high, new[1] - low
