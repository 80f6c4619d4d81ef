"""Find the rows whose value is missing."""

import numpy as np

from tolok.common.arrays import Bools
from tolok.io.columns.cells import ALWAYS_MISSING, MISSING, distinct, holds_lists, plain_values, spelled
from tolok.io.columns.label_checks import marks_of_missing
from tolok.io.columns.numbers import kind_of
from tolok.io.readers.table import Column


def missing_rows(column: Column, sets: bool = False) -> Bools:
    """Where reading the column would meet a gap. Among `sets` of labels, empty text is the empty set."""
    values = plain_values(column)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return np.isnan(values) if values.ndim == 1 else np.asarray(np.isnan(values).all(axis=1))
    if not isinstance(values, np.ndarray) and (holds_lists(column) or values.dtype.is_numeric()):
        return (values.fill_nan(None) if values.dtype.is_float() else values).is_null().to_numpy()
    if holds_lists(column):
        return np.all([missing_rows(Column(column.name, own)) for own in values.T], axis=0)
    codes, cells = distinct(column, len(column))
    names = [spelled(cell) or "" for cell in cells]
    if sets:
        in_file = column.origin is not None and column.origin.is_file
        gaps = [
            name in ALWAYS_MISSING and bool(name or not (in_file or isinstance(cell, str)))
            for cell, name in zip(cells, names, strict=True)
        ]
    else:
        marks = MISSING if kind_of(column) == "fraction" else marks_of_missing(names)
        gaps = [name in marks for name in names]
    return np.array(gaps, bool)[codes]
