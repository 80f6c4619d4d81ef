"""Count pairs of classes, and sum into bins."""

import cython
from cython.cimports.tolok.kernels.arrays import Codes, FloatRows, FloatRowsOut, Floats, Index, Ints, IntsOut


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
