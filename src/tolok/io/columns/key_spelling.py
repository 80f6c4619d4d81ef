"""One spelling for each id, group or slice, whichever tool wrote it. Each cell is spelled by itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING
from unicodedata import is_normalized

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.common.parallel import in_parallel, spans
from tolok.io.columns.cells import first_row, plain_values
from tolok.io.columns.wrappers import unwrapped
from tolok.io.readers.table import Column

if TYPE_CHECKING:
    import polars as pl

GLANCE = 1000
_WHOLE = r"^(-?[0-9]+)\.0+$"  # pandas writes whole ids so once their column has had a gap
_POWER = r"^-?[1-9](?:\.[0-9]{1,20})?e\+[0-9]{2}$"  # R writes 100000 as 1e+05
_UUID = r"^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"
_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}"
_WRAPPED = r"""^(?:b['"]|np\.|<tf\.)|\)$"""
_SHORTENED = r"^[1-9](?:\.[0-9]{1,8})?E\+[1-9][0-9]$"  # as a spreadsheet shows twelve digits or more
_ANY = "|".join((_WHOLE, _POWER, _UUID, _TIME, _WRAPPED))


def may_be_respelled(texts: Iterable[str | None]) -> bool:
    return any(text and (re.search(_ANY, text) or not is_normalized("NFC", text)) for text in texts)


def respelled(text: pl.Series, glance: int = GLANCE) -> pl.Series:
    """7.0 and tensor(7) as 7, UUIDs in lower case, times in UTC without needless zeros, accents composed."""
    # A long column gets only the passes that a sample calls for.
    sample = text[:: len(text) // (glance + 1) | 1]
    if (sample.str.normalize("NFC") != sample).any():
        text = text.str.normalize("NFC")
    if sample.str.contains(_WRAPPED).any():
        text = _changed(text, _WRAPPED, lambda cell: unwrapped(cell).removesuffix("."))
    if sample.str.contains(r"^-?[0-9.e+]+$").any() and any(
        in_parallel(lambda rows: text[rows].str.contains_any([".0", "e+"]).any(), spans(len(text)))
    ):
        text = _changed(text.str.replace(_WHOLE, "${1}"), _POWER, _written_out)
    if (sample.str.contains(_UUID) & sample.str.contains("[A-F]")).any():
        text = text.str.to_lowercase().zip_with(text.str.contains(_UUID).fill_null(False), text)
    if sample.str.contains(_TIME).any():
        text = _times(text)
    return text


def require_exact(column: Column) -> None:
    """Refuse keys that have lost digits, since different ones may have become the same."""
    values = plain_values(column)
    if not isinstance(values, np.ndarray) and values.dtype.is_float():
        values = values.to_numpy()
    if isinstance(values, np.ndarray) and values.dtype.kind in "biu":
        return
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        rows, limit = range(len(values)), 2.0 ** (np.finfo(values.dtype).nmant + 1)
        lost = (np.abs(values) >= limit) & np.isfinite(values)
    else:
        rows = range(0, len(values), len(values) // GLANCE | 1)
        lost = np.array([_has_lost_digits(cell) for cell in values[:: rows.step]], bool)
    if lost.any():
        row = rows[first_row(lost)]
        raise InputError(
            f"{column.where(row)}: {quoted(values[row])} has lost its last digits, so different values may"
            " have become one. Save the column as text or as integers, from the original data."
        )


def _has_lost_digits(cell: object) -> bool:
    if isinstance(cell, str):
        if "+" not in cell:
            return False
        return bool(re.match(_SHORTENED, cell) or (re.match(_POWER, cell) and abs(float(cell)) >= 2**53))
    return isinstance(cell, float) and 2**53 <= abs(cell) < np.inf


def _changed(text: pl.Series, pattern: str, change: Callable[[str], str]) -> pl.Series:
    cells = text.filter(text.str.contains(pattern)).unique().to_list()
    return text.replace(cells, list(map(change, cells))) if cells else text


def _written_out(power: str) -> str:
    return f"{Decimal(power).normalize():f}"


def _times(text: pl.Series) -> pl.Series:
    import polars as pl

    parts = text.str.extract_groups(
        r"^(?<day>[0-9-]{10})[T ](?<minute>[0-9]{2}:[0-9]{2})(?<second>:[0-9]{2})?(?<fraction>\.[0-9]+)?"
        r" ?(?<zone>Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)?$"
    ).struct.unnest()
    clock = pl.col("day") + " " + pl.col("minute") + pl.col("second").fill_null(":00")
    offset = pl.col("zone").replace(["Z", "UTC"], "+00")
    in_utc = (clock + offset).str.to_datetime("%F %T%#z", time_zone="UTC", strict=False).dt.to_string("%F %T")
    fraction = pl.col("fraction").fill_null("").str.replace(r"\.?0*$", "")
    spelling = (
        pl.when(pl.col("zone").is_null())
        .then((clock + fraction).str.strip_suffix(" 00:00:00"))
        .otherwise(in_utc + fraction + "+00:00")
    )
    return parts.select(spelling).to_series().fill_null(text).rename(text.name)
