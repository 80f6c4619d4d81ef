"""Regression metrics."""

import math
from typing import Any

import numpy as np

from tolok.common.elementwise import PerSlice, column, larger, where
from tolok.common.wording import plural
from tolok.core.metric import BoundMetric, metric
from tolok.core.spread import (
    PseudoObservation,
    about_mean,
    furthest,
    size_of,
    summed_squares,
    tail_inflation_of,
)
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values
from tolok.tasks.regression.cases import absolute_errors, errors, relative_errors

LOSS: dict[str, Any] = {
    "tasks": ("regression",),
    "needs": lambda tally, measure: tally.state(errors),
    "better": "lower",
    "range": (0.0, math.inf),
    "undefined": "the errors are too large for 64-bit arithmetic",
}
MEAN_LOSS = LOSS | {"paired_test": "t"}


def worst_error(sums: Sums, measure: BoundMetric) -> PerSlice:
    return sums.peak("absolute")


def unseen_error(sums: Sums, term: str, power: float) -> PerSlice:
    """How large an error the test set is taken to have missed.

    If no case has any error, one is taken to be as far off as always saying the mean.
    """
    return _or(furthest(sums, term), larger(0.0, truth_variance(sums)) ** (power / 2))


def _or(value: PerSlice, if_zero: PerSlice) -> PerSlice:
    return where(value == 0, if_zero, value)


@metric(
    "mae", extreme=lambda sums, measure: PseudoObservation(0, unseen_error(sums, "absolute", 1)), **MEAN_LOSS
)
def mae(sums: Sums, measure: BoundMetric) -> Any:
    """The typical size of an error, in the target's own unit."""
    return sums.mean("absolute")


@metric(
    "mse", extreme=lambda sums, measure: PseudoObservation(0, unseen_error(sums, "squared", 2)), **MEAN_LOSS
)
def mse(sums: Sums, measure: BoundMetric) -> Any:
    """The mean of the squared errors, in which large errors weigh the most."""
    return sums.mean("squared")


@metric(
    "rmse",
    extreme=lambda sums, measure: PseudoObservation(0, unseen_error(sums, "squared", 2) ** 0.5),
    power=2,
    **MEAN_LOSS,
)
def rmse(sums: Sums, measure: BoundMetric) -> Any:
    """The size of an error in the target's own unit, with large errors weighing the most."""
    return np.sqrt(mse(sums, measure))


def truth_variance(sums: Sums) -> Any:
    variance = sums.mean("offset_squared") - sums.mean("offset") ** 2
    return where(variance > 1e-15 * sums.mean("offset_squared"), variance, np.nan)


def _r2_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """An unseen error lowers R², and an unseen outlier of the truth that is predicted well raises it."""
    variance, size, value = truth_variance(sums), size_of(sums), r2(sums, measure)
    blend = about_mean(sums, "offset_squared") - 2 * column(sums.mean("offset")) * about_mean(sums, "offset")
    kurtosis = 1 + size * summed_squares(sums, blend / column(variance * sums.weight))
    outlier = kurtosis**2  # about the largest squared distance from the mean, in variances
    high = value + (1 - value) * outlier * (size + 1) / (size + outlier)
    return PseudoObservation(1 - unseen_error(sums, "squared", 2) / variance, high)


@metric(
    "r2",
    extreme=_r2_extremes,
    **LOSS
    | {"better": "higher", "range": (-math.inf, 1.0), "undefined": "the truth is the same in every row"},
)
def r2(sums: Sums, measure: BoundMetric) -> Any:
    """The share of the truth's variation that the model explains: 1 is perfect, 0 is guessing the mean."""
    return 1 - mse(sums, measure) / truth_variance(sums)


def _why_no_mape(sums: Sums, measure: BoundMetric) -> str:
    zeros = float(sums.total("zero"))
    if not zeros:
        return LOSS["undefined"]
    return f"the truth is 0 in {plural(zeros, 'row') if zeros.is_integer() else 'some rows'}"


@metric(
    "mape",
    percent=True,
    extreme=lambda sums, measure: PseudoObservation(0, _or(furthest(sums, "relative"), 1.0)),
    **MEAN_LOSS | {"needs": lambda tally, measure: tally.state(relative_errors), "undefined": _why_no_mape},
)
def mape(sums: Sums, measure: BoundMetric) -> Any:
    """The typical size of an error as a share of the true value."""
    return np.where(sums.peak("zero") > 0, np.nan, sums.mean("relative"))


@metric(
    "median_ae", interval="median", **LOSS | {"needs": lambda tally, measure: tally.state(absolute_errors)}
)
def median_ae(values: Values, measure: BoundMetric) -> Any:
    """Half of the errors are smaller than this, however wild the others are."""
    return values.quantile(0.5)


@metric("max_error", interval="maximum", **LOSS)
def max_error(sums: Sums, measure: BoundMetric) -> Any:
    """The largest error of any case."""
    return worst_error(sums, measure)


def _bias_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """The extremes of the bias: as far to either side as the errors reach to one."""
    mean, above, largest = sums.mean("error"), sums.peak("error"), sums.peak("absolute")
    if sums.by_unit is None:
        reach = larger(above - mean, where(largest > above, largest + mean, 0))
    else:
        reach = (
            np.abs((sums.by_unit * about_mean(sums, "error")).sum(axis=1)).max() * size_of(sums) / sums.weight
        )
    reach = where(
        reach > 1e-9 * largest, reach * tail_inflation_of(sums, "absolute"), unseen_error(sums, "absolute", 1)
    )
    return PseudoObservation(mean - reach, mean + reach)


@metric(
    "bias", extreme=_bias_extremes, **MEAN_LOSS | {"better": "nearer zero", "range": (-math.inf, math.inf)}
)
def bias(sums: Sums, measure: BoundMetric) -> Any:
    """The mean of prediction minus truth: above 0 the model overshoots, below 0 it undershoots."""
    return sums.mean("error")
