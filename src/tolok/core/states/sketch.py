"""A distribution in a few thousand values, which comes out the same however its rows were cut."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Floats
from tolok.core.states.values import Values

MOST_VALUES = 4096


class Sketch(Struct, frozen=True):
    """Values rounded toward 0, to multiples of the smallest power of two that leaves few of them.

    Each keeps the mean of the values that it stands for.
    """

    cell: Floats  # rising
    weight: Floats
    total: Floats  # of the weighted values in each cell
    step: float  # 0 while nothing is rounded

    @classmethod
    def of(cls, values: Values) -> Sketch:
        """Sketch sorted values."""
        return _pooled(values.value, values.weight, values.value * values.weight, 0.0)

    @property
    def value(self) -> Floats:
        return np.divide(self.total, self.weight, out=self.cell.copy(), where=self.weight > 0)

    def merged(self, other: Sketch) -> Sketch:
        cell = np.append(self.cell, other.cell)
        order = np.argsort(cell, kind="stable")
        weight, total = np.append(self.weight, other.weight), np.append(self.total, other.total)
        return _pooled(cell[order], weight[order], total[order], max(self.step, other.step))


def _pooled(value: Floats, weight: Floats, total: Floats, step: float) -> Sketch:
    # A sample can only have fewer cells, so it finds a step to start from at little cost.
    for values in (value[:: len(value) // (4 * MOST_VALUES) + 1], value):
        while len(starts := _starts(cell := _rounded(values, step))) > MOST_VALUES:
            step = 2 * step or 2.0 ** np.floor(np.log2(np.median(np.diff(cell[starts])) / 4))
    return Sketch(cell[starts], np.add.reduceat(weight, starts), np.add.reduceat(total, starts), float(step))


def _rounded(values: Floats, step: float) -> Floats:
    return np.trunc(values / step) * step if step else values


def _starts(rising: Floats) -> np.ndarray:
    return np.flatnonzero(np.append(True, rising[1:] != rising[:-1]))
