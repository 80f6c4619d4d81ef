"""Predicted numbers, and the states that are built from them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.parallel import in_parallel, spans
from tolok.core.states.sums import NO_WEIGHT, Sums, sums_of
from tolok.core.states.values import Values, sorted_values_of
from tolok.kernels.moments import error_terms, error_totals
from tolok.tasks.rows.cases import RowCases

ERROR_TERMS = ("error", "absolute", "squared", "offset", "offset_squared")
RELATIVE_TERMS = ("relative", "zero")


@dataclass(frozen=True, kw_only=True)
class Predicted(RowCases):
    pred: Floats  # this and the truth may be float32, so sums widen them

    def take(self, index: Ints) -> Self:
        return self._taken(index, view=self.view.take(index), truth=self.truth[index], pred=self.pred[index])

    def truth_differs(self, other: Self) -> Bools:
        # One file may have passed through float32.
        return ~np.isclose(self.truth, other.truth, rtol=1e-7, atol=0)


@dataclass(frozen=True, kw_only=True)
class ErrorSums(Sums):
    centre: float  # the truth is summed as offsets from one of its values, which keeps R² right near 1e9


def errors(cases: Predicted) -> ErrorSums:
    return error_sums(cases.truth, cases.pred, cases.weight, cases.group, cases.task.settings.intervals)


def error_sums(
    truth: Floats, pred: Floats, weight: Floats | None, group: Ints | None, spread: bool
) -> ErrorSums:
    """`truth` and `pred` are numbers of any type, and of one length."""
    centre = float(truth[0 if weight is None else weight.argmax()])
    if not spread:
        return _totals_alone(truth, pred, weight, centre)

    def terms(rows: slice) -> Floats:
        values = np.empty((len(ERROR_TERMS), rows.stop - rows.start))
        error_terms(*_alike(truth[rows], pred[rows]), centre, values)
        return values

    return ErrorSums(centre=centre, **vars(sums_of(ERROR_TERMS, terms, len(truth), weight, group, spread)))


def _alike(truth: Floats, pred: Floats) -> tuple[Floats, Floats]:
    """In one of the two types that the kernels take. They widen float32 themselves."""
    kind = np.float32 if truth.dtype == np.float32 == pred.dtype else np.float64
    return np.asarray(truth, kind), np.asarray(pred, kind)


def _totals_alone(truth: Floats, pred: Floats, weight: Floats | None, centre: float) -> ErrorSums:
    """Without intervals only the largest error is a peak that anyone asks for; the others are mere bounds."""

    def of_span(rows: slice) -> tuple[float, ...]:
        weights = NO_WEIGHT if weight is None else weight[rows]
        return error_totals(*_alike(truth[rows], pred[rows]), weights, centre)

    *totals, largest = zip(*in_parallel(of_span, spans(len(truth))), strict=True)
    worst = max(largest)
    peaks = np.array([1.0, worst, worst, worst * worst, np.inf, np.inf])
    return ErrorSums(names=ERROR_TERMS, totals=np.array(list(map(sum, totals))), peaks=peaks, centre=centre)


def relative_errors(cases: Predicted) -> Sums:
    def terms(rows: slice) -> Floats:
        truth, zero = cases.truth[rows].astype(np.float64), cases.truth[rows] == 0
        with np.errstate(over="ignore"):
            return np.stack([np.abs((cases.pred[rows] - truth) / np.where(zero, 1, truth)), zero])

    return sums_of(
        RELATIVE_TERMS, terms, len(cases), cases.weight, cases.group, cases.task.settings.intervals
    )


def absolute_errors(cases: Predicted) -> Values:
    errors = np.subtract(cases.pred, cases.truth, dtype=np.float64)
    return sorted_values_of(np.abs(errors, out=errors), cases.weight, cases.group)
