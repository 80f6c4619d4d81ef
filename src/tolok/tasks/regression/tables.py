"""A regressor's tables."""

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.bins import Bins
from tolok.core.family import Columns, TableMaker
from tolok.core.tally import Tally
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.regression.over_time import over_time

SQUARES = 30  # along each axis: with more, the page of three models could pass 1.5 MB


def available() -> dict[str, TableMaker]:
    return {
        "predicted": predicted,
        "residuals": residuals,
        "error_spread": error_spread,
        "over_time": over_time,
        "mistakes": mistakes,
    }


def predicted(tally: Tally) -> Columns:
    """The cases in each square of a grid of actual against predicted values."""
    truth, pred, weight = _counted(tally)
    bins = Bins.over(SQUARES, truth, pred)
    return _grid(weight, actual=(truth, bins), predicted=(pred, bins))


def residuals(tally: Tally) -> Columns:
    """Likewise for the prediction against its error, which is the prediction minus the truth."""
    truth, pred, weight = _counted(tally)
    error = pred - truth
    return _grid(weight, predicted=(pred, Bins.over(SQUARES, pred)), error=(error, Bins.over(SQUARES, error)))


def error_spread(tally: Tally) -> Columns:
    """The cases in each bin of the error. Errors of exactly 0 have a row, as have each side's outliers."""
    truth, pred, weight = _counted(tally)
    error = pred - truth
    bins = Bins.over(int(np.clip(2 * np.sqrt(len(error)), 5, SQUARES)), error)
    (low, high), held = bins.edges(), np.bincount(bins.of(error), weight, bins.size)
    low[0], high[-1] = error.min(), error.max()
    outlier = bins.holds_outliers(np.arange(bins.size))
    kept = (held > 0) | (~outlier & (low < high))
    return {"low": low[kept], "high": high[kept], "cases": held[kept], "outlier": outlier[kept]}


def mistakes(tally: Tally) -> Columns:
    """Largest error first."""
    cases: Predicted = tally.rows()
    error = cases.pred - cases.truth
    at = np.argsort(-np.abs(error), kind="stable")[: np.count_nonzero(error)]
    return cases.identify(at) | {"truth": cases.truth[at], "predicted": cases.pred[at], "error": error[at]}


def _counted(tally: Tally) -> tuple[Floats, Floats, Floats | None]:
    """The truth, the prediction and the weight of the cases that have any weight."""
    cases: Predicted = tally.rows()
    if cases.weight is None:
        return cases.truth, cases.pred, None
    kept = cases.weight > 0
    return cases.truth[kept], cases.pred[kept], cases.weight[kept]


def _grid(weight: Floats | None, **axes: tuple[Floats, Bins]) -> Columns:
    """The centre of each square that holds a case, and how many it holds. Outliers lie in a rim around it."""
    (x_name, (x, x_bins)), (y_name, (y, y_bins)) = axes.items()
    held = np.bincount(x_bins.of(x) * y_bins.size + y_bins.of(y), weight)
    used = np.flatnonzero(held)
    across, up = np.divmod(used, y_bins.size)
    return {
        x_name: x_bins.centres()[across],
        y_name: y_bins.centres()[up],
        "cases": held[used],
        "outlier": x_bins.holds_outliers(across) | y_bins.holds_outliers(up),
    }


def changed_cases(first: Tally, other: Tally) -> Columns:
    """Those that got most worse come first."""
    old, new = first.cases, other.cases
    assert isinstance(old, Predicted) and isinstance(new, Predicted)
    growth = np.abs(new.pred - old.truth) - np.abs(old.pred - old.truth)
    at = np.flatnonzero(old.pred != new.pred)
    at = at[np.argsort(-growth[at], kind="stable")]
    values = {"truth": old.truth, "before": old.pred, "after": new.pred, "error_change": growth}
    return old.identify(at) | {name: column[at] for name, column in values.items()}
