"""The gap or the ratio between the highest and the lowest slice of a metric."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.core.contrasts import Slices
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.stats.bounds import Bounds, Uncertainty, apart
from tolok.stats.estimate import Estimate
from tolok.stats.methods import Method
from tolok.stats.widening import grown, limits_of

MOST_PAIRED = 300  # slices at each end; no other can be in the pair that sets a bound

Estimator = Callable[[Tally, Sequence[BoundMetric], int], Mapping[str, Estimate]]


class BetweenExtremes(Struct, frozen=True):
    """The interval of the highest value minus the lowest, or of the lowest over the highest.

    Each pair's interval is made from the two slices' own (Zou and Donner, 2008). Whichever pair is truly
    furthest apart, it is no further than the furthest bound of any pair. But to claim that some pair is
    apart is to pick among them all, so for that side the pairs share the error rate.
    """

    values: Floats
    parts: tuple[Uncertainty, ...]
    is_ratio: bool = False

    def bounds(self, confidence: float) -> Bounds:
        pairs = len(self.parts) * (len(self.parts) - 1)
        with np.errstate(all="ignore"):
            most = self._furthest(confidence, outwards=True)
            least = self._furthest(1 - (1 - confidence) / pairs, outwards=False)
        return (most, min(least, 1.0)) if self.is_ratio else (max(least, 0.0), most)

    def grown(self, factor: float, value: float) -> BetweenExtremes:
        """The slices' values are drawn together or apart, about the highest, to give `value`."""
        top, spread = self.values.max(), np.ptp(self.values)
        wanted = top * (1 - value) if self.is_ratio else value
        shares = (top - self.values) / spread if spread else np.arange(len(self.values)) == 0
        values = [
            float(np.clip(each, *limits_of(own)))
            for each, own in zip(top - wanted * shares, self.parts, strict=True)
        ]
        parts = (grown(own, factor, each) for own, each in zip(self.parts, values, strict=True))
        return replace(self, values=np.array(values), parts=tuple(parts))

    @property
    def range(self) -> Bounds:
        return 0.0, 1.0 if self.is_ratio else math.inf

    def _furthest(self, confidence: float, outwards: bool) -> float:
        """Over all pairs: the first slice's bound above and the second's below, or the other way round."""
        low, high = np.array([each.bounds(confidence) for each in self.parts], float).T
        up, down = (high, low) if outwards else (low, high)
        first, second = np.argsort(-up)[:MOST_PAIRED, None], np.argsort(down)[None, :MOST_PAIRED]
        a, a_end, b, b_end = self.values[first], up[first], self.values[second], down[second]
        if not self.is_ratio:
            gaps = a - b + (1 if outwards else -1) * np.hypot(a_end - a, b_end - b)
            return float(gaps[first != second].max())
        ratios = _least_ratio(b, b_end, a, a_end) if outwards else 1 / _least_ratio(a, a_end, b, b_end)
        return float(ratios[first != second].min())


def _least_ratio(a: Floats, low: Floats, b: Floats, high: Floats) -> Floats:
    """The lower bound of a / b, from the lower bound of a and the upper bound of b."""
    left = low * (2 * a - low)
    return np.nan_to_num(
        left / (a * b + np.sqrt((a * b) ** 2 - left * high * (2 * b - high))), posinf=math.inf
    )


def contrast(measure: BoundMetric, tally: Tally, estimate_all: Estimator) -> Estimate:
    slices: Slices = measure.state(tally)
    assert measure.inner is not None
    if math.isnan(value := measure.value(slices)):
        return Estimate(
            measure.text, None, reason=measure.phrase(measure.metric.undefined, slices), measure=measure
        )
    own = {
        name: estimate_all(each, [measure.inner], len(slices.tallies))[measure.inner.text]
        for name, each in slices.tallies.items()
    }
    lowest, highest = (pick(own, key=lambda name: own[name].value or 0.0) for pick in (min, max))
    if lowest == highest:
        highest = list(own)[1]
    point = Estimate(measure.text, value, measure=measure, between=(lowest, highest))
    if not tally.task.settings.intervals:
        return point
    point.in_time = any(each.in_time for each in own.values())
    known = spread_of(list(own.values()), measure.metric.name == "ratio")
    widest = max(own, key=lambda name: own[name].interval[1] - own[name].interval[0])
    low, high = own[lowest], own[highest]
    error = math.hypot(
        low.standard_error or 0.0, (high.standard_error or 0.0) * (value if known.is_ratio else 1)
    )
    method = Method(
        known,
        "extreme-slices",
        "heuristic" if any(each.guarantee == "heuristic" for each in own.values()) else "asymptotic",
        own[widest].caution and f"where {slices.column} is {widest}, {own[widest].caution}",
        error / (high.value or 1.0) if known.is_ratio else error,
        min((each.cap for each in own.values() if each.cap is not None), default=None),
    )
    return method.applied(point, tally.task.settings.level)


def spread_of(estimates: Sequence[Estimate], is_ratio: bool = False) -> BetweenExtremes:
    parts = tuple(each.uncertainty for each in estimates if each.uncertainty is not None)
    return BetweenExtremes(np.array([each.value for each in estimates], float), parts, is_ratio)


class ChangeOfContrast(Struct, frozen=True):
    """One model's gap or ratio minus another's.

    Each may be as far out as its interval allows. But a gap changes by no more than the slices' own changes
    differ, which is far less for two models that are alike.
    """

    old: Uncertainty
    new: Uncertainty
    factor: float
    changes: BetweenExtremes | None

    def bounds(self, confidence: float) -> Bounds:
        low, high = apart(self.factor, self.old.bounds(confidence), self.new.bounds(confidence))
        most = math.inf if self.changes is None else self.changes.bounds(confidence)[1]
        return max(low, -most), min(high, most)
