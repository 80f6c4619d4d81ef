"""Long columns of floats without a copy, for code that widens them a block at a time."""

import numpy as np

from tolok.common.arrays import Floats
from tolok.io.columns.cells import plain_values
from tolok.io.columns.numbers import require_finite, to_floats
from tolok.io.readers.table import Column


def floats_as_given(column: Column, check: bool = True) -> Floats:
    """As `to_floats`, but float32 stays float32, and strided stays strided."""
    values = plain_values(column)
    if not isinstance(values, np.ndarray) or values.dtype not in (np.float32, np.float64):
        return to_floats(column, check)
    if check:
        require_finite(column)
    return values
