"""Count pairs of classes, and sum into bins."""

import cython
from cython.cimports.tolok.kernels.arrays import (
    Bytes,
    Codes,
    Float,
    FloatRowsOut,
    Floats,
    Index,
    Int32s,
    Ints,
    IntsOut,
    SpacedRows,
)


def count_pairs(truth: Codes, pred: Codes, classes: Index, cells: IntsOut) -> None:
    with cython.nogil:
        for row in range(truth.shape[0]):
            cells[truth[row] * classes + pred[row]] += 1


def weigh_pairs(truth: Codes, pred: Codes, weight: Floats, classes: Index, cells: FloatRowsOut) -> None:
    """Add each row to the cell of its two classes.

    A row of `cells` is a pair's count, its weight and its squared weight. It holds a power of two of copies
    of the matrix, which take turns, since adding to the same few cells over and over stalls the processor.
    """
    size: Index = classes * classes
    turns: Index = cells.shape[0] // size - 1
    with cython.nogil:
        for row in range(truth.shape[0]):
            cell: Index = (row & turns) * size + truth[row] * classes + pred[row]
            share: Float = weight[row]
            cells[cell, 0] += 1
            cells[cell, 1] += share
            cells[cell, 2] += share * share


def add_by(index: Ints, values: SpacedRows, at: Ints, sums: FloatRowsOut) -> None:
    """`np.bincount` on each row of `values`, at the positions `at`. An empty `at` means all."""
    with cython.nogil:
        for row in range(values.shape[0]):
            for entry in range(index.shape[0]):
                sums[row, index[entry]] += values[row, at[entry] if at.shape[0] else entry]


def add_powers(level: Int32s, values: Floats, counted: Bytes, sums: FloatRowsOut) -> None:
    """Add the powers 0 to 3 of each counted value to the row of its level. An empty `counted` means all."""
    with cython.nogil:
        for row in range(level.shape[0]):
            power: Float = counted[row] if counted.shape[0] else 1
            for exponent in range(4):
                sums[level[row], exponent] += power
                power *= values[row]
