"""The further columns that a team's function is given, such as the amount of a loan."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import RowsNotKept
from tolok.core.metric import BoundMetric
from tolok.io.columns.cells import require_flat
from tolok.io.columns.keys import key_text
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.table import Column
from tolok.tasks.own.arguments import stands_in
from tolok.tasks.own.definition import DEFINITIONS, Definition


def further_columns(cases: Any, own: Definition) -> dict[str, Array]:
    """The values of each column for these cases. A column is read whole, so that all slices read it alike."""
    if not own.columns:
        return {}
    if stands_in(cases):
        raise RowsNotKept(f"{own.name} needs the rows, for their columns.")
    rows, index = cases.view.rows, cases.view.index
    found = {name: _values(rows.further(name, f"for {own.name}")) for name in own.columns}
    return found if index is None else {name: values[index] for name, values in found.items()}


def unchecked_without_rows(measures: Iterable[BoundMetric]) -> list[str]:
    """What the audits cannot do for these metrics once the rows are dropped."""
    return [
        f"what an answer that needs no model scores on {each} (its columns were not kept)"
        for each in measures
        if (own := DEFINITIONS.get((each.task.name, each.metric.name))) and own.columns
    ]


def _values(column: Column) -> Array:
    """Numbers if most cells are, so that a stray word among amounts is an error. Otherwise text."""
    if "own values" not in column.cache:
        require_flat(column)
        is_text = kind_of(column) == "text"
        values = key_text(column).to_numpy() if is_text else np.array(to_floats(column), np.float64)
        column.cache["own values"] = values
    return column.cache["own values"]
