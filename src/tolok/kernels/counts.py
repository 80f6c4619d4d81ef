"""Count pairs of classes, and sum into bins."""

import cython
from cython.cimports.tolok.kernels.arrays import (
    Bytes,
    Codes,
    Float,
    FloatRows,
    FloatRowsOut,
    Floats,
    Index,
    Int32s,
    Ints,
    IntsOut,
)


def count_pairs(truth: Codes, pred: Codes, classes: Index, cells: IntsOut) -> None:
    with cython.nogil:
        for row in range(truth.shape[0]):
            cells[truth[row] * classes + pred[row]] += 1


def weigh_pairs(truth: Codes, pred: Codes, weight: Floats, classes: Index, cells: FloatRowsOut) -> None:
    """Add each row to the cell of its two classes.

    A row of `cells` is a pair's count, its weight and its squared weight.
    """
    with cython.nogil:
        for row in range(truth.shape[0]):
            cell: Index = truth[row] * classes + pred[row]
            cells[cell, 0] += 1
            cells[cell, 1] += weight[row]
            cells[cell, 2] += weight[row] * weight[row]


def add_by(index: Ints, values: FloatRows, sums: FloatRowsOut) -> None:
    """`np.bincount` on each row of `values`."""
    with cython.nogil:
        for row in range(values.shape[0]):
            for at in range(index.shape[0]):
                sums[row, index[at]] += values[row, at]


def add_powers(level: Int32s, values: Floats, counted: Bytes, sums: FloatRowsOut) -> None:
    """Add the powers 0 to 3 of each counted value to the row of its level. An empty `counted` means all."""
    with cython.nogil:
        for row in range(level.shape[0]):
            power: Float = counted[row] if counted.shape[0] else 1
            for exponent in range(4):
                sums[level[row], exponent] += power
                power *= values[row]
