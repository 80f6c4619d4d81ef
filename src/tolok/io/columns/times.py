"""Times of any spelling as numbers, to put rows in order."""

import datetime
import re

import numpy as np
import polars as pl

from tolok.common.arrays import Floats
from tolok.io.columns.cells import distinct_in_array, holds_lists, plain_values, text_of
from tolok.io.columns.dates import days_in, likely_days
from tolok.io.columns.keys import number_texts
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[-+][\d:]+)?")
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? *([ap]m)?"
_PERIOD = r"^(\d{4})[-/ ]?[-/wqm](\d{1,2})$"  # 2024-01, 2024-W05, 2024Q1
# Spellings that `likely_days` does not take as they are: 2024_01_31; the months Jan 2024, 2024 Jan, Jan-24
# and 01/2024; and Wed Jan 31 09:30:00 2024.
_RESPELT = {
    "_": "-",
    r"^([a-z]{3,9})[-/ .]+(\d{4})$": "1 $1 $2",
    r"^(\d{4})[-/ .]+([a-z]{3,9})$": "1 $2 $1",
    r"^([a-z]{3,9})-(\d\d)$": "1 $1 $2",
    r"^(\d\d?)[-/](\d{4})$": "$2-$1",
    r" (\d\d:\d\d:\d\d)(?: [a-z]+)? (\d{4})$": " $2 $1",
}
GLANCE = 200


def to_times(column: Column, takes_numbers: bool = True) -> Floats | None:
    """Numbers that rise with time, NaN for a cell that holds none. None unless most cells are times."""
    if holds_lists(column):
        return None
    values = plain_values(column)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return _seconds(values)
    if not isinstance(values, np.ndarray) and values.dtype.to_python() in (datetime.date, datetime.datetime):
        return _seconds(values.to_numpy())
    glance = column.take(slice(None, None, len(column) // GLANCE + 1))
    if kind_of(glance) != "text":
        return floats_with_gaps(column) if takes_numbers else None
    known = text_of(glance).drop_nulls()
    if 2 * np.isfinite(_parsed(known)).sum() <= len(known):
        return None
    text = text_of(column)
    if iso := _ISO.fullmatch(known[0]):  # the usual spelling, of which every row may have its own
        times = text.str.slice(0, 19).str.to_datetime(f"%Y-%m-%d{iso[1]}%H:%M:%S", strict=False, cache=False)
        if times.null_count() == text.null_count():
            if not known.str.contains(r"\.0*[1-9]").any():
                return _seconds(times.to_numpy())
            return (
                _seconds(times.to_numpy()) + text.str.extract(r"(\.\d+)").cast(float).fill_null(0).to_numpy()
            )
    codes, firsts = distinct_in_array(text.hash().to_numpy(), len(text))
    return _parsed(text.gather(firsts))[codes]


def _seconds(times: np.ndarray) -> Floats:
    return (times.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _parsed(text: pl.Series) -> Floats:
    """Seconds, by the local clock. Periods count as a year and a part of it."""
    lower = text.str.to_lowercase()
    for spelling, usual in _RESPELT.items():
        lower = lower.str.replace_all(spelling, usual)
    year, part = (each.cast(float).to_numpy() for each in lower.str.extract_groups(_PERIOD).struct.unnest())
    *clock, half = lower.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds = (each.cast(float).to_numpy() for each in clock)
    hours = np.where(half.is_null().to_numpy(), hours, hours % 12 + 12 * half.eq_missing("pm").to_numpy())
    of_day = 3600 * hours + 60 * minutes + np.nan_to_num(seconds)
    written = days_in(Column("", lower))[1]
    codes, firsts = number_texts(written)
    days = _seconds(likely_days(written.gather(firsts).to_list()))[codes]
    if np.isfinite(days).any():
        return days + np.nan_to_num(of_day)
    return 100 * year + part if np.isfinite(year).any() else of_day
