"""The columns that have no role, and whether their numbers could be scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.categories import split_request
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.wrappers import bare
from tolok.io.readers.table import Table
from tolok.tasks.rows.columns import Rows


class Spare:
    """The columns of the predictions' table that have no role, as numbers."""

    def __init__(self, rows: Rows, settings: Settings) -> None:
        self.table: Table = rows.tables[-1]
        context = [*settings.factor_columns, *(split_request(by)[0] for by in settings.by)]
        free = set(rows.other_names()) - {self.table.find(name) for name in context if name}
        self.names = [name for name in self.table.names if name in free]

    def numbers(self, name: str) -> Floats | None:
        """A column as numbers. Gaps are NaN, to be named once the column is used."""
        if self.table.names.count(name) > 1 or holds_lists(self.table[name]):
            return None
        column = bare(self.table[name], [])
        try:
            numbers = None if kind_of(column) == "text" else floats_with_gaps(column)
        except InputError:
            return None
        return numbers if numbers is not None and numbers.ndim == 1 else None

    def matrix(self, names: Sequence[str]) -> Floats | None:
        self.table.load(names)
        parts = [each for name in names if (each := self.numbers(name)) is not None]
        return np.column_stack(parts) if len(parts) == len(names) else None

    def in_order(self, names: Sequence[str]) -> list[str]:
        return sorted(names, key=self.table.names.index)

    def beside(self, names: Sequence[str]) -> Iterator[list[str]]:
        """The other columns among these, then those before and those after, nearest first."""
        places = [at for at, name in enumerate(self.names) if name in names]
        if places:
            yield from ([name] for name in self.names[places[0] : places[-1]] if name not in names)
            yield self.names[: places[0]][::-1]
            yield self.names[places[-1] + 1 :]


def rounding_slack(classes: int) -> float:
    """What rounding to two decimals can do to a sum."""
    return min(0.1, 0.005 * classes + 1e-9)


def add_up(scores: Floats | None) -> bool:
    if scores is None or (scores < 0).any():
        return False
    return not (np.abs(scores.sum(axis=1) - 1) > rounding_slack(scores.shape[1])).any()


def are_shares(values: Floats | None, least: float = 0) -> bool:
    return values is not None and bool(((values >= least) & (values <= 1)).all())


def are_whole(values: Floats | None) -> bool:
    return values is None or not (np.floor(values) < values).any()
