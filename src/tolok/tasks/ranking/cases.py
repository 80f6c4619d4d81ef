"""The users of the truth, who are the units of evidence."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl
from msgspec.structs import replace

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError
from tolok.core.cases import Cases, Content, TieOrder
from tolok.core.tally import Tally
from tolok.io.readers.table import Column
from tolok.tasks.ranking.attributes import Attributes
from tolok.tasks.ranking.order import in_reading_order
from tolok.tasks.ranking.run import Run
from tolok.tasks.ranking.task import Ranking


class Users(Cases, frozen=True, kw_only=True):
    """Some users of a run. A slice copies none of its rows."""

    task: Ranking
    run: Run
    attributes: Attributes
    numbers: Ints  # of these users in the run

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, index: Ints) -> Self:
        return self._taken(index, numbers=self.numbers[index])

    def own(self, per_user: Array) -> Array:
        return per_user[self.numbers]

    def ids(self) -> Column:
        return Column(self.task.unit, self.run.ids.gather(self.numbers))

    def _attribute_names(self, wanted: Callable[[str], Any]) -> list[str]:
        return self.attributes.names(wanted)

    def _attribute(self, name: str, option: str) -> Column:
        return self.attributes.column(name, option).take(self.numbers)

    def per_case(self, column: Column, option: str) -> Column:
        """An array that was passed with a value for each row of the truth."""
        return self.attributes.of_truth_rows(column, option).take(self.numbers)

    def paired_with(self, first: Self) -> Self:
        """Put the users in the order of another model's.

        Lists for users outside the truth can change how the ids sort, so the order may differ.
        """
        ours, theirs = self.run, first.run
        shared = ours.ids.head(len(ours)).rename("user"), theirs.ids.head(len(theirs)).rename("user")
        if ours.judgements().equals(theirs.judgements()) and shared[0].sort().equals(shared[1].sort()):
            order = np.empty(len(ours), np.int64)
            order[shared[1].arg_sort().to_numpy()] = shared[0].arg_sort().to_numpy()
            return self.take(order[first.numbers])
        raise InputError(
            f"The truth in {ours.sources[0].name} differs from that in {theirs.sources[0].name}. "
            "Models are compared on one test set: give it once, with --truth."
        )

    def arrays(self) -> list[Any]:
        sides = self.run.truth, self.run.lists
        items = [each.items for each in sides if each.items.dtype.is_integer()]
        return [*super().arrays(), *items, *(each.values for each in sides)]

    def with_ties_broken(self, order: TieOrder) -> Self:
        return replace(self, run=self.run.with_ties_broken(order))

    def content(self) -> tuple[Content, Content]:
        run = self.run
        truth = run.judgements()
        if len(self) < len(run):
            truth = truth.filter(pl.col("user").is_in(self.ids().values.implode()))
        # Only the order in each list matters, not the scores that gave it.
        by_id = run.ids.arg_sort().to_numpy()
        counts = run.lengths[by_id].tolist()
        users = "".join(
            f"{user}\n" * count for user, count in zip(run.ids.gather(by_id).to_list(), counts, strict=True)
        )
        items = run.lists.items.gather(in_reading_order(run.lists, by_id))
        judged = [_lines(truth["user"]), _lines(truth["item"])]
        return [judged, truth["relevance"].to_numpy()], [[users[:-1], _lines(items)]]


def _lines(ids: pl.Series) -> str:
    """The ids, one on each line. The CSV writer spells numbers on every core."""
    return ids.to_frame().write_csv(include_header=False, quote_style="never")[:-1]


def users_of(tally: Tally) -> Users:
    return tally.rows()
