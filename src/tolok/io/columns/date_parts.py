"""Periods of the calendar that are written without a date, alone or spread over several columns."""

import re
from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from tolok.common.arrays import Floats
from tolok.io.columns.cells import distinct, holds_lists
from tolok.io.columns.dates import MONTH_NUMBERS
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column, folded

CYCLES = ("quarter", "month", "week", "day", "hour")  # whose numbers may start again
MOST_NAMED = 1000  # different periods that are written as text
_NUMBERED = re.compile(r"(?:[dmpqwy]|fy|wk|day|week|month|quarter|year|period)[-_. ]*(\d{1,4})")
_WITHIN_YEAR = r"(?:[mpqw]|wk|week|month|quarter|period)[-_. ]*(?P<number>\d{1,2})"
_YEAR = r"(?:fy ?|')?(?P<year>(?:19|20)?\d\d)"
_DATED = re.compile(rf"{_WITHIN_YEAR}\b[-_./, ]*{_YEAR}"), re.compile(rf"{_YEAR}[-_./, ]*{_WITHIN_YEAR}")


def period_numbers(column: Column) -> Floats | None:
    """Whole numbers, or those of periods such as March, W05 and Q2 2024. NaN for a cell with none."""
    if holds_lists(column):
        return None
    if (kind := kind_of(column)) != "text":
        return floats_with_gaps(column) if kind == "whole" else None
    codes, cells = distinct(column, MOST_NAMED)
    if codes is None:
        return None
    numbers = np.array([_number_of(str(cell).strip().lower()) for cell in cells])[codes]
    return numbers if np.isfinite(numbers).mean() > 0.5 else None


def _number_of(period: str) -> float:
    if dated := _DATED[0].fullmatch(period) or _DATED[1].fullmatch(period):
        year = int(dated["year"])
        return 100.0 * (year if year > 99 else 2000 + year) + int(dated["number"])
    numbered = _NUMBERED.fullmatch(period)
    return float(numbered[1] if numbered else MONTH_NUMBERS.get(period.rstrip("."), np.nan))


def calendar(names: Iterable[str], column: Callable[[str], Column]) -> tuple[Column, list[str]] | None:
    """One time from columns such as year, month and day, with their names."""
    spelt = {folded(name): name for name in names}
    parts = [spelt[each] for each in ("year", *CYCLES) if each in spelt]
    if len(parts) < 2 or "year" not in spelt:
        return None
    numbers = [own for name in parts if (own := period_numbers(column(name))) is not None]
    if len(numbers) < len(parts):
        return None
    time = reduce(lambda total, each: 400 * total + each, numbers)
    return Column(" and ".join(parts), time, column(parts[0]).origin), parts
