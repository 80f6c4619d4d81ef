"""Metrics on the cases with the highest scores, as many as a team can act on."""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.names import MetricName
from tolok.core.spread import Influence, once_per_state, per_unit, sum_of_squares
from tolok.core.states.scores import SortedScores
from tolok.tasks.classification.operating_metrics import AT_A_CUT, is_positive, side_sizes, sides
from tolok.tasks.classification.rank_metrics import NO_POSITIVE

TOP = Parameter("top", "the share or the number of the highest scores", 0.1, True, most=1e15, selects=True)
FEWEST_NEAR = 10  # cases to each side of the cut, which show how many there are positive


class Top(Struct, frozen=True, dict=True):
    """The highest scores, up to an `amount` of `sizes`. Ties at the cut count in proportion."""

    state: SortedScores
    sizes: Floats  # of each outcome: its weight, or its number of rows
    amount: float

    @cached_property
    def _cut(self) -> tuple[float, float]:
        """The lowest score that is flagged, and the share of its cases that is."""
        score, runs = self.state.score, self.state.sides()
        reached = [np.append(np.cumsum(self.sizes[side][::-1])[::-1], 0.0) for side in runs]

        def above(cut: float, edge: Any) -> float:
            return sum(
                own[np.searchsorted(score[side], cut, edge)] for side, own in zip(runs, reached, strict=True)
            )

        def is_short(cut: float) -> bool:
            return above(cut, "left") < self.amount * (1 - 1e-12)

        enough = (score[side][: bisect_left(score[side], True, key=is_short)] for side in runs)
        cut = max(each[-1] for each in enough if len(each))
        beyond = above(cut, "right")
        return float(cut), min(1.0, (self.amount - beyond) / (above(cut, "left") - beyond))

    @property
    def threshold(self) -> float:
        return self._cut[0]

    @cached_property
    def weights(self) -> tuple[float, float]:
        """What the flagged negatives and the flagged positives weigh."""
        (cut, part), found = self._cut, []
        for side in self.state.sides():
            weight, score = self.state.weight[side], self.state.score[side]
            tied, higher = (np.searchsorted(score, cut, edge) for edge in ("left", "right"))
            found.append(weight[higher:].sum() + part * weight[tied:higher].sum())
        return found[0], found[1]

    @cached_property
    def flagged(self) -> Floats:
        cut, part = self._cut
        return (self.state.score > cut) + part * (self.state.score == cut)

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """Those of the flagged weight and of the hits. A case above the cut pushes another one below it."""
        total, rows = self.sizes.sum(), self.state.count.sum()
        near = max(FEWEST_NEAR, 2 * math.sqrt(rows * self.amount / total)) * total / rows
        fewer, more = (
            np.array(Top(self.state, self.sizes, amount).weights)
            for amount in (max(self.amount - near, 1e-9 * self.amount), min(self.amount + near, total))
        )
        rate = (more - fewer)[1] / ((more - fewer).sum() or 1.0)
        share = sum(self.weights) / sum(sides(self.state))
        return np.full(len(self.state), share), self.flagged * (is_positive(self.state) - rate) + share * rate


def _is_share(measure: BoundMetric) -> bool:
    return MetricName.parse(measure.text).is_percent or (measure.parameter or 0) < 1


def _top(state: SortedScores, measure: BoundMetric) -> Top:
    return _found(state, measure.parameter or 0.0, _is_share(measure))


@once_per_state
def _found(state: SortedScores, amount: float, is_share: bool) -> Top:
    """A number counts rows. A share is of their weight or, rounded up, of their number."""
    total = sum(sides(state))
    if not is_share:
        return Top(state, state.count, min(amount, state.count.sum()))
    return Top(
        state,
        state.weight,
        math.ceil(amount * total * (1 - 1e-12)) if state.is_unweighted else amount * total,
    )


def _bind(measure: BoundMetric) -> BoundMetric:
    amount = measure.parameter or 0
    if amount > 1 if _is_share(measure) else amount % 1:
        raise InputError(f"{quoted(measure.text)}: top is a share up to 100%, or a whole number of cases.")
    return AT_A_CUT["bind"](measure)


AT_TOP: dict[str, Any] = AT_A_CUT | {
    "bind": _bind,
    "parameter": TOP,
    "threshold": lambda state, measure: _top(state, measure).threshold,
    "per_class": True,
    "on_mix": True,
    "paired_test": "t",
}


def _precision_influence(state: SortedScores, measure: BoundMetric) -> Influence:
    top = _top(state, measure)
    return Influence((top.slopes[1] - precision(state, measure) * top.slopes[0]) / sum(top.weights))


def _flagged_size(state: SortedScores, measure: BoundMetric) -> float:
    top = _top(state, measure)
    return min(
        sum(top.weights) ** 2 / sum_of_squares(per_unit(state, top.flagged)),
        sum(top.weights) / state.unit_weight,
    )


def _recall_slope(state: SortedScores, measure: BoundMetric) -> Floats:
    return (_top(state, measure).slopes[1] - recall(state, measure) * is_positive(state)) / sides(state)[1]


def _share(state: SortedScores, measure: BoundMetric) -> float:
    return sum(_top(state, measure).weights) / sum(sides(state))


@metric("precision", percent=True, influence=_precision_influence, support=_flagged_size, **AT_TOP)
def precision(state: SortedScores, measure: BoundMetric) -> float:
    """Of this share or number of the cases with the highest scores, the share that is positive."""
    if not sum(sides(state)):
        return math.nan
    alarms, hits = _top(state, measure).weights
    return np.divide(hits, hits + alarms)


OF_POSITIVES: dict[str, Any] = AT_TOP | {
    "support": lambda state, measure: side_sizes(state)[1],
    "undefined": NO_POSITIVE,
}


@metric(
    "recall",
    percent=True,
    influence=lambda state, measure: Influence(_recall_slope(state, measure)),
    **OF_POSITIVES,
)
def recall(state: SortedScores, measure: BoundMetric) -> float:
    """The share of the positive cases that is among this share or number of the highest scores."""
    positives = sides(state)[1]
    return min(1.0, _top(state, measure).weights[1] / positives) if positives else math.nan


@metric(
    "lift",
    range=(0.0, math.inf),
    influence=lambda state, measure: Influence(_recall_slope(state, measure) / _share(state, measure)),
    extreme=lambda state, measure: (0.0, 1 / _share(state, measure)),
    **OF_POSITIVES,
)
def lift(state: SortedScores, measure: BoundMetric) -> float:
    """How many times as common positive cases are among the highest scores as among all: 1 is chance."""
    return np.divide(recall(state, measure), _share(state, measure)) if sides(state)[1] else math.nan
