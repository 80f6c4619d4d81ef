"""The auditor of a task whose cases are rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.review import Auditor, Content, Context, Performance
from tolok.io.inputs import Inputs, Source
from tolok.tasks.rows.cases import RowCases


class RowAuditor(Auditor, ABC):
    has_classes: ClassVar[bool] = False

    @abstractmethod
    def performance(self, cases: Any) -> Performance | None: ...

    @abstractmethod
    def answers(self, cases: Any, order: Ints | slice) -> tuple[Content, Content]:
        """The truth and the predictions of the rows in this order."""

    def class_names(self, labels: Sequence[Any]) -> list[str]:
        """Labels as the task spells them, so that 1, 1.0 and TRUE are one class in every file."""
        return list(map(str, labels))

    def decisions(self, score: Floats) -> Array | None:
        """The labels that these scores would give."""
        return None

    def context(self, cases: RowCases, source: Source, inputs: Inputs, is_training: bool) -> Context:
        from tolok.tasks.rows.audits.context import context_of

        return context_of(self, cases, source, inputs, is_training)

    def columns(self, cases: RowCases) -> dict[str, Any]:
        rows = cases.view.rows
        scores = [each.name for each in rows.scores]
        return {
            "truth_col": rows.truth.name,
            "pred_col": rows.pred and rows.pred.name,
            "score_col": scores or None,
        }

    def content(self, cases: RowCases) -> tuple[Content, Content]:
        """Rows with ids go in the order of those, so that shuffling the file changes nothing."""
        if (ids := cases.ids()) is None:
            return self.answers(cases, slice(None))
        from tolok.io.columns.keys import key_text

        names = key_text(ids)
        order = names.arg_sort()
        truth, predicted = self.answers(cases, order.to_numpy())
        return [[names.gather(order).str.join("\n").item()], *truth], predicted
