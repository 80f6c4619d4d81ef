"""Read predicted numbers, and say what can be asked of them."""

from __future__ import annotations

from dataclasses import dataclass

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.common.wording import number
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.core.task import Columns, TableMaker
from tolok.io.columns.floats import floats_as_given
from tolok.io.columns.roles import column_listing
from tolok.io.inputs import Inputs
from tolok.tasks.regression import tables
from tolok.tasks.regression.auditor import RegressionAuditor
from tolok.tasks.regression.cases import Predicted, errors
from tolok.tasks.regression.units import require_one_unit
from tolok.tasks.rows.cases import RowTask
from tolok.tasks.rows.reading import RowView, rows_of, weights_of


@dataclass(kw_only=True, eq=False)
class Regression(RowTask):
    def default_metrics(self) -> list[str]:
        return ["mae", "mse", "rmse", "r2", "bias", "max_error"]

    def tables(self) -> dict[str, TableMaker]:
        return tables.available()

    def auditor(self) -> RegressionAuditor:
        return RegressionAuditor(self)

    def story(self, tally: Tally) -> list[str]:
        sums = tally.state(errors)
        typical, worst = number(float(sums.mean("absolute")), 3), number(sums.peak("absolute"), 3)
        return [f"Predictions are off by {typical} on average, and by {worst} at worst."]

    def changed_cases(self, first: Tally, other: Tally, measure: BoundMetric) -> Columns:
        return tables.changed_cases(first, other)


def read(inputs: Inputs, settings: Settings, name: str) -> Predicted:
    rows = rows_of(inputs, settings)
    if rows.pred is None:
        columns = f" The columns are {column_listing(rows.tables[-1].names)}." if rows.tables else ""
        raise InputError(
            f"The numbers in {rows.truth.label} make this regression, which needs a predicted value. "
            f"Name it with --pred-col, or set --task.{columns}"
        )
    truth, pred = floats_as_given(rows.truth), floats_as_given(rows.pred)
    if truth.ndim != 1 or pred.ndim != 1:
        raise InputError("Regression takes one number per row. Evaluate each output by itself.")
    require_one_unit((rows.truth, rows.pred), (truth, pred))
    notes = [*rows.notes, *([] if inputs.partial else rows.left_out.notes(settings))]
    task = Regression(name=name, settings=settings, notes=notes, left_out=rows.left_out)
    return Predicted(task=task, view=RowView(rows), truth=truth, pred=pred, weight=weights_of(rows.weight))
