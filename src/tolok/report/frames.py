"""Tables as Polars frames, and as the bytes of a file."""

import io
from typing import Any

import numpy as np
import polars as pl

from tolok.core.family import Columns

FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NUMBER = r"^[-+]?[0-9]*\.?[0-9]+$"


def frame_of(table: Columns) -> pl.DataFrame:
    """Convert a table to a Polars frame. An undefined value is null."""
    return pl.DataFrame([_series(name, values) for name, values in table.items()])


def _series(name: str, values: Any) -> pl.Series:
    boxed = isinstance(values, np.ndarray) and values.dtype == object
    return pl.Series(name, values.tolist() if boxed else values, strict=False, nan_to_null=True)


def encoded(frame: pl.DataFrame, extension: str) -> bytes:
    buffer = io.BytesIO()
    if extension == ".parquet":
        frame.write_parquet(buffer)
    elif extension == ".jsonl":
        frame.write_ndjson(buffer)
    else:
        # A spreadsheet would run such text as a formula; an apostrophe keeps it text.
        text = pl.col(pl.String, pl.Categorical).cast(pl.String)
        runs = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
        frame.with_columns(pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)).write_csv(buffer)
    return buffer.getvalue()
