"""Predicted numbers, and the states that are built from them."""

from __future__ import annotations

from functools import reduce
from typing import Self

import numpy as np
from msgspec import field
from msgspec.structs import asdict, replace

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.parallel import in_parallel, spans
from tolok.core.cases import Content
from tolok.core.states.sketch import Sketch
from tolok.core.states.sums import NO_WEIGHT, Sums, sums_by_slice, sums_of
from tolok.core.states.values import Values, sorted_values_of
from tolok.core.tally import saved_as
from tolok.kernels.moments import error_terms, error_totals
from tolok.tasks.rows.cases import RowCases

ERROR_TERMS = ("error", "absolute", "squared", "offset", "offset_squared")
SKETCH_SPAN = 1 << 15  # rows, whose temporaries stay in the processor's cache
JOINT_TERMS = ("x", "y", "xx", "yy", "xy", "x_size", "y_size", "x_log", "y_log", "x_nonzero", "y_nonzero")
RELATIVE_TERMS = ("relative", "zero")


class Predicted(RowCases, frozen=True, kw_only=True):
    pred: Floats  # this and the truth may be float32, so sums widen them
    bounds: Floats | None = None  # of each prediction's interval: a column for each end
    series: Ints | None = None
    scales: dict[int, Floats] = field(default_factory=dict)  # by the season: each series' naive error

    def take(self, index: Ints) -> Self:
        own = {"truth": self.truth, "pred": self.pred, "bounds": self.bounds, "series": self.series}
        taken = {name: values[index] for name, values in own.items() if values is not None}
        return self._taken(index, view=self.view.take(index), **taken)

    def paired_with(self, first: Self) -> Self:
        return replace(super().paired_with(first), series=first.series, scales=first.scales)

    def answers(self, order: Ints | slice) -> tuple[Content, Content]:
        return [self.truth[order]], [self.pred[order]]

    def truth_differs(self, other: Self) -> Bools:
        # One file may have passed through float32.
        return ~np.isclose(self.truth, other.truth, rtol=1e-7, atol=0)


class ErrorSums(Sums, frozen=True, kw_only=True):
    centre: float  # the truth is summed as offsets from one of its values, which keeps R² right near 1e9


class JointMoments(Sums, frozen=True):
    """Sums that only the audit reads, so they hold nothing for intervals."""


@saved_as("errors", by_slice=True)
def errors(cases: Predicted, starts: Ints | None = None) -> ErrorSums:
    if starts is not None:
        values = np.empty((len(ERROR_TERMS), len(cases)))
        error_terms(*_alike(cases.truth, cases.pred), 0.0, values)
        centres = values[-2, starts]
        values[-2] -= centres.repeat(np.diff(starts, append=len(cases)))
        values[-1] = values[-2] ** 2
        return ErrorSums(centre=centres, **asdict(sums_by_slice(ERROR_TERMS, values, cases.weight, starts)))
    return error_sums(cases.truth, cases.pred, cases.weight, cases.unit, cases.task.settings.intervals)


def error_sums(
    truth: Floats, pred: Floats, weight: Floats | None, unit: Ints | None, spread: bool
) -> ErrorSums:
    """Add up the errors. `truth` and `pred` are numbers of any type, and of one length."""
    centre = float(truth[0 if weight is None else weight.argmax()])
    if not spread:
        return _totals_alone(truth, pred, weight, centre)

    def terms(rows: slice) -> Floats:
        values = np.empty((len(ERROR_TERMS), rows.stop - rows.start))
        error_terms(*_alike(truth[rows], pred[rows]), centre, values)
        return values

    return ErrorSums(centre=centre, **asdict(sums_of(ERROR_TERMS, terms, len(truth), weight, unit, spread)))


def _alike(truth: Floats, pred: Floats) -> tuple[Floats, Floats]:
    """Convert both to one of the two types that the kernels take. They widen float32 themselves."""
    kind = np.float32 if truth.dtype == np.float32 == pred.dtype else np.float64
    return np.asarray(truth, kind), np.asarray(pred, kind)


def _totals_alone(truth: Floats, pred: Floats, weight: Floats | None, centre: float) -> ErrorSums:
    """Add up the errors, without what intervals need.

    Without intervals only the largest error is a peak that anyone asks for; the others are mere bounds.
    """
    *totals, worst = totals_of_errors(truth, pred, weight, centre)
    peaks = np.array([1.0, worst, worst, worst * worst, np.inf, np.inf])
    return ErrorSums(names=ERROR_TERMS, totals=np.array(totals), peaks=peaks, centre=centre)


def totals_of_errors(
    truth: Floats, pred: Floats, weight: Floats | None, centre: float = 0.0, losses_only: bool = False
) -> list[float]:
    """The weight, the total of each of `ERROR_TERMS`, and the largest error.

    With `losses_only`, which is quicker, only the weight and the absolute and squared errors are complete.
    """

    def of_span(rows: slice) -> tuple[float, ...]:
        weights = NO_WEIGHT if weight is None else weight[rows]
        return error_totals(*_alike(truth[rows], pred[rows]), weights, centre, losses_only)

    *totals, largest = zip(*in_parallel(of_span, spans(len(truth))), strict=True)
    return [*map(sum, totals), max(largest)]


@saved_as("relative errors", by_slice=True)
def relative_errors(cases: Predicted, starts: Ints | None = None) -> Sums:
    def terms(rows: slice) -> Floats:
        truth, zero = cases.truth[rows].astype(np.float64), cases.truth[rows] == 0
        with np.errstate(over="ignore"):
            return np.stack([np.abs((cases.pred[rows] - truth) / np.where(zero, 1, truth)), zero])

    if starts is not None:
        return sums_by_slice(RELATIVE_TERMS, terms(slice(None)), cases.weight, starts)
    return sums_of(RELATIVE_TERMS, terms, len(cases), cases.weight, cases.unit, cases.task.settings.intervals)


@saved_as("absolute errors")
def absolute_errors(cases: Predicted) -> Values:
    errors = np.subtract(cases.pred, cases.truth, dtype=np.float64)
    return sorted_values_of(np.abs(errors, out=errors), cases.weight, cases.unit)


@saved_as("truth sketch")
def truth_sketch(cases: Predicted) -> Sketch:
    def of_span(rows: slice) -> Sketch:
        weight = None if cases.weight is None else cases.weight[rows]
        return Sketch.of(sorted_values_of(cases.truth[rows].astype(np.float64), weight, None))

    def of_run(run: list[slice]) -> Sketch:
        return reduce(Sketch.merged, map(of_span, run))

    cut = spans(len(cases), SKETCH_SPAN)
    return reduce(Sketch.merged, in_parallel(of_run, [cut[run] for run in spans(len(cut), 16)]))


@saved_as("joint moments")
def joint_moments(cases: Predicted) -> JointMoments:
    """Sum the truth and the predictions together, with their tails drawn in so that no single row decides."""

    def terms(rows: slice) -> Floats:
        values = np.empty((len(JOINT_TERMS), rows.stop - rows.start))
        both = cases.truth[rows], cases.pred[rows]
        x, y = np.arcsinh(both, out=values[:2], dtype=np.float64)
        values[2], values[3], values[4] = x * x, y * y, x * y
        sizes = np.abs(both, out=values[5:7])
        values[7:9], values[9:] = np.log(np.where(sizes, sizes, 1)), sizes > 0
        return values

    return JointMoments(**asdict(sums_of(JOINT_TERMS, terms, len(cases), cases.weight, None, spread=False)))
