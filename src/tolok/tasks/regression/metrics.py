"""Regression metrics."""

import math
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.elementwise import PerSlice, column, larger, smaller, where
from tolok.common.wording import plural
from tolok.core.metric import BoundMetric, metric
from tolok.core.spread import (
    PseudoObservation,
    about_mean,
    furthest,
    size_of,
    summed_squares,
    tail_inflation_of,
    worst_unit,
)
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values
from tolok.core.tuning import FURTHEST, LINKED
from tolok.tasks.regression.cases import absolute_errors, errors, relative_errors

LOSS: dict[str, Any] = {
    "tasks": ("regression",),
    "needs": lambda tally, measure: tally.state(errors),
    "better": "lower",
    "range": (0.0, math.inf),
    "undefined": "the errors are too large for 64-bit arithmetic",
}
MEAN_LOSS = LOSS | {"paired_test": "t", "error_size": lambda sums, extreme, _: extreme}


def unseen_error(sums: Sums) -> PerSlice:
    """How large an error the test set is taken to have missed.

    If no case has any error, one is taken to be as far off as always saying the mean.
    """
    return _or(furthest(sums, "absolute"), np.sqrt(larger(0.0, truth_variance(sums))))


def unseen_square(sums: Sums) -> PerSlice:
    """Likewise for the square of an error. It may lie further out where RMSE is far above MAE."""
    with np.errstate(all="ignore"):
        unevenness = np.divide(sums.mean("squared"), np.square(sums.mean("absolute")))
    most = np.fmin(FURTHEST**2, np.fmax(FURTHEST, unevenness**2))
    return _or(furthest(sums, "squared", most), larger(0.0, truth_variance(sums)))


def _or(value: PerSlice, if_zero: PerSlice) -> PerSlice:
    return where(value == 0, if_zero, value)


@metric("mae", extreme=lambda sums, measure: PseudoObservation(0, unseen_error(sums)), **MEAN_LOSS)
def mae(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The typical size of an error, in the target's own unit."""
    return sums.mean("absolute")


@metric(
    "mse",
    squares=True,
    extreme=lambda sums, measure: PseudoObservation(0, unseen_square(sums)),
    **MEAN_LOSS | {"error_size": lambda sums, extreme, _: extreme**0.5},
)
def mse(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The mean of the squared errors, in which large errors weigh the most."""
    return sums.mean("squared")


@metric(
    "rmse",
    squares=True,
    extreme=lambda sums, measure: PseudoObservation(0, unseen_square(sums) ** 0.5),
    power=2,
    **MEAN_LOSS,
)
def rmse(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The size of an error in the target's own unit, with large errors weighing the most."""
    return np.sqrt(mse(sums, measure))


def truth_variance(sums: Sums) -> PerSlice:
    variance = sums.mean("offset_squared") - sums.mean("offset") ** 2
    return where(variance > 1e-15 * sums.mean("offset_squared"), variance, np.nan)


def _r2_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """An unseen error lowers R², and an unseen outlier of the truth that is predicted well raises it."""
    variance, size, value = truth_variance(sums), size_of(sums), r2(sums, measure)
    mean = column(sums.mean("offset"))
    distance = about_mean(sums, "offset_squared") - 2 * mean * about_mean(sums, "offset")
    kurtosis = 1 + size * summed_squares(sums, distance / column(variance * sums.weight))
    # About the largest squared distance, in variances.
    outlier = smaller(kurtosis**2, np.sqrt(size * kurtosis))

    def with_row(squared_error: PerSlice, squared_distance: PerSlice) -> PerSlice:
        after = 1 - (size * (1 - value) + squared_error) / (size + squared_distance)
        return value + (size + 1) * (after - value)

    error = unseen_square(sums) / variance
    low = with_row(error, error * _unexplained(sums, distance) * larger(0.0, 1 - LINKED / size))
    return PseudoObservation(smaller(low, value), with_row(0.0, outlier))


def _unexplained(sums: Sums, distance: Floats) -> PerSlice:
    """The share of the worst squared error that is the truth's own squared distance from its mean.

    A row that is stretched as a whole adds that much to the truth's variation too. It is read off the line
    that fits the one to the other, since the sums do not keep the row.
    """
    worst = worst_unit(sums, "squared")
    scale = column(worst * sums.weight)
    error, distance = about_mean(sums, "squared") / scale, distance / scale
    covariance = (summed_squares(sums, error + distance) - summed_squares(sums, error - distance)) / 4
    slope = np.divide(covariance, summed_squares(sums, error))
    share = truth_variance(sums) / worst + slope * (1 - sums.mean("squared") / worst)
    return where(share > 0, smaller(share, 1.0), 0.0)


def _r2_error_size(sums: Sums, extreme: PerSlice, measure: BoundMetric) -> PerSlice:
    return np.sqrt((1 - extreme) * truth_variance(sums))


@metric(
    "r2",
    squares=True,
    extreme=_r2_extremes,
    error_size=_r2_error_size,
    on_mix=True,
    **LOSS
    | {"better": "higher", "range": (-math.inf, 1.0), "undefined": "the truth is the same in every row"},
)
def r2(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The share of the truth's variation that the model explains: 1 is perfect, 0 is guessing the mean."""
    return 1 - mse(sums, measure) / truth_variance(sums)


def _why_no_mape(sums: Sums, measure: BoundMetric) -> str:
    zeros = float(sums.total("zero"))
    if not zeros:
        return LOSS["undefined"]
    return f"the truth is 0 in {plural(zeros, 'row') if zeros.is_integer() else 'some rows'}"


@metric(
    "mape",
    on_mix=True,
    percent=True,
    extreme=lambda sums, measure: PseudoObservation(0, _or(furthest(sums, "relative"), 1.0)),
    **MEAN_LOSS | {"needs": lambda tally, measure: tally.state(relative_errors), "undefined": _why_no_mape},
)
def mape(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The typical size of an error as a share of the true value."""
    return np.where(sums.peak("zero") > 0, np.nan, sums.mean("relative"))


@metric(
    "median_ae", interval="quantile", **LOSS | {"needs": lambda tally, measure: tally.state(absolute_errors)}
)
def median_ae(values: Values, measure: BoundMetric) -> PerSlice:
    """Half of the errors are smaller than this, however wild the others are."""
    return values.quantile(0.5)


@metric("max_error", interval="maximum", **LOSS)
def max_error(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The largest error of any case."""
    return sums.peak("absolute")


def _bias_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """The extremes of the bias: as far to either side as the errors reach to one."""
    mean, above, largest = sums.mean("error"), sums.peak("error"), sums.peak("absolute")
    if sums.by_unit is None:
        reach = larger(above - mean, where(largest > above, largest + mean, 0))
    else:
        deviations = (sums.by_unit * about_mean(sums, "error")).sum(axis=1)
        reach = np.abs(deviations).max() * size_of(sums) / sums.weight
    reach = where(reach > 1e-9 * largest, reach * tail_inflation_of(sums, "absolute"), unseen_error(sums))
    return PseudoObservation(mean - reach, mean + reach)


@metric(
    "bias", extreme=_bias_extremes, **MEAN_LOSS | {"better": "nearer zero", "range": (-math.inf, math.inf)}
)
def bias(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The mean of prediction minus truth: above 0 the model overshoots, below 0 it undershoots."""
    return sums.mean("error")
