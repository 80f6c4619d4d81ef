"""Tables that Polars reads, lazily where it can."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers.arrow_types import plain_series
from tolok.io.readers.table import Column, Origin, Table


@contextmanager
def polars_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        cause = "may be damaged or cut short"
        if isinstance(error, pl.exceptions.PanicException):
            cause = "is damaged, or has a column of a type that Polars does not read"
        raise InputError(f"Cannot read {name}, which {cause}: {reason!r}") from None


def table_of_polars(frame: pl.DataFrame | pl.LazyFrame, origin: Origin) -> Table:
    """Wrap a Polars frame as a table.

    A lazy frame is run for each set of columns, so it must be a plain scan of a file.
    """
    with polars_errors(origin.name):
        names = frame.collect_schema().names()
        length = frame.height if isinstance(frame, pl.DataFrame) else frame.select(pl.len()).collect().item()

    def fetch(positions: list[int]) -> list[Column]:
        with polars_errors(origin.name):
            chosen = frame.lazy().select(pl.nth(positions)).collect()
        return [
            Column("", plain_series(series, f"column {series.name!r} of {origin.name}"), origin)
            for series in chosen
        ]

    return Table(origin, names, length, fetch)
