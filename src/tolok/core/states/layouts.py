"""The shared states as a saved tally holds them, and what makes each of them sound."""

import numpy as np

from tolok.common.indicators import Indicators
from tolok.core.layout import Extent, Layout, are_below, are_finite, has_shape
from tolok.core.states.calibration import STEPS, Calibration
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.rounded import DIGITS, RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.sketch import Sketch
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values

MOST_BINS = 1000
Array = np.ndarray


def sound_sums(state: Sums, extent: Extent) -> bool:
    width = len(state.names) + 1
    lines = (each for each in (state.totals, state.peaks, state.cubes) if each is not None)
    if not all(has_shape(each, np.float64, width) for each in lines):
        return False
    spread, unused = (state.products, state.by_unit)[:: 1 if extent.groups is None else -1]
    if unused is not None or not 0 <= state.weight < np.inf:
        return False
    if spread is None:
        return not extent.intervals
    rows = width if extent.groups is None else min(extent.groups, len(spread))
    return has_shape(spread, np.float64, rows, width) and (state.weight > 0) == (spread[:, 0] > 0).any()


def _sound_outcomes(state: Outcomes, extent: Extent) -> bool:
    amounts = state.count, state.weight, state.square
    if not (len(state) and all(are_finite(each, len(state)) and each.min() >= 0 for each in amounts)):
        return False
    if state.count.min() < 1 or state.weight.any() != state.square.any():
        return False
    if isinstance(state, RoundedScores | RoundedValues) and not (
        state.dropped in range(1, DIGITS + 1) and has_shape(state.moved, np.bool_, len(state))
    ):
        return False
    if state.unit is None:
        return extent.groups is None
    # Rows stand in for groups only while each has an outcome of its own.
    return are_below(state.unit, extent.groups or min(extent.size, len(state)), len(state))


def _sound_counts(state: ConfusionCounts, extent: Extent) -> bool:
    sides = state.truth, state.pred
    if isinstance(state, LabelSetCounts):
        fit = all(has_shape(each, np.bool_, len(state), extent.classes) for each in sides)
    else:
        fit = all(are_below(each, extent.classes, len(state)) for each in sides)
    return _sound_outcomes(state, extent) and state.classes == extent.classes and fit


def _sound_calibration(state: Calibration, extent: Extent) -> bool:
    return (
        _sound_outcomes(state, extent)
        and state.bins in range(1, MOST_BINS + 1)
        and are_below(state.band, state.bins * STEPS, len(state))
        and has_shape(state.happened, np.bool_, len(state))
        and are_finite(state.probability, len(state))
    )


def _sound_scores(state: SortedScores, extent: Extent) -> bool:
    starts, ends = state.segments[:, 0], state.segments[:, 2]
    return bool(
        _sound_outcomes(state, extent)
        and len(starts) in (1, extent.classes)
        and has_shape(state.segments, np.int64, len(starts), 3)
        and are_below(state.segments.ravel(), len(state) + 1, 3 * len(starts))
        and (np.diff(state.segments) >= 0).all()
        and np.array_equal(np.append(starts, len(state)), np.append(0, ends))
        and are_finite(state.score, len(state))
    )


def _sound_values(state: Values, extent: Extent) -> bool:
    return _sound_outcomes(state, extent) and has_shape(state.value, np.float64, len(state))


OUTCOMES: dict[str, object] = {"count": Array, "weight": Array, "square": Array, "unit": Array | None}
COUNTS = OUTCOMES | {"truth": Array, "pred": Array, "classes": int}
SCORES = OUTCOMES | {"score": Array, "segments": Array}
ROUNDED = {"dropped": int, "moved": Array}
BANDS = {"bins": int, "band": Array, "happened": Array, "probability": Array}
SUMS: dict[str, object] = {"names": tuple[str, ...], "totals": Array, "peaks": Array}
SUMS |= {"products": Array | None, "by_unit": Array | None, "cubes": Array | None}

Layout("confusion counts", ConfusionCounts, COUNTS, _sound_counts)
Layout("label set counts", LabelSetCounts, COUNTS | {"truth": Indicators, "pred": Indicators}, _sound_counts)
Layout("sorted scores", SortedScores, SCORES, _sound_scores)
Layout("rounded scores", RoundedScores, SCORES | ROUNDED, _sound_scores)
Layout("values", Values, OUTCOMES | {"value": Array}, _sound_values)
Layout("rounded values", RoundedValues, OUTCOMES | {"value": Array} | ROUNDED, _sound_values)
Layout("calibration", Calibration, OUTCOMES | BANDS, _sound_calibration)
Layout("sums", Sums, SUMS, sound_sums)
Layout(
    "sketch",
    Sketch,
    {"cell": Array, "weight": Array, "total": Array, "step": float},
    lambda state, extent: (
        len(state.cell)
        and state.step >= 0
        and are_finite(state.weight, len(state.cell))
        and all(has_shape(each, np.float64, len(state.cell)) for each in (state.cell, state.total))
    ),
)
