"""Errors that are counted only up to a size that the team declares, which makes their mean a bounded one."""

from collections.abc import Callable

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.core.caps import capped, capped_sums
from tolok.core.metric import BoundMetric
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally, saved_as
from tolok.tasks.regression.cases import Predicted

TASKS = ("regression",)


@saved_as("capped errors", by_slice=True)
def capped_errors(cases: Predicted, kind: str, cap: float, starts: Ints | None = None) -> Sums:
    def losses(rows: slice) -> Floats:
        truth = cases.truth[rows].astype(np.float64)
        with np.errstate(all="ignore"):
            error = np.abs(cases.pred[rows] - truth)
            if kind == "relative":  # any error is beyond the cap where the truth is 0
                error = np.where(error == 0, 0.0, error / np.abs(truth))
        return np.minimum(error, cap) ** (2 if kind == "squared" else 1)

    return capped_sums(cases, losses, starts)


def _needs(kind: str) -> Callable[[Tally, BoundMetric], Sums]:
    return lambda tally, measure: tally.state(capped_errors, kind, measure.parameter)


capped("mae", TASKS, _needs("absolute"), "The typical size of an error", example=50)
capped("mse", TASKS, _needs("squared"), "The mean of the squared errors", example=50, exponent=2)
capped("rmse", TASKS, _needs("squared"), "The root of the mean squared error", example=50, power=2)
capped(
    "mape",
    TASKS,
    _needs("relative"),
    "The typical error as a share of the truth",
    example=1,
    percent=True,
    on_mix=True,
)
