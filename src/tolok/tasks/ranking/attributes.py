"""What describes a user: any other column that has one value in all of the user's rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct, field

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.io.columns.cells import plain_values, text_of
from tolok.io.columns.keys import encode_keys
from tolok.io.readers.table import Column
from tolok.tasks.ranking.run import Run

RELEVANT_COUNT = "relevant_count"


class Attributes(Struct, frozen=True):
    run: Run
    given: dict[str, Column]  # passed beside the inputs, with a value for each row of the truth
    _found: dict[str, Column | None] = field(default_factory=dict)

    def names(self, wanted: Callable[[str], Any] = bool) -> list[str]:
        tables = [(rows.table, rows.roles) for rows in self.run.sources if rows.table is not None]
        used = {name for _, roles in tables for name in roles}
        names = [name for table, _ in tables for name in table.names if name not in used]
        return [
            name
            for name in dict.fromkeys([*self.given, *names])
            if wanted(name) and self._describes_users(name)
        ]

    def column(self, name: str, option: str) -> Column:
        if (found := self._found.get(name)) is None:
            found = self._found[name] = self._look_up(name, option)
        return found

    def of_truth_rows(self, column: Column, option: str) -> Column:
        rows = len(self.run.sources[0].users)
        if len(column) != rows:
            raise InputError(f"{column.label} has {len(column):,} values, and the truth has {rows:,} rows.")
        return self._per_user(column, 0, option)

    def _describes_users(self, name: str) -> bool:
        if name not in self._found:
            try:
                self.column(name, "")
            except InputError:
                self._found[name] = None
        return self._found[name] is not None

    def _look_up(self, name: str, option: str) -> Column:
        if name in self.given:
            return self.of_truth_rows(self.given[name], option)
        for side, rows in enumerate(self.run.sources):
            if rows.table is not None and (found := rows.table.find(name)):
                return self._per_user(rows.table[found], side, option)
        if name == RELEVANT_COUNT:
            return Column(name, self.run.hits.relevant_counts.astype(np.int64))
        names = [*self.names(), RELEVANT_COUNT]
        raise InputError(
            f"There is no column {quoted(name)} ({option}).{suggestion(name, names)} "
            f"The users are described by {listing(names, 12)}."
        )

    def _per_user(self, column: Column, side: int, option: str) -> Column:
        users = self.run.query_index.of_rows[side]
        (coded,) = encode_keys(column, missing="")
        last = np.full(len(self.run.query_index), -1)
        last[users] = np.arange(len(users))
        differs = coded.codes != coded.codes[last[users]]
        if differs.any():
            row = int(differs.argmax())
            raise InputError(
                f"{option} needs one value for each user, but for {quoted(self.run.ids[int(users[row])])} "
                f"{column.where(row)} differs from {column.where(last[users[row]])}."
            )
        rows = last[: len(self.run)]
        taken = column.take(rows.clip(0))
        if rows.min() < 0:  # users without a list
            values = plain_values(taken)
            if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
                taken.values = np.where(rows < 0, np.nan, values)
            else:
                taken.values = text_of(taken).set(pl.Series(rows < 0), None)
        return taken
