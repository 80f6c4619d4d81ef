"""MASE: each series' error over that of the seasonal naive forecast in its training data."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.elementwise import PerSlice
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.spread import PseudoObservation
from tolok.core.states.sums import Sums, sums_of
from tolok.core.tally import Tally, saved_as
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.regression.forecast_metrics import unseen_loss
from tolok.tasks.regression.metrics import MEAN_LOSS


@saved_as("scaled errors")
def scaled_errors(cases: Predicted, season: int, by_series: bool) -> Sums:
    """With `by_series` each series weighs the same. Otherwise each row does, so that parts can merge."""
    if cases.series is None or season not in cases.scales:
        if cases.view is not None:
            raise InputError(f"mase@{season} is scaled while the rows are read. Name it among the metrics.")
        series, scales = np.zeros(len(cases), np.int32), np.full(1, np.nan)  # a stand-in for the rows
    else:
        series, scales = cases.series, cases.scales[season]
    weight = cases.weight
    if by_series:
        totals = np.bincount(series, weight)
        weight = (1 / np.where(totals > 0, totals, 1)).take(series)
        weight = weight if cases.weight is None else weight * cases.weight

    def terms(rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            error = np.subtract(cases.pred[rows], cases.truth[rows], dtype=np.float64)
            return np.abs(error[None]) / scales.take(series[rows])

    has_spread = cases.task.settings.intervals or cases.group is not None
    return sums_of(["loss"], terms, len(cases), weight, cases.unit, has_spread)


def _needs(tally: Tally, measure: BoundMetric) -> Sums:
    season = int(measure.parameter or 1)
    if tally.cases is not None or tally.is_regrouped or not tally.has_groups:
        return tally.state(scaled_errors, season, bool(tally.task.settings.group_col) or tally.has_groups)
    # The parts were merged, and their groups are the series.
    sums = tally.state(scaled_errors, season, False)
    assert sums.by_unit is not None
    means = sums.by_unit / np.where(sums.by_unit[:, :1] > 0, sums.by_unit[:, :1], 1)
    return replace(sums, totals=means.sum(axis=0), by_unit=means)


@metric(
    "mase",
    parameter=Parameter("season", "the length of a season, in rows", 7, whole=True),
    extreme=lambda sums, _: PseudoObservation(0, unseen_loss(sums)),
    **MEAN_LOSS
    | {"needs": _needs, "undefined": "in some series, the seasonal naive forecast never errs in training"},
)
def mase(sums: Sums, measure: BoundMetric) -> PerSlice:
    """Each series' MAE over that of repeating the last season in --train, averaged: below 1 beats that."""
    return sums.mean("loss")
