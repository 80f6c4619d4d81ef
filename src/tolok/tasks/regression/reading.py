"""Turn rows into predicted numbers."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.floats import floats_as_given
from tolok.io.columns.roles import column_listing
from tolok.io.inputs import Inputs
from tolok.tasks.regression.cases import Predicted
from tolok.tasks.regression.task import Regression
from tolok.tasks.regression.units import require_one_unit
from tolok.tasks.rows.columns import Rows, RowView, weights_of
from tolok.tasks.rows.reading import rows_of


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
    bounds = _bounds(rows, settings, inputs)
    task = Regression(
        name=name,
        settings=settings,
        notes=list(rows.notes),
        left_out=rows.left_out,
        has_bounds=bounds is not None,
    )
    return Predicted(
        task=task, view=RowView(rows), truth=truth, pred=pred, bounds=bounds, weight=weights_of(rows.weight)
    )


def with_past(cases: Predicted, inputs: Inputs) -> Predicted:
    """The cases with what MASE needs from the training data, if it is asked for."""
    if not (seasons := getattr(cases.task, "seasons", ())):
        return cases
    from tolok.tasks.regression.scales import with_scales

    return with_scales(cases, inputs, seasons)


def _bounds(rows: Rows, settings: Settings, inputs: Inputs) -> Floats | None:
    names = {"--lower-col": settings.lower_col, "--upper-col": settings.upper_col}
    if not any(names.values()):
        return None
    if not all(names.values()):
        raise InputError("A prediction interval has two ends. Give both --lower-col and --upper-col.")
    # A truth's table may be another model's, so the predictions' own goes first, and a rival has no other.
    tables = rows.tables[::-1]
    if inputs.is_rival:
        tables = tables[:1] if inputs.pred is not None and inputs.pred.is_tabular else ()
        if not (tables and all(tables[0].find(str(name)) for name in names.values())):
            return None
    columns = [replace(rows, tables=tables).other(str(name), option) for option, name in names.items()]
    lower, upper = map(floats_as_given, columns)
    if (crossed := lower > upper).any():
        row = int(crossed.argmax())
        raise InputError(
            f"{columns[0].where(row)}: the low end, {lower[row]:g}, is above the high end, {upper[row]:g}. "
            "If quantiles cross, sort them; if the columns are swapped, swap --lower-col and --upper-col."
        )
    return np.column_stack([lower, upper])
