"""Operating points: the best value of one rate, over the thresholds at which another meets a condition."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Floats
from tolok.common.chance import normal_quantile
from tolok.core.metric import BoundMetric, Metric, Parameter, quotient, register
from tolok.core.spread import Influence, once_per_state, per_unit, sum_of_squares
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import Outcomes, Ratio

SLACK = 1e-12  # 1 of 20 is 5% however the last bit was rounded


class Sweep(Protocol):
    """How a task's state gives its counts at any threshold."""

    def curve(self, state: Any) -> tuple[Floats, Counts]:
        """The scores of the positives, highest first, and the counts from each of them up."""

    def by_outcome(self, state: Any, threshold: float) -> Counts:
        """What one unit of each outcome's weight adds to the counts at a threshold."""


class Rate(NamedTuple):
    of: Callable[[Counts], Ratio]
    sign: int  # 1 if a condition is a least value, -1 if it is a limit
    words: str


RATES = {
    "recall": Rate(lambda c: Ratio(c.tp, c.actual), 1, "the least recall"),
    "precision": Rate(lambda c: Ratio(c.tp, c.predicted), 1, "the least precision"),
    "fpr": Rate(lambda c: Ratio(c.fp, c.fp + c.tn), -1, "the highest rate of false alarms"),
}


class OperatingPoint(Struct, frozen=True, dict=True):
    state: Outcomes
    sweep: Sweep
    goal: Rate
    condition: Rate
    level: float

    @cached_property
    def _curve(self) -> tuple[Floats, Floats, Floats, Floats]:
        """At each threshold: itself, the goal, the condition's rate, and the weight that this rests on."""
        thresholds, counts = _curve(self.state, self.sweep)
        condition = self.condition.of(counts)
        return thresholds, quotient(self.goal.of(counts)), quotient(condition), condition.whole

    def _best(self, rate: Floats) -> int | None:
        """The threshold with the highest goal, among those where this rate meets the condition."""
        met = self.condition.sign * (rate - self.level) >= -SLACK
        return int(np.where(met, np.nan_to_num(self._curve[1]), -1).argmax()) if met.any() else None

    def _goal_at(self, at: int | None) -> float:
        """Where no threshold will do, nothing is flagged and so nothing is found."""
        return 0.0 if at is None else float(self._curve[1][at])

    @cached_property
    def _at(self) -> int | None:
        return self._best(self._curve[2])

    @property
    def value(self) -> float:
        counts = _curve(self.state, self.sweep)[1]
        is_defined = (
            len(counts.tp) and counts.actual[-1] and not (self.condition.sign < 0 and not self._curve[3][-1])
        )
        return self._goal_at(self._at) if is_defined else math.nan

    @property
    def threshold(self) -> float | None:
        return None if self._at is None else float(self._curve[0][self._at])

    @cached_property
    def _terms(self) -> tuple[Ratio, Ratio]:
        """The goal and the condition's rate by outcome, at the chosen threshold or else the highest."""
        counts = self.sweep.by_outcome(self.state, self._curve[0][self._at or 0])
        return self.goal.of(counts), self.condition.of(counts)

    def support(self) -> float:
        return _size(self.state, self._terms[0])

    def influence(self, confidence: float) -> Influence:
        """The goal's own slope, and that through the threshold, which was chosen on the same cases.

        The second is scaled so that its margin is how far the goal moves, if the condition must be proved
        or need only not be refuted.
        """
        _, _, rate, whole = self._curve
        if not all(self.state.total(each.whole) for each in self._terms):  # nothing is flagged at all
            return Influence(np.zeros(len(self.state)), 0.0, 1.0)
        own, moved = (_slope(self.state, each) for each in self._terms)
        error, at = math.sqrt(sum_of_squares(per_unit(self.state, moved))), self._at or 0
        size, binomial = _size(self.state, self._terms[1]), rate[at] * (1 - rate[at])
        size = min(size, binomial / error**2) if error and binomial else size
        z = normal_quantile((1 + confidence) / 2)
        low, high = _score_bounds(rate, size * whole / np.broadcast_to(whole, rate.shape)[at], z)
        proved, possible = (self._goal_at(self._best(each)) for each in (low, high)[:: self.condition.sign])
        below, above = self.value - proved, possible - self.value
        if not error or self._at is None:
            return Influence(own, below, above)
        scale = max(below, min(above, 2 * below)) / (z * error)
        return Influence(own + self.condition.sign * scale * moved, 0.0, max(0.0, above - 2 * below))


@once_per_state
def _curve(state: Outcomes, sweep: Sweep) -> tuple[Floats, Counts]:
    return sweep.curve(state)


def _slope(state: Outcomes, terms: Ratio) -> Floats:
    part, whole = map(state.total, terms)
    return (terms.part - part / whole * terms.whole) / whole


def _size(state: Outcomes, terms: Ratio) -> float:
    """How many independent units a rate rests on."""
    squares = sum_of_squares(per_unit(state, terms.whole.astype(np.float64)))
    return state.total(terms.whole) ** 2 / squares if squares else 1.0


def _score_bounds(rate: Floats, size: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's bounds with a continuity correction, which are near the exact ones and far quicker."""

    def bound(side: int) -> Floats:
        share = (rate + side / (2 * size)).clip(0, 1)
        spread = z * np.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2)
        return (share + z * z / (2 * size) + side * spread) / (1 + z * z / size)

    return bound(-1), bound(1)


def operating_point(
    goal: str, condition: str, example: float, meaning: str, sweep: Sweep, **traits: Any
) -> None:
    """Register `goal@condition=LEVEL`."""

    def point(state: Outcomes, measure: BoundMetric) -> OperatingPoint:
        return _point(state, sweep, goal, condition, measure.parameter or 0.0)

    rate = RATES[condition]
    register(
        Metric(
            name=goal,
            meaning=meaning,
            parameter=Parameter(
                condition, rate.words, example, True, most=1, selects=True, takes_zero=rate.sign < 0
            ),
            compute=lambda state, measure: point(state, measure).value,
            threshold=lambda state, measure: point(state, measure).threshold,
            influence=lambda state, measure: point(state, measure).influence(measure.task.settings.level),
            support=lambda state, measure: point(state, measure).support(),
            percent=True,
            per_class=True,
            on_mix=condition != "fpr",
            paired_test="t",
            **traits,
        )
    )


@once_per_state
def _point(state: Outcomes, sweep: Sweep, goal: str, condition: str, level: float) -> OperatingPoint:
    return OperatingPoint(state, sweep, RATES[goal], RATES[condition], level)
