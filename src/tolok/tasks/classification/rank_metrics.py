"""Metrics on the order of the scores, which need no threshold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.elementwise import PerSlice
from tolok.common.errors import quoted
from tolok.core.metric import AVERAGES, BoundMetric, Metric, meaning_of, register
from tolok.core.spread import Influence, is_plain, once_per_state, unit_weights
from tolok.core.states.outcomes import is_one_each
from tolok.core.states.scores import Areas, SortedScores
from tolok.core.tally import Tally
from tolok.kernels.ranks import placements, precision_slopes, side_squares
from tolok.tasks.classification.averaging import average, average_support, shares, undefined_classes
from tolok.tasks.classification.binding import TASKS, bind
from tolok.tasks.classification.cases import class_scores, pooled_scores, scores_by_class

BOTH_SIDES = "it needs cases that are {label} and cases that are not"
NO_POSITIVE = "no case is truly {label}"

Formula = Callable[[Areas], Floats]
# Per class, the slopes in its negatives and positives are scale * (raw - offset). The last is its bias.
Slopes = Callable[[SortedScores, Floats], tuple[Floats, Floats, Floats, Floats | float]]


def needs_scores(tally: Tally, measure: BoundMetric) -> SortedScores:
    if measure.label is not None:
        return tally.state(class_scores, measure.label)
    return tally.state(pooled_scores if measure.average == "micro" else scores_by_class)


def ranking(
    name: str, undefined: str, size: Callable[[Areas, Floats], Floats], slopes: Slopes, **traits: Any
) -> Callable[[Formula], Formula]:
    """Register a formula on one class's areas.

    `size` is how many units it rests on, given what one weighs among each class's negatives and positives.
    """

    def decorate(formula: Formula) -> Formula:
        def compute(state: SortedScores, measure: BoundMetric) -> Any:
            values = formula(state.areas).clip(*measure.metric.range)
            if not _averaged(measure):
                return values[..., 0]
            return average(values, state.areas.positives, measure, state.is_resampled)

        def support(state: SortedScores, measure: BoundMetric) -> PerSlice:
            sizes = size(state.areas, _unit_weights(state))
            return (
                average_support(sizes, state.areas.positives, measure) if _averaged(measure) else sizes.T[0]
            )

        def influence(state: SortedScores, measure: BoundMetric) -> Influence:
            return _influence(state, measure, formula(state.areas), slopes)

        def reason(state: SortedScores, measure: BoundMetric) -> str:
            with np.errstate(all="ignore"):
                failing = undefined_classes(formula(state.areas), state.areas.positives, measure)
            return undefined.format(
                label=failing
                if _averaged(measure)
                else quoted(measure.label or "positive", among=measure.task.classes)
            )

        register(
            Metric(
                name=name,
                tasks=TASKS,
                bind=bind,
                meaning=meaning_of(formula),
                needs=needs_scores,
                compute=compute,
                support=support,
                influence=influence,
                averaged=lambda state, measure: (
                    ~np.isnan(formula(state.areas)) if measure.average == "macro" else None
                ),
                undefined=reason,
                per_class=True,
                averages=AVERAGES,
                **traits,
            )
        )
        return formula

    return decorate


def _averaged(measure: BoundMetric) -> bool:
    return measure.average in ("macro", "weighted")


@once_per_state
def _lengths(state: SortedScores) -> Array:
    return np.diff(state.segments).ravel()


@once_per_state
def _rows(state: SortedScores) -> Floats:
    """How many negatives, and how many positives, each class has."""
    if is_one_each(state.count):
        return np.moveaxis(np.diff(state.segments), -1, 0)
    classes = range(len(state.segments))
    return np.array([[state.count[side].sum() for side in state.sides(at)] for at in classes]).T


def _by_side(state: SortedScores, values: Array) -> Array:
    """Give each outcome its value, from a row for negatives and one for positives, by class."""
    return np.moveaxis(values, 0, -1).ravel().repeat(_lengths(state))


@once_per_state
def _unit_weights(state: SortedScores) -> Floats:
    """What one independent unit weighs among each class's negatives, and among its positives."""
    sides = np.moveaxis(np.arange(len(_lengths(state))).reshape(*state.segments.shape[:-1], 2), -1, 0)
    if is_plain(state):
        return np.ones(sides.shape)
    if state.unit is None:
        return unit_weights(state, _by_side(state, sides), sides.size)[sides]
    unit, squares = np.ascontiguousarray(state.unit, np.int64), np.empty(sides.size)
    side_squares(unit, state.weight[None], state.segments, np.zeros(unit.max() + 1), squares)
    weights = np.array([state.areas.negatives, state.areas.positives])
    return np.divide(squares[sides], weights, out=np.full(sides.shape, 1e-300), where=weights > 0)


def _influence(state: SortedScores, measure: BoundMetric, values: Floats, slopes: Slopes) -> Influence:
    raw, scale, offset, bias = slopes(state, values)
    defined, positives = np.isfinite(values), state.areas.positives
    share = shares(defined, positives, measure)
    rows = _rows(state)
    scale = np.where(defined, scale * share * np.sqrt(1 + (rows > 1) / np.maximum(rows - 1, 1)), 0.0)
    shift = np.where(defined, -scale * offset, 0.0)
    if _averaged(measure):
        # A positive also adds to its class's part in the average or, if it is alone, brings the class in.
        lead = (values - np.nansum(share * values)) * share / positives
        shift[1] += np.where(defined & ((rows[1] == 1) | (measure.average == "weighted")), lead, 0.0)
    raw *= _by_side(state, scale)
    raw += _by_side(state, shift)
    return Influence(raw, np.where(defined, share * bias, 0.0).sum(axis=-1))


def _auc_slopes(state: SortedScores, auc: Floats) -> tuple[Floats, Floats, Floats, float]:
    """How far each outcome's placement among the other side is from the AUC (DeLong et al., 1988)."""
    raw, (_, _, positives, negatives) = np.empty(len(state)), state.areas
    placements(state.score, state.weight[None], state.segments.reshape(-1, 3), raw)
    return raw, 1 / (positives * negatives), auc * np.array([positives, negatives]), 0.0


def _precision_slopes(state: SortedScores, value: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each positive counts itself in the precision at its own score, which flatters a small class."""
    raw, own, positives = np.empty(len(state)), np.zeros(len(state)), state.areas.positives
    precision_slopes(state.score, state.weight[None], state.segments.reshape(-1, 3), raw, own)
    bias = (
        np.add.reduceat(own * state.square, state.segments[..., 0].ravel()).reshape(value.shape) / positives
    )
    return raw, 1 / positives, np.array([0 * value, value]), bias


def _smaller_side(areas: Areas, unit: Floats) -> Floats:
    return np.minimum(areas.negatives / unit[0], areas.positives / unit[1])


@ranking(
    "roc_auc",
    BOTH_SIDES,
    _smaller_side,
    _auc_slopes,
    aliases=("auc",),
    paired_test="delong",
)
def roc_auc(areas: Areas) -> Floats:
    """The chance that a positive case scores higher than a negative one: 1 is perfect, 0.5 is chance."""
    return areas.ordered_pairs / (areas.positives * areas.negatives)


def _gini_slopes(state: SortedScores, value: Floats) -> tuple[Floats, Floats, Floats, float]:
    raw, scale, offset, bias = _auc_slopes(state, (value + 1) / 2)
    return raw, 2 * scale, offset, bias


@ranking("gini", BOTH_SIDES, _smaller_side, _gini_slopes, range=(-1.0, 1.0), paired_test="delong")
def gini(areas: Areas) -> Floats:
    """Twice ROC-AUC, minus 1, as credit scoring states it: 1 is perfect, 0 is chance."""
    return 2 * roc_auc(areas) - 1


@ranking(
    "average_precision",
    NO_POSITIVE,
    lambda areas, unit: areas.positives / unit.max(axis=0),
    _precision_slopes,
    on_mix=True,
)
def average_precision(areas: Areas) -> Floats:
    """Precision averaged over every level of recall. Chance is the share of positive cases."""
    return areas.precisions / areas.positives
