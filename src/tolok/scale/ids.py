"""Catch a case that is in two parts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tolok.common.errors import InputError, quoted
from tolok.io.columns.keys import comparable_keys
from tolok.io.readers.table import Column

MOST_IDS = 5_000_000


@dataclass(frozen=True)
class Ids:
    parts: tuple[Any, ...] = ()  # Polars series, each without repeats
    given_up: bool = False

    @classmethod
    def of(cls, column: Column | None) -> Ids:
        return cls(() if column is None else tuple(comparable_keys(column)))

    def merged(self, other: Ids) -> Ids:
        both = Ids((*self.parts, *other.parts))
        if self.given_up or other.given_up or sum(map(len, both.parts)) > MOST_IDS:
            both.checked()
            return Ids(given_up=True)
        return both

    def checked(self) -> Ids:
        if len(self.parts) > 1:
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
        return Ids(given_up=self.given_up)

    def not_checked(self) -> list[str]:
        return [f"repeated ids (there are more than {MOST_IDS:,})"] if self.given_up else []
