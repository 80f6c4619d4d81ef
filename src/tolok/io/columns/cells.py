"""What all kinds of column share: their distinct values, their text, and the marks of a missing cell."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.parallel import in_parallel, spans
from tolok.io.readers.table import Column
from tolok.kernels import encoding

if TYPE_CHECKING:
    import polars as pl

ALWAYS_MISSING = frozenset(
    {"", "nan", "NaN", "NAN", "<NA>", "NaT", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!"}
)
# Among numbers these mean "missing", but among words they can be words: NA is also North America.
OFTEN_MISSING = frozenset({"NA", "N/A", "n/a", "NULL", "null", "None", "\\N", "?", "-", "."})
MISSING = ALWAYS_MISSING | OFTEN_MISSING
CACHED_VALUES = 100_000  # a table of so many is tried first, since it stays in the processor's cache
CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|INR|IDR|SEK|NOK|DKK|PLN|Rp|kr|zł"


def plain_values(column: Column) -> Any:
    """The values as a NumPy array wherever that costs nothing and loses nothing, else the Polars series."""
    values = column.values
    if isinstance(values, np.ndarray):
        return values
    kind = values.dtype
    is_native = kind.is_numeric() and not kind.is_decimal() and "128" not in str(kind)
    if kind.is_object() or ((is_native or kind.to_python() is bool) and not values.null_count()):
        return values.to_numpy()
    return values


def is_numeric(values: object) -> TypeGuard[Array]:
    """Whether this is a NumPy array of booleans or real numbers."""
    return isinstance(values, np.ndarray) and values.dtype.kind in "biuf"


def holds_lists(column: Column) -> bool:
    values = column.values
    return values.ndim == 2 if isinstance(values, np.ndarray) else values.dtype.is_nested()


def require_flat(column: Column) -> None:
    if holds_lists(column):
        raise InputError(f"{column.label} has several values in each row, where one is needed.")


def distinct(column: Column, most: int) -> tuple[Ints | None, list[Any]]:
    """Each row's number among the distinct values, and those. Past `most` of them, None and a sample."""
    if "distinct" not in column.cache:
        require_flat(column)
        values = plain_values(column)
        if not isinstance(values, np.ndarray):
            codes, found = _distinct_in_series(values, most)
        elif values.dtype == object:
            codes, found = _distinct_objects(column, values, most)
        else:
            codes, firsts = distinct_in_array(values, most)
            found = list(values[firsts]) if values.dtype.kind in "fMm" else values[firsts].tolist()
        if len(found) > most:
            return None, found
        column.cache["distinct"] = codes, found
    codes, found = column.cache["distinct"]
    return (codes if len(found) <= most else None), found


def distinct_in_array(values: Array, most: int) -> tuple[Ints, Ints]:
    """Each row's number among the distinct values as they appear, and the first row of each."""
    if values.itemsize % 4 or (values.itemsize > 8 and values.dtype.kind == "f"):
        values = values.astype(np.float64 if values.dtype.kind == "f" else np.int32)
    words = np.ascontiguousarray(values).view(np.uint32).reshape(len(values), values.itemsize // 4)
    codes = np.empty(len(values), np.int32)
    for room in sorted({min(len(values), most, each) for each in (CACHED_VALUES, most)}):
        firsts = np.empty(room + 1, np.int64)
        found = encoding.number_rows(words, np.zeros(2 << len(firsts).bit_length(), np.int32), firsts, codes)
        if found <= room:
            break
    return codes, firsts[:found]


def _distinct_objects(column: Column, values: Array, most: int) -> tuple[Ints, list[Any]]:
    codes = np.empty(len(values), np.int32)
    try:
        return codes, encoding.number_objects(values.tolist(), most + 1, codes)
    except TypeError:
        row = next((row for row, value in enumerate(values) if type(value).__hash__ is None), 0)
        raise InputError(f"{column.where(row)}: {quoted(values[row])} is not a single value.") from None


def _distinct_in_series(values: pl.Series, most: int) -> tuple[Ints | None, list[Any]]:
    import polars as pl

    if isinstance(values.dtype, pl.Categorical | pl.Enum) and not values.null_count():
        codes, firsts = distinct_in_array(values.to_physical().to_numpy(), most)
        return codes, values.gather(firsts).to_list()
    if values.dtype in (pl.Datetime, pl.Duration, pl.Time):
        values = _text_of_times(values)
    elif values.dtype == pl.Float32:  # as Python's floats, 0.1 would be 0.10000000149
        return _distinct_objects(Column(values.name, values), np.fromiter(values.to_numpy(), object), most)
    if values.dtype != pl.String:
        return _distinct_objects(Column(values.name, values), np.fromiter(values, object, len(values)), most)
    # Most columns show all their labels early, which saves a pass over the rest.
    for part in (values.head(2000), values.head(4 * most), values):
        found = part.drop_nulls().unique(maintain_order=True)
        if len(found) > most:
            return None, found.head(most + 1).to_list()
        codes, gaps = cast_text(values, pl.Enum(found), len(found), np.min_scalar_type(len(found)))
        if gaps == values.null_count():
            break
    return codes, found.to_list() + [None] * bool(gaps)


def cast_text(text: pl.Series, to: Any, gap: float, dtype: Any) -> tuple[Array, int]:
    """A Polars cast on every core, with `gap` where it fails or a cell is empty, and how often that is."""
    cast = np.empty(len(text), dtype)

    def cast_span(rows: slice) -> int:
        part = text[rows].cast(to, strict=False).to_physical()
        cast[rows] = (part.cast(float).fill_null(gap) if part.null_count() else part).to_numpy()
        return part.null_count()

    return cast, sum(in_parallel(cast_span, spans(len(text))))


def integers_of(column: Column) -> Ints | None:
    """The column as int64, if it holds whole numbers as numbers."""
    values = plain_values(column)
    if not isinstance(values, np.ndarray) or values.ndim != 1 or values.dtype.kind not in "iuf":
        return None
    if np.can_cast(values.dtype, np.int64):
        return values.astype(np.int64, copy=False)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if (whole == values).all() and not (values >= np.float64(2**63)).any() else None


def number_integers(columns: Sequence[Column], densely: bool = False) -> tuple[list[Ints], Ints] | None:
    """If all columns hold whole numbers: each row's position among the sorted distinct ones, and those.

    With `densely`, numbers that lie far apart give None as well, since they would need a sort.
    """
    arrays = [own for column in columns if (own := integers_of(column)) is not None]
    if len(arrays) < len(columns):
        return None
    low = min((int(own.min()) for own in arrays if len(own)), default=0)
    high = max((int(own.max()) for own in arrays if len(own)), default=0)
    if high - low > 4 * max(map(len, arrays)) + 100_000:
        if densely:
            return None
        found, codes = np.unique(np.concatenate(arrays), return_inverse=True)
        return split_like(codes, columns), found
    offsets = [own - low if low else own for own in arrays]
    seen = np.zeros(high - low + 1, bool)
    for own in offsets:
        seen[own] = True
    if not seen.all():
        numbers = np.cumsum(seen, dtype=np.int32) - 1
        offsets = [numbers.take(own) for own in offsets]
    return offsets, np.flatnonzero(seen) + low


def split_like(joined: Array, columns: Sequence[Column]) -> list[Array]:
    return np.split(joined, np.cumsum([len(column) for column in columns])[:-1])


def is_missing(value: Any) -> bool:
    """None, or the NaN, NaT or NA of any library."""
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant"):
        return True
    return (value != value) is True or (value != value) is np.True_


def spelled(value: Any) -> str | None:
    """One cell as trimmed text, with whole floats written as integers; None if it is missing."""
    if isinstance(value, bytes):
        value = _text_of_bytes(value)
    if isinstance(value, str):
        return str.strip(value).replace("\xa0", " ").encode(errors="backslashreplace").decode() or None
    if is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, timedelta | np.timedelta64):
        return _text_of_duration(value)
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer() and value == int(value):
        return str(int(value))
    return str(value)


def _text_of_bytes(value: bytes) -> str:
    """Text as it is. Any other bytes in hexadecimal, so that no two become one; 16 of them as a UUID."""
    with suppress(UnicodeDecodeError):
        text = value.decode()
        if text.isprintable() and not text.startswith(" "):
            return text
    digits = value.hex()
    if len(value) == 16:
        return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
    return digits if len(value) > 8 else f"0x{digits}"  # a short one could pass for a number


def _text_of_duration(value: Any) -> str:
    """Write a duration as Python does, whatever its library and unit, and with any nanoseconds."""
    duration = value.to_numpy() if hasattr(value, "to_numpy") else np.timedelta64(value)
    if np.datetime_data(duration.dtype)[0] in ("Y", "M"):  # which have no fixed length
        return str(duration)
    whole = duration.astype("timedelta64[us]")
    rest = int((duration - whole).astype("timedelta64[ns]").astype(np.int64))
    return f"{whole.item()} and {rest} ns" if rest else str(whole.item())


def _text_of_times(values: pl.Series) -> pl.Series:
    """Write times as text.

    Python's own times would lose the nanoseconds, and take the hour that repeats in autumn for one.
    """
    import polars as pl

    if values.dtype == pl.Duration:
        return pl.Series(list(map(spelled, values.to_numpy())), dtype=pl.String)
    day = "%F " if values.dtype == pl.Datetime else ""
    return values.dt.to_string(f"{day}%T%.f{'%:z' if getattr(values.dtype, 'time_zone', None) else ''}")


def text_of(column: Column) -> pl.Series:
    """Every cell as `spelled` would give it."""
    import polars as pl

    require_flat(column)
    values = plain_values(column)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False)).cast(pl.String)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":  # dates repeat, so spell each once
        times, codes = np.unique(values, return_inverse=True)
        return pl.Series(list(map(spelled, times)), dtype=pl.String).gather(codes)
    if isinstance(values, np.ndarray):
        cells = values.tolist() if values.dtype.kind in "OUb" else list(values)
        try:
            values = pl.Series(cells, dtype=pl.String, strict=True) if isinstance(cells[0], str) else None
        except (TypeError, ValueError, IndexError):
            values = None
        if values is None:
            return pl.Series(list(map(spelled, cells)), dtype=pl.String)
    elif values.dtype in (pl.Datetime, pl.Duration, pl.Time):
        return _text_of_times(values)
    elif values.dtype == pl.Date and not values.null_count():  # each is spelled once, as above
        codes, firsts = distinct_in_array(values.to_physical().to_numpy(), len(values))
        return values.gather(firsts).cast(pl.String).gather(codes)
    elif values.dtype.is_float():
        return text_of(Column(column.name, values.to_numpy()))
    elif not (values.dtype.is_integer() or values.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date)):
        return pl.Series(list(map(spelled, values)), dtype=pl.String)
    text = values.cast(pl.String)
    # The first cell of prose settles it, without a copy of the rest.
    if not (_is_bare(text[:1]) and all(in_parallel(_is_bare, [text[rows] for rows in spans(len(text))]))):
        text = text.str.strip_chars()
        if text.str.contains("\xa0", literal=True).any():
            text = text.str.replace_all("\xa0", " ", literal=True)
    return text.set(text == "", None) if (text == "").any() else text


def _is_bare(text: pl.Series) -> bool:
    """Whether text has no blank and nothing beyond ASCII, so nothing to tidy. Most ids are so."""
    import polars as pl

    joined = text.str.join("").cast(pl.Binary).item()
    return bool(np.frombuffer(joined, np.int8).min(initial=33) > 32)


def mark_as_truth(column: Column) -> Column:
    """Mark a column as the truth.

    A gap in the truth has a remedy of its own, which `missing_error` then names.
    """
    column.cache["is_truth"] = True
    return column


def missing_error(column: Column, row: int, written: Any = None) -> InputError:
    shown = f" ({quoted(written)})" if written is not None and str(written).strip() else ""
    remedy = "remove the row"
    if "is_truth" in column.cache:
        remedy = "leave out the rows whose truth is not known yet with --unlabelled skip"
    return InputError(f"{column.where(row)}: the value is missing{shown}. Fill it in, or {remedy}.")


def first_row(mask: Any) -> int:
    """The first row where a NumPy or Polars mask holds."""
    return int(np.argmax(mask) if isinstance(mask, np.ndarray) else mask.arg_max())
