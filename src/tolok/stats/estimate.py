"""A metric's value with its interval."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tolok.core.metric import BoundMetric
from tolok.stats.bounds import Uncertainty


@dataclass(slots=True)  # not frozen, which would make thousands of slices slow
class Estimate:
    """A metric's value with its interval.

    `value` is None where the metric is undefined, and `reason` says why. A bound may be infinite.
    """

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    reason: str | None = None
    caution: str | None = None  # why the interval is wide or open
    hits: int | None = None  # for a proportion of plain counts
    total: int | None = None
    error: float | None = None  # the most that rounding of the scores can have moved the value
    measure: BoundMetric | None = field(default=None, repr=False, compare=False)
    uncertainty: Uncertainty | None = field(default=None, repr=False, compare=False)
    # Where the order of tied scores matters: the estimates under the orders that give the least and the most.
    tie_ends: tuple[Estimate, ...] = field(default=(), repr=False, compare=False)

    @property
    def interval(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None
        return self.low, self.high

    def at(self, confidence: float) -> Estimate:
        """This estimate with its interval at another level."""
        if self.uncertainty is None:
            return self
        low, high = self.uncertainty.bounds(confidence)
        ends = tuple(each.at(confidence) for each in self.tie_ends)
        return replace(self, low=float(low), high=float(high), tie_ends=ends)
