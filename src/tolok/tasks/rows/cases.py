"""What classification and regression share: a case is a row."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec import field
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.core.cases import Cases, Content
from tolok.core.task import Task
from tolok.io.columns.keys import key_text
from tolok.io.readers.memory import check_aligned, column_of
from tolok.io.readers.table import Column, Origin, Table, table_from_columns
from tolok.tasks.rows.columns import RowView
from tolok.tasks.rows.indexes import index_levels
from tolok.tasks.rows.left_out import LeftOut

ROW_OPTIONS = frozenset({"pred_col", "weight_col", "ignore_label", "unlabelled", "time_col"})
POSITION = "\0position"  # no user's column has this name


class RowTask(Task, kw_only=True):
    """A task whose cases are rows."""

    has_classes: ClassVar[bool] = False

    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def may_be_forecast(self) -> bool:
        """Whether its groups are series in time."""
        return False

    def conventions(self, cuts: dict[str, str]) -> list[str]:
        return self.left_out.notes(self.settings) + self.left_out.slice_notes(cuts)

    def unlabelled_slices(self, by: str, cut: str) -> list[str]:
        return self.left_out.unlabelled_slices(by, cut)

    def class_names(self, labels: Sequence[Any]) -> list[str]:
        """Labels as the task spells them, so that 1, 1.0 and TRUE are one class in every file."""
        return list(map(str, labels))

    def decisions(self, score: Floats) -> Array | None:
        """The labels that these scores would give."""
        return None


class RowCases(Cases, frozen=True, kw_only=True):
    task: RowTask
    view: RowView
    truth: Array

    def __len__(self) -> int:
        return self.truth.shape[0]

    def ids(self) -> Column | None:
        ids = self.view.rows.ids
        return None if ids is None else self.view.pick(ids)

    def arrays(self) -> list[Any]:
        ids = self.view.rows.ids
        return super().arrays() + (
            [ids.values] if ids is not None and isinstance(ids.values, np.ndarray) else []
        )

    def with_columns(self, table: Table) -> Self:
        return super().with_columns(table)._lent(table)

    def beside(self, first: Self) -> Self:
        names = first.attribute_names()

        def fetch(positions: list[int]) -> list[Column]:
            return [first.attribute(names[at], "") for at in positions]

        return super().beside(first)._lent(Table(Origin("the first model"), names, len(first), fetch))

    def _lent(self, table: Table) -> Self:
        """Keep a table of all the cases in the order of the rows, where every slice can find it."""
        rows, index = self.view.rows, self.view.index
        lent = table if index is None else table.take(np.argsort(index))
        return replace(self, view=RowView(replace(rows, lent=lent), index))

    def index_columns(self) -> dict[str, Column]:
        levels = index_levels(self.view.rows.columns, self.view.rows.tables)
        return {name: self.view.pick(column) for name, column in levels.items()}

    def _attribute_names(self, wanted: Callable[[str], Any]) -> Iterable[str]:
        return filter(wanted, self.view.rows.other_names())

    def _attribute(self, name: str, option: str) -> Column:
        return self.view.pick(self.view.rows.other(name, option))

    def per_case(self, column: Column, option: str) -> Column:
        kept = self.view.rows.kept
        if kept is not None:
            check_aligned(Column(self.view.rows.truth.label, kept), column)
            column = column.take(kept)
        check_aligned(self.view.rows.truth, column)
        return column

    def identify(self, index: Ints) -> dict[str, Any]:
        """Columns that let the reader find these cases again."""
        ids = self.view.rows.ids
        rows = index if self.view.index is None else self.view.index[index]
        kept = self.view.rows.kept
        given = rows if kept is None else np.flatnonzero(kept)[rows]
        return {"row": given + 1} | ({} if ids is None else {"id": ids.take(rows).values})

    def paired_with(self, first: Self) -> Self:
        from tolok.io.columns.pairing import pair_rows

        by_id = self.ids() is not None and first.ids() is not None
        shared = (
            []
            if by_id
            else [name for name in self.view.rows.other_names() if name in first.attribute_names()]
        )
        ours, theirs = (cases._keys(by_id, shared) for cases in (self, first))
        order = pair_rows(theirs, ours, ("id", "id") if by_id else None, [POSITION])[POSITION].values
        paired = self.take(np.asarray(order))
        differs = paired.truth_differs(first)
        if paired.weight is not None and first.weight is not None:
            differs |= paired.weight != first.weight
        if differs.any():
            here, there = (
                cases.view.pick(cases.view.rows.truth).where(int(differs.argmax()))
                for cases in (paired, first)
            )
            raise InputError(
                f"The truth or its weight differs between {there} and {here}. Score both models on one "
                "test set, and give --id-col if their rows are in different orders."
            )
        return paired

    @abstractmethod
    def truth_differs(self, other: Self) -> Bools: ...

    @abstractmethod
    def answers(self, order: Ints | slice) -> tuple[Content, Content]:
        """The truth and the predictions of the rows in this order."""

    def content(self) -> tuple[Content, Content]:
        """The truth and the predictions, for a fingerprint.

        Rows with ids go in the order of those, so that shuffling the file changes nothing.
        """
        if (ids := self.ids()) is None:
            return self.answers(slice(None))
        names = key_text(ids)
        order = names.arg_sort()
        truth, predicted = self.answers(order.to_numpy())
        return [[names.gather(order).str.join("\n").item()], *truth], predicted

    def columns(self) -> dict[str, Any]:
        """The options that would name the columns in use."""
        rows = self.view.rows
        scores = [each.name for each in rows.scores]
        return {
            "truth_col": rows.truth.name,
            "pred_col": rows.pred and rows.pred.name,
            "score_col": scores or None,
        }

    def _keys(self, by_id: bool, shared: list[str]) -> Table:
        ids, tables = self.ids(), self.view.rows.tables
        columns = (
            {"id": ids} if by_id and ids is not None else {name: self.attribute(name, "") for name in shared}
        )
        columns[POSITION] = column_of(np.arange(len(self)), POSITION)
        return table_from_columns(tables[-1].name if tables else "the predictions", columns)
