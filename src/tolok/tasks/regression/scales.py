"""What MASE divides by: the error of the seasonal naive forecast in each series' training data."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import distinct, holds_lists, require_flat
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import repeats
from tolok.io.columns.numbers import extremes, floats_with_gaps, kind_of
from tolok.io.columns.roles import conventional_column
from tolok.io.columns.settling import is_part
from tolok.io.inputs import Inputs, source_of
from tolok.io.readers.table import Column, Table
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.rows.left_out import ignored_rows
from tolok.tasks.rows.series import Series, series_of

OTHER_UNIT = 10  # times the largest true value
TELLING_ROWS = 1000


def with_scales(cases: Predicted, inputs: Inputs, seasons: Collection[int]) -> Predicted:
    settings = cases.task.settings
    source = inputs.train or source_of(settings.train, "train")
    if source is None:
        raise InputError("mase is scaled by each series' past. Give the training data with --train.")
    series = series_of(cases, inputs, source)
    train = series.table
    if not series.names and series.time is None:
        _refuse_unnamed_series(train)
    name = train.find(cases.view.rows.truth.name) or conventional_column(train, "truth", "--truth-col", [])
    if name is None:
        raise InputError(
            f"{train.name} (--train) has no column {quoted(cases.view.rows.truth.name)} of true values."
        )
    order = series.in_order()
    values, owner = _past_values(train[name], settings)[order], series.train[order]
    by = "as its rows stand" if series.time is None else f"along {quoted(series.time.name)}"
    cases.task.notes.append(f"MASE is scaled by the values in {train[name].label}, {by}.")
    scales = {each: _naive_errors(values, owner, each, series, train.name) for each in seasons}
    for scale in scales.values():
        _refuse_other_unit(cases, scale[series.test], train.name)
    return replace(cases, series=series.test, scales=scales)


def _past_values(truth: Column, settings: Settings) -> Floats:
    """The training values. An ignored one, such as -999, is a gap, or its jumps would inflate the scale."""
    require_flat(truth)
    if not settings.ignore_label:
        return floats_with_gaps(truth)
    known, values = np.flatnonzero(~ignored_rows(truth, settings)), np.full(len(truth), np.nan)
    values[known] = floats_with_gaps(truth.take(known))
    return values


def _naive_errors(values: Floats, owner: Ints, season: int, series: Series, source: str) -> Floats:
    """The mean distance between values that are one season apart, for each series."""
    distances = np.abs(values[season:] - values[:-season])
    known = (owner[season:] == owner[:-season]) & np.isfinite(distances)
    distances[~known] = 0
    starts = np.flatnonzero(np.diff(owner[season:], prepend=-1))  # each series' values lie together
    counts, totals = (
        np.bincount(owner[season:][starts], np.add.reduceat(each, starts, dtype=float), series.test.max() + 1)
        for each in (known, distances)
    )
    if (short := counts[series.test] == 0).any():
        raise InputError(
            f"mase@{season} needs more than {season} training values of each series, and {source} has too "
            f"few of {series.name(int(short.argmax()))}."
        )
    return np.where(totals > 0, totals, np.nan) / counts.clip(1)


def _refuse_other_unit(cases: Predicted, scale: Floats, source: str) -> None:
    """Refuse a past whose steps dwarf every value that is tested, since any forecast would beat it."""
    if is_part() and len(cases) < TELLING_ROWS:  # a batch may hold only the quiet hours
        return
    largest = max(map(abs, extremes(cases.truth)))
    if largest and np.mean(scale > OTHER_UNIT * largest) > 0.5:
        raise InputError(
            f"The values in {source} move by about {np.nanmedian(scale):,.4g} from step to step, but no true "
            f"value exceeds {largest:,.4g}. Give both in one unit, without a logarithm or other scaling."
        )


def _refuse_unnamed_series(train: Table) -> None:
    """Without dates, only a column of entities or of words can show that the rows are several series."""
    for name in train.names:
        suspect, column = suspect_named(name), train[name]
        may_name = suspect.kind == "groups" if suspect else kind_of(column) == "text"
        if may_name and not holds_lists(column) and repeats(column) and distinct(column, 1)[0] is None:
            raise InputError(
                f"{column.label} may tell several series apart. If so, name it with --group-col. If not, "
                "leave it out, or give the rows' dates."
            )
