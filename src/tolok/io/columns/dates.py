"""Columns of dates in their usual spellings."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import MISSING, first_row, holds_lists, plain_values, spelled, text_of
from tolok.io.columns.settling import RIVALS, Question, UnsettledError, known_elsewhere, note_answer
from tolok.io.readers.table import Column

if TYPE_CHECKING:
    import polars as pl

DAY_FIRST, MONTH_FIRST = RIVALS["dates"]
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH_NUMBERS = {"sept": 9} | {name[:n]: at + 1 for at, name in enumerate(_MONTHS) for n in (3, None)}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_TIME = r"(?:t|,? +(?:at )?)[0-9]{1,2}:[0-9]{2}.*$"
_PART = r"([0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_PARTS = re.compile(rf"{_PART}([-/., ]+){_PART}[-/., ]+([0-9]{{1,4}})")


class _Readings(NamedTuple):
    day_first: datetime.date | None
    month_first: datetime.date | None


def to_dates(column: Column) -> Array | None:
    """The days as datetime64[D], with NaT where one is missing; None unless most cells are dates."""
    if holds_lists(column):
        return None
    values = plain_values(column)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OU":
        return values.astype("datetime64[D]") if values.dtype.kind == "M" else None
    if not isinstance(values, np.ndarray) and values.dtype.to_python() in (datetime.date, datetime.datetime):
        return values.dt.date().to_numpy()
    glance = [
        text for value in values[:: len(values) // 200 + 1] if (text := spelled(value) or "") not in MISSING
    ]
    days = [re.sub(f"{_WEEKDAY}|{_TIME}", "", text.lower()) for text in glance]
    if 2 * sum(any(_readings(day)) for day in days) <= len(days):
        return None
    return _parse(column)


def date_orders_shown(column: Column) -> set[str]:
    """The orders of day and month that some cell can only be in."""
    readings = filter(any, map(_readings, days_in(column)[1].unique()))
    return {DAY_FIRST if each.day_first else MONTH_FIRST for each in readings if not all(each)}


def days_in(column: Column) -> tuple[pl.Series, pl.Series]:
    """The cells as written, and without their weekdays and times."""
    written = text_of(column)
    written = written.set(written.is_in(list(MISSING)), None)
    return written, written.str.to_lowercase().str.replace_all(f"{_WEEKDAY}|{_TIME}", "").fill_null("")


def with_iso_days(text: pl.Series) -> pl.Series:
    """2024/1/31 and 31 Jan 2024 as 2024-01-31. A cell that has two readings, or a time, stays as it is."""
    is_dated = text.str.contains(r"^[0-9]{4}[-/.]\w+[-/.][0-9]+$|^\w+[-/., ]+\w+[-/., ]+[0-9]{4}$")
    readings = {cell: set(_readings(cell.lower())) - {None} for cell in text.filter(is_dated).unique()}
    days = {cell: str(own.pop()) for cell, own in readings.items() if len(own) == 1}
    return text.replace(days) if days else text


def _parse(column: Column) -> Array:
    import polars as pl

    written, text = days_in(column)
    found = text.unique(maintain_order=True)
    readings = {day: _readings(day) for day in found if day}

    def cite(day: str) -> str:
        row = first_row(text == day)
        return f"{column.where(row)}: {quoted(written[row])}"

    for day, reading in readings.items():
        if not any(reading):
            raise InputError(f"{cite(day)} is not a date, as the other cells are. Write it like 2024-01-31.")
    day_first = next((day for day, reading in readings.items() if not reading.month_first), None)
    month_first = next((day for day, reading in readings.items() if not reading.day_first), None)
    either = next((day for day, reading in readings.items() if len(set(reading)) > 1), None)
    if day_first and month_first:
        raise InputError(
            f"{cite(day_first)} has the day first, but {cite(month_first)} has the month first."
            " Write all dates like 2024-01-31."
        )
    shown = {DAY_FIRST} if day_first else {MONTH_FIRST} if month_first else set()
    order = shown or known_elsewhere("dates", column)
    if either and not order:
        raise UnsettledError(
            f"{cite(either)} is ambiguous: the day or the month may come first. Write dates like 2024-01-31.",
            Question.about("dates", column),
        )
    note_answer("dates", column, order)
    days = np.array([readings[day][MONTH_FIRST in order] if day else None for day in found], "datetime64[D]")
    if _may_start_with_year(list(readings), days):
        raise InputError(
            f"{cite(min(readings))} is ambiguous: the year may come first. Write dates like 2024-01-31."
        )
    return days[text.cast(pl.Enum(found)).to_physical().to_numpy()]


def _may_start_with_year(texts: list[str], days: Array) -> bool:
    """Whether dates such as 24-01-13 lie much closer together if their first number is the year."""
    if not texts or not all(re.fullmatch(r"\d\d-\d\d-\d\d", text) for text in texts):
        return False
    others = np.array([_date(text[:2], text[3:5], text[6:]) for text in texts], "datetime64[D]")
    return not np.isnat(others).any() and bool(2 * np.ptp(others) < np.ptp(days[~np.isnat(days)]))


def _readings(text: str) -> _Readings:
    parts = _PARTS.fullmatch(text)
    if not parts:
        return _Readings(None, None)
    first, mark, second, third = parts.groups()
    if len(first) == 4 and first.isdigit():
        only = _date(first, second, third)
    elif first.isalpha():
        only = _date(third, first, second)
    elif second.isalpha():
        only = _date(third, second, first)
    elif mark == ".":  # no country puts the month first with points; 1.2.10 is a version
        only = _date(third, second, first) if len(third) == 4 or len(first) == len(second) == 2 else None
    else:
        return _Readings(_date(third, second, first), _date(third, first, second))
    return _Readings(only, only)


def _date(year: str, month: str, day: str) -> datetime.date | None:
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]  # the pivot of POSIX
        return datetime.date(century + int(year), MONTH_NUMBERS.get(month) or int(month), int(day))
    except (KeyError, ValueError):
        return None


def likely_days(days: Sequence[str]) -> Array:
    """Dates without times, in the order of day and month that reads most of them. NaT where one is no date.

    It never refuses, so it serves only to put rows roughly in order.
    """
    readings = [_readings(day) for day in days]
    month_first = sum(bool(each.month_first) - bool(each.day_first) for each in readings) > 0
    return np.array([each[month_first] or each[not month_first] for each in readings], "datetime64[D]")
