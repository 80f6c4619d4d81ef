"""A metric's value with its interval."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from tolok.core.design import Design
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.stats.bounds import Sampled, Uncertainty

# The level holds at every size; as the test set grows; or in simulation, by the constants of `core.tuning`.
Guarantee = Literal["exact", "asymptotic", "heuristic"]


class Estimate(Struct, eq=False):
    """A metric's value with its interval.

    `value` is None where the metric is undefined, and `reason` says why. A bound may be infinite.
    """

    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    guarantee: Guarantee | None = None
    caution: str | None = None  # why the interval is wide or open
    standard_error: float | None = None
    cap: float | None = None  # the size up to which the interval counts an error
    classes: int | None = None  # how many an average is over, unless they were declared
    hits: int | None = None  # for a proportion of plain counts
    total: int | None = None
    measure: BoundMetric | None = None
    reason: str | None = None
    error: float | None = None  # the most that rounding of the scores can have moved the value
    threshold: float | None = None  # where the scores were cut, if the metric found that itself
    between: tuple[str, str] | None = None  # of a gap or a ratio: the lowest slice, and the highest
    in_time: bool = False  # whether the interval allows for time
    in_groups: bool = False  # whether its units are groups, so that the cap is on their mean error
    uncertainty: Uncertainty | None = None
    # Where the order of tied scores matters: the estimates under the orders that give the least and the most.
    tie_ends: tuple[Estimate, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and self._figures() == other._figures()

    __ne__ = object.__ne__  # a struct's own does not follow __eq__

    def __repr__(self) -> str:
        return f"Estimate({', '.join(f'{name}={each!r}' for name, each in self._figures().items())})"

    def _figures(self) -> dict[str, object]:
        """The fields that a user reads, without the machinery behind them."""
        hidden = ("measure", "uncertainty", "tie_ends")
        return {name: each for name, each in asdict(self).items() if name not in hidden}

    @property
    def interval(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None
        return self.low, self.high

    def interval_under(self, effect: float) -> tuple[float, float]:
        """The interval if dependence made the variance `effect` times as large."""
        assert self.value is not None and self.measure is not None
        if isinstance(self.uncertainty, Sampled):
            return self.uncertainty.inflated(effect).bounds(self.measure.task.settings.level)
        low, high = (self.value + effect * (each - self.value) for each in self.interval)  # at the most
        return low, high

    def describe_units(self, tally: Tally, design: Design | None) -> None:
        kinds = {each.kind for each in design.levels} if design else set()
        self.in_time, self.in_groups = "time" in kinds, "groups" in kinds or tally.has_groups

    def at(self, confidence: float) -> Estimate:
        """This estimate with its interval at another level."""
        if self.uncertainty is None:
            return self
        low, high = self.uncertainty.bounds(confidence)
        ends = tuple(each.at(confidence) for each in self.tie_ends)
        return replace(self, low=float(low), high=float(high), tie_ends=ends)
