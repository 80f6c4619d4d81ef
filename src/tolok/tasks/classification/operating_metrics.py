"""Metrics at a threshold that is found on the test set itself."""

import math
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.core.metric import BoundMetric, metric
from tolok.core.operating import operating_point
from tolok.core.spread import Influence, once_per_state, unit_weights
from tolok.core.states.confusion import Counts
from tolok.core.states.scores import SlicedScores, SortedScores
from tolok.core.tally import OneAtATime
from tolok.core.tuning import LUCKY_MAXIMUM
from tolok.kernels.ranks import counts_at_positives
from tolok.tasks.classification.binding import TASKS, bind, one_class
from tolok.tasks.classification.rank_metrics import BOTH_SIDES, NO_POSITIVE, needs_scores

AT_A_CUT: dict[str, Any] = {
    "tasks": TASKS,
    "needs": needs_scores,
    "bind": lambda measure: bind(replace(measure, label=measure.label or one_class(measure))),
}


class _Scores:
    """The counts of one class's sorted scores."""

    def curve(self, state: SortedScores) -> tuple[Floats, Counts]:
        return _curve(state)

    def by_outcome(self, state: SortedScores, threshold: float) -> Counts:
        flagged, positive = (state.score >= threshold).astype(np.float64), is_positive(state)
        tp = flagged * positive
        return Counts(tp, flagged - tp, positive - tp, 1 - flagged - positive + tp)


SWEEP = _Scores()


def is_positive(state: SortedScores) -> Floats:
    return (np.arange(len(state)) >= state.segments[0, 1]).astype(np.float64)


def sides(state: SortedScores) -> tuple[float, float]:
    """What the negatives and the positives weigh."""
    if isinstance(state, SlicedScores):
        raise OneAtATime
    negatives, positives = (state.weight[side].sum() for side in state.sides())
    return negatives, positives


def side_sizes(state: SortedScores) -> Floats:
    """How many independent units the negatives and the positives are worth."""
    return np.array(sides(state)) / unit_weights(state, is_positive(state).astype(np.int64), 2)


@once_per_state
def _curve(state: SortedScores) -> tuple[Floats, Counts]:
    (negatives, positives), split = sides(state), int(state.segments[0, 1])
    out = np.empty((3, len(state) - split))
    thresholds, tp, fp = out[:, : counts_at_positives(state.score, state.weight[None], split, *out)]
    return thresholds, Counts(tp, fp, (positives - tp).clip(0), (negatives - fp).clip(0))


operating_point(
    "recall",
    "fpr",
    0.01,
    "The highest recall of any threshold with at most this rate of false alarms.",
    SWEEP,
    aliases=("sensitivity", "tpr"),
    undefined=BOTH_SIDES,
    **AT_A_CUT,
)
operating_point(
    "precision",
    "recall",
    0.9,
    "The highest precision of any threshold with at least this recall.",
    SWEEP,
    undefined=NO_POSITIVE,
    **AT_A_CUT,
)
operating_point(
    "recall",
    "precision",
    0.9,
    "The highest recall of any threshold with at least this precision.",
    SWEEP,
    undefined=NO_POSITIVE,
    **AT_A_CUT,
)


@once_per_state
def _widest_gap(state: SortedScores) -> tuple[float, float]:
    """The most by which recall exceeds the rate of false alarms, and the threshold there."""
    (negatives, positives), (thresholds, counts) = sides(state), _curve(state)
    if not (negatives and positives):
        return math.nan, math.nan
    gaps = counts.tp / positives - counts.fp / negatives
    return float(gaps.max().clip(0, 1)), float(thresholds[gaps.argmax()])


def _ks_influence(state: SortedScores, measure: BoundMetric) -> Influence:
    """The threshold's own error cancels at a maximum, but the best of many thresholds is a lucky one."""
    counts, (negatives, positives) = SWEEP.by_outcome(state, _widest_gap(state)[1]), sides(state)
    recall, alarms = state.total(counts.tp) / positives, state.total(counts.fp) / negatives
    slope = (counts.tp - recall * counts.actual) / positives - (
        counts.fp - alarms * (1 - counts.actual)
    ) / negatives
    return Influence(slope, LUCKY_MAXIMUM * (1 / side_sizes(state)).sum() ** (2 / 3))


@metric(
    "ks",
    influence=_ks_influence,
    support=lambda state, measure: side_sizes(state).min(),
    threshold=lambda state, measure: _widest_gap(state)[1],
    undefined=BOTH_SIDES,
    per_class=True,
    paired_test="t",
    **AT_A_CUT,
)
def ks(state: SortedScores, measure: BoundMetric) -> float:
    """Kolmogorov and Smirnov's statistic: the most by which recall exceeds the rate of false alarms."""
    return _widest_gap(state)[0]
