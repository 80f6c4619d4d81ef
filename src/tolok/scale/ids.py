"""The ids of the rows of a test set in parts, to catch a case that is in two of them or in training."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from tolok.common.errors import InputError, quoted
from tolok.io.columns.keys import comparable_keys
from tolok.io.readers.table import Column

if TYPE_CHECKING:
    import polars as pl


class Ids(Struct, frozen=True):
    parts: tuple[pl.Series, ...] = ()  # each without repeats
    unchecked: bool = False  # some are in a tally of 0.1.0, which gave up past five million

    @classmethod
    def of(cls, column: Column | None) -> Ids:
        return cls(() if column is None else tuple(comparable_keys(column)))

    def merged(self, other: Ids) -> Ids:
        return Ids((*self.parts, *other.parts), self.unchecked or other.unchecked)

    def distinct(self) -> pl.Series | None:
        """All of them, if there are any. A repeat is an error."""
        if len(self.parts) < 2:
            return next(iter(self.parts), None)
        import polars as pl

        keys = pl.concat(
            [each.rename("") for each in comparable_keys(*(Column("id", own) for own in self.parts))]
        )
        if keys.n_unique() < len(keys):
            again = keys.filter(~keys.is_first_distinct())[0]
            raise InputError(
                f"The id {quoted(again)} is in two parts of the test set, so its case would count twice. "
                "A distributed sampler repeats cases to even out its shards: leave those repeats out."
            )
        return keys
