"""Columns as float64, however their numbers are written."""

import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError, quoted
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.io.columns.cells import (
    CURRENCY_CODES,
    MISSING,
    distinct,
    first_row,
    holds_lists,
    is_numeric,
    missing_error,
    plain_values,
    spelled,
    text_of,
)
from tolok.io.columns.settling import Question, UnsettledError
from tolok.io.readers.table import Column, Origin

Kind = Literal["text", "whole", "fraction"]
_GLANCE = 1000
_FEW = 200
_CACHED = 1 << 16  # numbers that stay in the processor's cache
# No digit at all, or a letter first that begins no currency: cat, B12.
_WORD = re.compile(rf"\D*$|(?!{CURRENCY_CODES}|[A-Z]{{1,2}}[^\w\s.-])[^\W\d]")


class _Parsed(NamedTuple):
    numbers: Floats  # NaN where a cell is missing or no number
    doubt: str | None = None  # why the column can be read in two ways


def to_floats(column: Column, check: bool = True) -> Floats:
    """Contiguous float64 of one or two dimensions. A cell that is not a finite number is an error.

    With `check=False`, floats in memory are not looked at: call `require_finite` if a result shows NaN.
    """
    values = plain_values(column)
    if is_numeric(values):
        numbers = np.ascontiguousarray(values, np.float64)
        if check and values.dtype.kind == "f":
            _require_finite(column, numbers)
        return numbers
    parsed = _parse(column)
    _require_finite(column, parsed.numbers)
    if parsed.doubt:
        raise UnsettledError(parsed.doubt, Question.about("notation", column))
    return parsed.numbers


def floats_with_gaps(column: Column) -> Floats:
    """As `to_floats`, but NaN where a cell is missing or no number."""
    values = plain_values(column)
    if is_numeric(values):
        return np.ascontiguousarray(values, np.float64)
    parsed = _parse(column)
    if parsed.doubt:
        raise UnsettledError(parsed.doubt, Question.about("notation", column))
    return parsed.numbers


def require_finite(column: Column) -> None:
    if not is_numeric(values := plain_values(column)):
        to_floats(column)
    elif values.dtype.kind == "f":
        _require_finite(column, values if values.itemsize <= 8 else values.astype(np.float64))


def kind_of(column: Column) -> Kind:
    """What most of the cells are. Gaps and stray words are left for `to_floats` to name."""
    if "kind" not in column.cache:
        values = plain_values(column)
        column.cache["kind"] = _kind_of_numbers(values) if is_numeric(values) else _kind_of_cells(column)
    return column.cache["kind"]


def extremes(numbers: Array) -> tuple[float, float]:
    """The lowest and the highest number, or NaN if there is any. Each is read from memory only once."""
    blocks = [numbers[rows] for rows in spans(len(numbers), _CACHED * len(numbers) // numbers.size or 1)]
    found = np.array(in_parallel(lambda block: (block.min(), block.max()), blocks, numbers.size // 8))
    return float(found.min()), float(found.max())


def _kind_of_numbers(numbers: Array) -> Kind:
    if numbers.dtype.kind != "f":
        return "whole"
    blocks = [slice(_GLANCE), *spans(len(numbers), _CACHED)]
    return "fraction" if any((np.floor(numbers[at]) < numbers[at]).any() for at in blocks) else "whole"


def _kind_of_cells(column: Column) -> Kind:
    if _is_matrix(column):
        try:
            numbers = _parse(column).numbers
        except InputError:
            return "text"
        return "text" if np.isnan(numbers).all() else _kind_of_numbers(numbers)
    step = max(len(column) // _GLANCE, 1) | 1
    sample = column.values[::step]
    texts = {
        spelled(value) or "" for value in (sample.tolist() if isinstance(sample, np.ndarray) else sample)
    }
    texts -= MISSING
    if texts and {text.lower() for text in texts} <= {"true", "false"}:
        return "whole"
    if texts and all(map(_WORD.match, texts)):
        return "text"
    if _are_digits(texts) and _are_digits(distinct(column, _GLANCE)[1], _GLANCE):
        return "whole"  # classes, most likely: encoding them will reuse this pass
    numbers = _parse(column).numbers
    gaps = np.isnan(numbers)
    if gaps.any():
        words = (~text_of(column).filter(gaps).fill_null("").is_in(list(MISSING))).sum()
        if gaps.all() or words > (~gaps).sum():
            return "text"
        if words > max(1, len(numbers) // 20) and _kind_of_numbers(numbers) == "whole":
            return "text"  # classes such as 1, 2, 3 and "other"
    return _kind_of_numbers(numbers)


def _are_digits(values: Collection[Any], most: int = _FEW) -> bool:
    return 0 < len(values) <= most and all(
        isinstance(value, str) and value.isascii() and value.isdigit() for value in values
    )


def _parse(column: Column) -> _Parsed:
    if "numbers" not in column.cache:
        column.cache["numbers"] = _parse_lists(column) if _is_matrix(column) else _parse_cells(column)
    return column.cache["numbers"]


def _is_matrix(column: Column) -> bool:
    first = column.values[0] if len(column) and not holds_lists(column) else None
    return holds_lists(column) or (isinstance(first, str) and first.startswith("[") and first.endswith("]"))


def _parse_cells(column: Column) -> _Parsed:
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype == object:
        kinds = set(map(type, values))
        if all(issubclass(kind, int | float | np.integer | np.floating | np.bool_ | None) for kind in kinds):
            try:
                return _Parsed(values.astype(np.float64))
            except OverflowError:
                pass  # as text, it becomes an infinity whose cell is named
    elif not isinstance(values, np.ndarray) and (
        values.dtype.is_numeric() or values.dtype.to_python() is bool
    ):
        return _Parsed(values.cast(float).to_numpy())
    from tolok.io.columns.notation import parse_numbers

    return _Parsed(*parse_numbers(column))


def _parse_lists(column: Column) -> _Parsed:
    values = column.values
    if isinstance(values, np.ndarray) and values.ndim == 2:
        width, cells = values.shape[1], values.ravel()
    else:
        if not holds_lists(column):
            values = text_of(column).str.strip_chars("[]").str.extract_all(r"[^\s,]+")
        if values.dtype.to_python() is dict:
            raise InputError(f"{column.label} holds records, where numbers are needed.")
        lists = values.arr.to_list() if hasattr(values.dtype, "size") else values
        lengths = lists.list.len().fill_null(0).to_numpy()
        width = int(lengths[0]) if len(lengths) else 0
        if (lengths != width).any() or not width:
            if holds_lists(column):
                row = first_row(lengths != width) if len(lengths) else 0
                raise InputError(f"{column.where(row)}: every row needs the same number of values.")
            return _Parsed(np.full(len(column), np.nan))
        cells = lists.explode()
    origin = (column.origin or Origin(column.name)).take(np.repeat(np.arange(len(column)), width))
    flat = Column(column.name, cells, origin)
    if holds_lists(flat):
        raise InputError(f"{column.label} holds lists within lists, where numbers are needed.")
    numbers, doubt = _parse_cells(flat)
    return _Parsed(numbers.reshape(len(column), width) if width != 1 else numbers, doubt)


def _are_finite(numbers: Array) -> bool:
    if len(numbers) > SPAN:
        return all(in_parallel(_are_finite, [numbers[rows] for rows in spans(len(numbers))]))
    return 0 not in np.isfinite(numbers).tobytes()  # on short columns, quicker than `all`


def _require_finite(column: Column, numbers: Floats) -> None:
    if _are_finite(numbers):
        return
    place = np.unravel_index(first_row(~np.isfinite(numbers)), numbers.shape)
    row = int(place[0])
    value = (
        column.values[place]
        if isinstance(column.values, np.ndarray) and column.values.ndim == 2
        else column.values[row]
    )
    if hasattr(value, "to_list"):
        value = value[int(place[-1]) if numbers.ndim == 2 else 0]
    if (spelled(value) or "") in MISSING:
        raise missing_error(column, row, value)
    fault = "is not a finite number" if np.isinf(numbers[place]) else "is not a number"
    raise InputError(f"{column.where(row)}: {quoted(value)} {fault}. Correct it, or remove the row.")
