"""Rows of labels as a matrix of booleans: a NumPy array, or a SciPy CSR array where few cells are set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Bools, Ints

Indicators = Any  # either kind; SciPy's is imported only once one is made
MOST_DENSE = 1 << 22  # cells
SPARSE_SHARE = 1 / 16  # of the cells that are set


def is_sparse(matrix: Indicators) -> bool:
    return not isinstance(matrix, np.ndarray)


def is_mostly_empty(shape: tuple[int, int], cells: int) -> bool:
    """Whether a matrix with so many cells set is better kept sparse."""
    return shape[0] * shape[1] > max(MOST_DENSE, cells / SPARSE_SHARE)


def indicators(rows: Ints, labels: Ints, shape: tuple[int, int], sparse: bool) -> Indicators:
    if sparse:
        from scipy.sparse import csr_array

        return csr_array((np.ones(len(rows), bool), (rows, labels)), shape)
    matrix = np.zeros(shape, bool)
    matrix[rows, labels] = True
    return matrix


def dense(matrix: Indicators) -> Bools:
    return matrix.toarray() if is_sparse(matrix) else matrix


def set_cells(matrix: Indicators) -> tuple[Ints, Ints]:
    """The row and the label of each cell that is set, row by row."""
    if is_sparse(matrix):
        rows, labels = matrix.nonzero()
        return rows.astype(np.int64), labels.astype(np.int64)
    return np.divmod(np.flatnonzero(matrix), matrix.shape[1])


def label_column(matrix: Indicators, label: int) -> Bools:
    return matrix[:, [label]].toarray()[:, 0] if is_sparse(matrix) else matrix[:, label]


def row_sizes(matrix: Indicators) -> Ints:
    return matrix.sum(axis=1) if is_sparse(matrix) else np.einsum("ij->i", matrix, dtype=np.int32)


def relabelled(matrix: Indicators, labels: Ints, width: int) -> Indicators:
    """Move column `j` to column `labels[j]` of a matrix of this width."""
    rows, old = set_cells(matrix)
    shape = matrix.shape[0], width
    return indicators(rows, labels[old], shape, is_sparse(matrix) or is_mostly_empty(shape, len(rows)))


def alike(matrices: Sequence[Indicators]) -> list[Indicators]:
    """All dense, or else all sparse."""
    if not any(map(is_sparse, matrices)):
        return list(matrices)
    return [each if is_sparse(each) else indicators(*set_cells(each), each.shape, True) for each in matrices]
