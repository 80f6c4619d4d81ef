"""A list of records for each row, such as `[{"id": ..., "score": ...}]`, as Parquet would hold it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers.lists import lists_of


def record_lists(rows: Sequence[Any], name: str) -> pl.Series:
    """Lists of structs. A field that itself holds lists or records is kept, but empty."""
    for at, row in enumerate(rows):
        if row is not None and not (
            isinstance(row, list | tuple | np.ndarray) and all(isinstance(each, Mapping) for each in row)
        ):
            raise InputError(f"{name} mixes lists of records with other values, first at position {at}.")
    records = [record for row in rows if row is not None for record in row]
    keys = dict.fromkeys(key for record in records for key in record) or [""]
    fields = pl.DataFrame({str(key): _field([record.get(key) for record in records]) for key in keys})
    sizes = np.array([0 if row is None else len(row) for row in rows], np.int64)
    return lists_of(fields.to_struct(), np.where(sizes > 0, sizes, -1))


def _field(cells: list[Any]) -> pl.Series:
    """The type comes from every cell: a first score of 1 must not make the others whole."""
    cells = [cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, list | tuple | set | Mapping) for kind in kinds):
        return pl.Series([None] * len(cells), dtype=pl.String)
    with suppress(TypeError, OverflowError):  # an id beyond 64 bits stays exact as text
        if kinds in ({int}, {float}, {int, float}):
            return pl.Series(cells, dtype=pl.Float64 if float in kinds else pl.Int64)
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
