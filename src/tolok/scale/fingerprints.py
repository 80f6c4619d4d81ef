"""A file's rows as hashes that do not depend on its format, nor on the order of its rows or columns."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.io.columns.cells import MISSING, distinct_in_array, holds_lists, text_of
from tolok.io.readers.table import Column, Table

MOST_COLUMNS = 16
MOST_KEPT, LEAST_KEPT = 1 << 18, 256  # distinct rows: of all files, and of each
MOST_DECIMALS = 4  # writers keep different numbers of digits
GLANCE = 1000  # rows
IRREGULAR = 56  # bytes that the steps from row to row compress to
HASH, COUNT = "\0hash", "\0count"
_SPELLING = re.compile(r"\d{4}-\d\d-\d\d[T ].*|[\[{(]")  # writers differ on times and lists
_TRUTH_VALUES = {"true": "1", "false": "0"}


class Form(NamedTuple):
    """How a column's cells are brought to one spelling."""

    kind: str  # "number", a kind of text, or "other" for what is not compared
    decimals: int = MOST_DECIMALS
    is_narrow: bool = False  # saved as 32-bit floats


class HashSample(NamedTuple):
    """The distinct rows with the lowest hashes. Any file that has one of these rows has it in its sample."""

    rows: pl.DataFrame  # sorted by HASH, with the COUNT of each
    length: int  # of the file
    is_whole: bool
    order: int | None  # a checksum of the first rows in their order, unless that order is plain


def forms_of(table: Table, names: Sequence[str]) -> dict[str, Form | None]:
    """The form of each column, by its first cells. None if they are all empty."""
    forms: dict[str, Form | None] = dict.fromkeys(names, Form("other"))
    with suppress(InputError):  # a column that cannot be read is refused if it is needed
        table.load(filter(None, map(table.find, names)))
    for name in names:
        with suppress(InputError):
            column = table[table.find(name) or name]
            forms[name] = _form_of(Column(name, column.values[:GLANCE]))
    return forms


def shared_forms(of_files: Sequence[Mapping[str, Form | None]]) -> dict[str, Form]:
    """The columns that are of one kind in all files, as coarse as in the coarsest."""
    shared = {}
    for name in of_files[0]:
        forms = [form for own in of_files if (form := own[name])]
        if len({form.kind for form in forms}) == 1 and forms[0].kind != "other":
            decimals = min(form.decimals for form in forms)
            shared[name] = Form(forms[0].kind, decimals, any(form.is_narrow for form in forms))
    return shared


def sample_of(tables: Iterable[Table], forms: Mapping[str, Form], most: int) -> HashSample:
    kept, length, is_whole, first = pl.DataFrame(), 0, True, np.empty(0, np.uint64)
    for table in filter(len, tables):
        found = {name: table.find(name) or name for name in forms}
        table.load(found.values())
        rows = pl.DataFrame({name: comparable(table[found[name]], form) for name, form in forms.items()})
        rows = rows.with_columns(rows.hash_rows().alias(HASH), pl.lit(1, pl.Int64).alias(COUNT))
        first = np.append(first, rows[HASH][: GLANCE - len(first)])
        if not is_whole:
            rows = rows.filter(pl.col(HASH) <= kept[HASH][-1])
        rows = pl.concat([kept, rows], how="diagonal") if length else rows
        kept = rows.group_by(HASH).agg(pl.exclude(COUNT).first(), pl.sum(COUNT))
        is_whole, length = is_whole and len(kept) <= most, length + len(table)
        kept = (kept if is_whole else kept.bottom_k(most, by=HASH)).sort(HASH)
    return HashSample(kept, length, is_whole, _checksum_of_order(first))


def _form_of(column: Column) -> Form | None:
    text = _cells(column).drop_nulls()
    if not len(text):
        return None
    numbers = _numbers(text)
    if numbers.null_count():
        spelling = _SPELLING.match(text[0])
        return Form(f"text like {re.sub('[0-9]', '0', spelling[0])}" if spelling else "text")
    values = numbers.to_numpy()
    if len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return Form("other")  # a count of the rows, which each file starts afresh
    fractions = np.unique(values[values != np.floor(values)])
    enough = (own for own in range(MOST_DECIMALS) if np.allclose(fractions, fractions.round(own), 1e-7, 0))
    decimals = next(enough, MOST_DECIMALS) if len(fractions) >= 10 else MOST_DECIMALS
    return Form("number", decimals, "float32" in str(column.values.dtype).lower())


def _cells(column: Column) -> pl.Series:
    """The cells as text, with a list's first value for the list."""
    values = column.values
    if holds_lists(column):
        if not isinstance(values, np.ndarray) and values.dtype.base_type() not in (pl.List, pl.Array):
            raise InputError(f"{column.label} holds records.")
        is_array = isinstance(values, np.ndarray)
        return _cells(
            Column(
                column.name,
                values[:, 0] if is_array else values.cast(pl.List(values.dtype.inner)).list.first(),
            )
        )
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        values = pl.Series(values)
    is_quick = isinstance(values, pl.Series) and (values.dtype.is_float() or values.dtype.is_temporal())
    text = (
        values.cast(pl.String, strict=False) if is_quick and values.dtype != pl.Duration else text_of(column)
    )
    return text.set(text.is_in(list(MISSING)), None)


def _numbers(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        plain = text.str.to_lowercase().replace(_TRUTH_VALUES).str.replace(",", ".", literal=True)
        return plain.cast(pl.Float64, strict=False)
    return numbers


def comparable(column: Column, form: Form) -> pl.Series:
    """The cells in a spelling that no format changes."""
    if form.kind != "number":
        return _cells(column)
    values = column.values
    is_numeric = values.dtype.kind in "biuf" if isinstance(values, np.ndarray) else values.dtype.is_numeric()
    if is_numeric and not holds_lists(column):
        numbers = pl.Series(values).cast(pl.Float64).fill_nan(None)
    else:
        numbers = _numbers(_cells(column))
    return (numbers.cast(pl.Float32).cast(pl.Float64) if form.is_narrow else numbers).round(form.decimals)


def _checksum_of_order(hashes: np.ndarray) -> int | None:
    """Sorted or alternating rows compress to next to nothing, and honest files may share such an order."""
    codes, firsts = distinct_in_array(hashes, GLANCE)
    steps = np.diff(codes).astype(np.uint8).tobytes()
    few_kinds = len(firsts) <= len(hashes) / 4
    return zlib.crc32(hashes.tobytes()) if few_kinds and len(zlib.compress(steps)) >= IRREGULAR else None
