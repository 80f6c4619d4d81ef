"""A forecast's errors along time."""

import re

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.family import Columns
from tolok.core.slices import partition
from tolok.core.tally import Tally
from tolok.io.columns.cells import spelled
from tolok.io.columns.factor_names import suspect_named
from tolok.io.readers.table import Column
from tolok.tasks.regression.cases import Predicted

MOST_PERIODS = 60
FEWEST_CASES = 3  # in a period, on average
COLUMNS = ("from", "to", "cases", "mean", "low", "median", "high")
IDLE_CLOCK = re.compile(r"[T ]00:00:00(\.0+)?$|(?<=:\d\d)\.0+$")
QUANTILES = (0.1, 0.5, 0.9)


def over_time(tally: Tally) -> Columns:
    """For each period, the mean error, its median, and the range of the middle 80%. Empty without times."""
    cases: Predicted = tally.rows()
    if (found := _times(cases)) is None:
        return {name: [] for name in COLUMNS}
    column, times = found
    weight = np.ones(len(cases)) if cases.weight is None else cases.weight
    dated = np.flatnonzero(np.isfinite(times) & (weight > 0))
    ticks = np.unique(times[dated])
    periods = max(1, min(MOST_PERIODS, len(dated) // FEWEST_CASES))
    starts = ticks[:: max(1, -(-len(ticks) // periods))]
    rows = []
    for members in partition(np.searchsorted(starts, times[dated], "right") - 1, len(starts))[: len(starts)]:
        at = dated[members]
        error = np.subtract(cases.pred[at], cases.truth[at], dtype=np.float64)
        ends = column.take(at[[times[at].argmin(), times[at].argmax()]]).values
        mean = np.average(error, weights=weight[at])
        rows.append(
            [
                *(IDLE_CLOCK.sub("", spelled(each) or "") for each in ends),
                len(at),
                float(mean),
                *_quantiles(error, weight[at]),
            ]
        )
    return {name: [row[at] for row in rows] for at, name in enumerate(COLUMNS)}


def _quantiles(error: Floats, weight: Floats) -> list[float]:
    """Taken from below and from above, so that an even number of cases leans to neither side."""
    up, down = (
        np.quantile(sign * error, QUANTILES, weights=weight, method="inverted_cdf") for sign in (1, -1)
    )
    return ((up - down[::-1]) / 2).tolist()


def _times(cases: Predicted) -> tuple[Column, Floats] | None:
    """The declared column, or else the first column or index that has the name and the cells of a time."""
    from tolok.io.columns.times import to_times  # which loads Polars

    if declared := cases.task.settings.time_col:
        column = cases.attribute(declared, "--time-col")
        return None if (times := to_times(column)) is None else (column, times)
    indexes = cases.index_columns()
    for name in (*cases.attribute_names(suspect_named), *indexes):
        suspect = suspect_named(name)
        if suspect and (suspect.kind == "time" or suspect.may_be_time):
            takes_numbers = suspect.kind == "time" and suspect.takes_numbers and not suspect.periods
            column = indexes[name] if name in indexes else cases.attribute(name, "")
            if (times := to_times(column, takes_numbers)) is not None:
                return column, times
    return None
