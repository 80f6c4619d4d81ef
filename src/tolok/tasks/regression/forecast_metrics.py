"""The metrics that forecasters use: scaled errors, quantile losses and prediction intervals."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.elementwise import PerSlice, larger, where
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.names import MetricName
from tolok.core.spread import PseudoObservation, furthest, worst_unit
from tolok.core.states.outcomes import Ratio
from tolok.core.states.sums import Sums, sums_by_slice, sums_of
from tolok.core.states.values import Values, hits_of
from tolok.core.tally import Tally, saved_as
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.regression.metrics import MEAN_LOSS

ROUNDING = 4 * np.finfo(np.float64).eps  # 105.1 - 100.1 is a little more than 5


def _smape(truth: Floats, pred: Floats) -> Floats:
    sizes = np.abs(truth) + np.abs(pred)
    return 2 * np.abs(pred - truth) / np.where(sizes > 0, sizes, 1)


def pinball_losses(truth: Floats, pred: Floats, quantile: float) -> Floats:
    short = np.subtract(truth, pred, dtype=np.float64)
    return np.maximum(quantile * short, (quantile - 1) * short)


# By name, as saved tallies hold them. A second term gives the scale of the loss.
LOSSES: dict[str, Callable[..., list[Floats]]] = {
    "wape": lambda truth, pred, _: [np.abs(pred - truth), np.abs(truth)],
    "smape": lambda truth, pred, _: [_smape(truth, pred)],
    "msle": lambda truth, pred, _: [(np.log1p(pred) - np.log1p(truth)) ** 2],
    "pinball": lambda truth, pred, quantile: [pinball_losses(truth, pred, quantile), np.abs(pred - truth)],
}


def summed(
    cases: Predicted, terms: Callable[[slice], list[Floats]], starts: Ints | None, skew: bool = False
) -> Sums:
    def stacked(rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            return np.stack(terms(rows))

    names = ("loss", "scale")[: len(stacked(slice(0, 1)))]
    if starts is not None:
        return sums_by_slice(names, stacked(slice(None)), cases.weight, starts, skew)
    return sums_of(names, stacked, len(cases), cases.weight, cases.unit, cases.task.settings.intervals, skew)


@saved_as("forecast losses", by_slice=True)
def forecast_losses(cases: Predicted, kind: str, parameter: float | None, starts: Ints | None = None) -> Sums:
    def terms(rows: slice) -> list[Floats]:
        return LOSSES[kind](
            *(np.asarray(each[rows], np.float64) for each in (cases.truth, cases.pred)), parameter
        )

    return summed(cases, terms, starts, skew=kind == "smape")


def _needs(kind: str) -> Callable[[Tally, BoundMetric], Sums]:
    return lambda tally, measure: tally.state(forecast_losses, kind, measure.parameter)


def unseen_loss(sums: Sums, if_flawless: PerSlice = 1.0) -> PerSlice:
    """How large a loss the test set is taken to have missed."""
    loss = furthest(sums, "loss")
    return where(loss == 0, if_flawless, loss)


def _wape_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """An unseen error raises it, and an unseen large truth that is predicted well lowers it."""
    usual = sums.mean("scale")
    low = wape(sums, measure) * (1 - worst_unit(sums, "scale") / usual)
    return PseudoObservation(low, unseen_loss(sums, usual) / usual)


@metric(
    "wape",
    percent=True,
    on_mix=True,
    extreme=_wape_extremes,
    **MEAN_LOSS
    | {
        "needs": _needs("wape"),
        "undefined": "the truth is 0 in every row",
        "error_size": lambda sums, extreme, _: extreme * sums.mean("scale"),
    },
)
def wape(sums: Sums, measure: BoundMetric) -> PerSlice:
    """All the errors as a share of all the true values, so that small ones do not dominate as in MAPE."""
    return sums.total("loss") / sums.total("scale")


@metric(
    "smape",
    percent=True,
    on_mix=True,
    term="loss",
    **MEAN_LOSS | {"needs": _needs("smape"), "range": (0.0, 2.0), "error_size": None},
)
def smape(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The typical error as a share of the mean of truth and prediction. Two zeros count as no error."""
    return sums.mean("loss")


@metric(
    "rmsle",
    squares=True,
    power=2,
    on_mix=True,
    extreme=lambda sums, _: PseudoObservation(0, unseen_loss(sums) ** 0.5),
    **MEAN_LOSS | {"needs": _needs("msle"), "undefined": "some truth or prediction is -1 or less"},
)
def rmsle(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The RMSE of log(1 + value), which weighs an error by its ratio to the truth."""
    return np.sqrt(sums.mean("loss"))


def _cost_of_error(measure: BoundMetric) -> float:
    """The loss for an error of 1, on the side that costs more."""
    return max(measure.parameter or 0, 1 - (measure.parameter or 0))


def _pinball_extremes(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """A good quantile is seldom crossed, so the test set may lack the errors that cost most."""
    return PseudoObservation(0, larger(unseen_loss(sums), _cost_of_error(measure) * sums.mean("scale")))


@metric(
    "pinball",
    parameter=Parameter("q", "the quantile", 0.9, True, most=1),
    extreme=_pinball_extremes,
    **MEAN_LOSS
    | {
        "needs": _needs("pinball"),
        "error_size": lambda sums, extreme, measure: extreme / _cost_of_error(measure),
    },
)
def pinball(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The loss of a forecast of this quantile: a shortfall counts by it, and an excess by the rest."""
    return sums.mean("loss")


@saved_as("near enough")
def near_enough(cases: Predicted, most: float) -> Values:
    with np.errstate(over="ignore"):
        error = np.abs(np.subtract(cases.pred, cases.truth, dtype=np.float64))
    return hits_of(error <= most + ROUNDING * (np.abs(cases.truth) + most), cases.weight, cases.unit)


SHARE: dict[str, Any] = {
    "tasks": ("regression",),
    "percent": True,
    "counted": "cases",
    "paired_test": "mcnemar",
}


def _refuse_percent(measure: BoundMetric) -> BoundMetric:
    if MetricName.parse(measure.text).is_percent:
        raise InputError(f"{measure} takes an error in the target's own unit, and no percentage.")
    return measure


@metric(
    "within",
    needs=lambda tally, measure: tally.state(near_enough, measure.parameter),
    parameter=Parameter("error", "the largest error that will do", 5, True, most=1e50, takes_zero=True),
    bind=_refuse_percent,
    **SHARE,
)
def within(hits: Values, measure: BoundMetric) -> Ratio:
    """The share of the errors that are no larger than this, in the target's own unit."""
    return hits.mean()


def _require_bounds(measure: BoundMetric) -> BoundMetric:
    if not getattr(measure.task, "has_bounds", False):
        raise InputError(
            f"{measure} needs a prediction interval. Name its ends with --lower-col and --upper-col."
            " A baseline needs a table of its own with those columns."
        )
    return measure


def _bounds(cases: Predicted) -> tuple[Floats, Floats]:
    """An answer without an interval, such as the mean, has one of no width."""
    return (cases.pred, cases.pred) if cases.bounds is None else (cases.bounds[:, 0], cases.bounds[:, 1])


@saved_as("covered truths")
def covered_truths(cases: Predicted) -> Values:
    lower, upper = _bounds(cases)
    return hits_of((lower <= cases.truth) & (cases.truth <= upper), cases.weight, cases.unit)


@saved_as("interval widths", by_slice=True)
def interval_widths(cases: Predicted, starts: Ints | None = None) -> Sums:
    lower, upper = _bounds(cases)
    return summed(cases, lambda rows: [np.subtract(upper[rows], lower[rows], dtype=np.float64)], starts)


@metric(
    "interval_coverage",
    needs=lambda tally, measure: tally.state(covered_truths),
    bind=_require_bounds,
    **SHARE,
)
def interval_coverage(hits: Values, measure: BoundMetric) -> Ratio:
    """The share of the true values that lie within their prediction interval, ends included."""
    return hits.mean()


@metric(
    "interval_width",
    bind=_require_bounds,
    extreme=lambda sums, _: PseudoObservation(0, unseen_loss(sums, math.inf)),
    **MEAN_LOSS | {"needs": lambda tally, measure: tally.state(interval_widths), "error_size": None},
)
def interval_width(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The mean width of the prediction intervals. A wide interval covers anything, so limit both."""
    return sums.mean("loss")
