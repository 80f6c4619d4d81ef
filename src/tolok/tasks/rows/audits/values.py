"""Cells of two tables in one form, whatever file or frame each came from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Bools, Floats
from tolok.common.errors import InputError
from tolok.core.shared_findings import DENSE
from tolok.io.columns.cells import MISSING, distinct, holds_lists, text_of
from tolok.io.columns.hashes import MIXER
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column
from tolok.tasks.rows.cases import RowTask

Form = Literal["number", "date", "text", "class"]

ROW_WORD = r"(?i)(row|line|idx|index|r)?[\W_]*"  # before a number, it names nothing


def form_of(*columns: Column) -> Form | None:
    """The form in which columns are compared. None if they cannot be set side by side."""
    if any(map(holds_lists, columns)) or len(set(map(_holds_times, columns))) > 1:
        return None
    if all(map(_has_date_type, columns)):
        return "date"
    try:
        if _holds_times(columns[0]) or any(kind_of(each) == "text" for each in columns):
            return "text"
        return "number" if all(floats_with_gaps(each).ndim == 1 for each in columns) else "text"
    except InputError:  # 1,234 could be either of two numbers, but it is one text
        return "text"


def outcome_form(task: RowTask, *columns: Column) -> Form | None:
    """As `form_of`, for truths and predictions."""
    form = form_of(*columns)
    if task.has_classes:
        return form and "class"
    return form if form == "number" else None


def _holds_times(column: Column) -> bool:
    """Dates, times of day or durations, by the column's own type."""
    kind = column.values.dtype
    return kind.kind in "Mm" if isinstance(kind, np.dtype) else kind.is_temporal()


def _has_date_type(column: Column) -> bool:
    kind = column.values.dtype
    return kind.kind == "M" if isinstance(kind, np.dtype) else kind.base_type() in (pl.Date, pl.Datetime)


def read_as(column: Column, form: Form, task: RowTask) -> Floats | pl.Series:
    """Numbers with NaN for gaps, or text with ""."""
    if form == "number":
        return floats_with_gaps(column)
    if form == "date":  # whole microseconds, which are hashed in full
        return (np.asarray(column.values, "datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(
            1, "us"
        )
    if form == "class" and (found := distinct(column, 100_000))[0] is not None:
        return pl.Series(task.class_names(found[1]), dtype=pl.String).gather(found[0])
    if "compared text" not in column.cache:  # several checks ask for it
        column.cache["compared text"] = _compared_text(column)
    return column.cache["compared text"]


def _compared_text(column: Column) -> pl.Series:
    text = text_of(column)
    if text.str.len_bytes().sum() > text.str.len_chars().sum():  # an accent can be typed in two ways
        text = text.str.normalize("NFC")
    return text.set(text.is_in(list(MISSING)), None).fill_null("")


def as_array(values: Floats | pl.Series) -> Array:
    return values if isinstance(values, np.ndarray) else values.to_numpy().astype(object, copy=False)


def hashed(values: Floats | pl.Series) -> Array:
    """Hash the values. Fractions count to seven digits, since one side may have passed through float32."""
    if isinstance(values, pl.Series):
        return values.hash().to_numpy()
    with np.errstate(over="ignore"):
        rounded = np.where(np.floor(values) == values, values, values.astype(np.float32)) + 0.0
    rounded[np.isnan(rounded)] = np.nan
    return rounded.view(np.uint64)


def combined(hashes: Iterable[Array], rows: int) -> Array:
    """One hash for each row."""
    total = np.zeros(rows, np.uint64)
    for each in hashes:
        total ^= each
        for _ in range(2):
            total ^= total >> np.uint64(32)
            total *= MIXER
    return total


def has_many_digits(numbers: Floats) -> Bools:
    """Which numbers are fractions of more than five digits, as a measurement gives them."""
    with np.errstate(all="ignore"):
        digits = numbers / 10 ** np.floor(np.log10(np.abs(numbers)) - 4)  # five of them before the point
        return (numbers % 1 > 0) & (np.abs(digits - digits.round()) > 0.02)


def counts_rows(numbers: Floats | pl.Series) -> bool:
    """Whether these are row numbers, in any order: 1, 2, 3 or row1, row2, row3."""
    if len(numbers) < 5 or (isinstance(numbers, np.ndarray) and numbers.dtype == object):
        return False
    if isinstance(numbers, pl.Series):
        if not re.fullmatch(ROW_WORD + "[0-9]+", numbers[0]):
            return False
        numbers = numbers.str.replace(ROW_WORD, "").cast(pl.Float64, strict=False).to_numpy()
    with np.errstate(all="ignore"):
        span = numbers.max() - numbers.min() + 1
    is_dense = DENSE * span <= len(numbers) <= span
    return bool(is_dense and (numbers % 1 == 0).all() and pl.Series(numbers).n_unique() == len(numbers))
