"""Turn rows into predicted numbers."""

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.floats import floats_as_given
from tolok.io.columns.roles import column_listing
from tolok.io.inputs import Inputs
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.regression.task import Regression
from tolok.tasks.regression.units import require_one_unit
from tolok.tasks.rows.reading import RowView, rows_of, weights_of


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
    task = Regression(name=name, settings=settings, notes=list(rows.notes), left_out=rows.left_out)
    return Predicted(task=task, view=RowView(rows), truth=truth, pred=pred, weight=weights_of(rows.weight))
