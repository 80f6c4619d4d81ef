"""The base of most states: outcomes, each with how many rows had it and what they weigh."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.elementwise import PerSlice
from tolok.kernels.counts import add_by

AMOUNTS = ("count", "weight", "square")
EVERY = np.empty(0, np.int64)  # in place of positions
_ONE = np.ones(1)
_ONE.flags.writeable = False


class Ratio(NamedTuple):
    """A metric that is one total over another. Unlike a bare quotient, it has a closed-form interval."""

    part: Any
    whole: Any


class Outcomes(Struct, frozen=True, kw_only=True, dict=True):
    """What happened to the cases, with the count and the weight of each outcome.

    Resamples and slices are leading axes of the weights, so metrics keep outcomes on the last one.
    """

    count: Floats
    weight: Floats
    square: Floats  # the sum of squared weights, which gives the effective sample size
    unit: Ints | None = None  # outcomes of one unit are drawn together; None if each row is its own
    itemised: bool = False

    def __len__(self) -> int:
        return self.count.shape[-1]

    @property
    def effort(self) -> int:
        """About how many steps one resample takes."""
        return len(self)

    @property
    def is_unweighted(self) -> bool:
        return self.weight is self.count or np.array_equal(self.weight, self.count)

    @property
    def is_resampled(self) -> bool:
        return self.weight.ndim > self.count.ndim

    @property
    def unit_weight(self) -> PerSlice:
        """What one independent unit weighs: 1 for plain rows. The total over this is the effective size."""
        squares = self.square if self.unit is None else np.bincount(self.unit, self.weight) ** 2
        return self.summed(squares) / self.summed(self.weight)

    def summed(self, values: Floats) -> PerSlice:
        """The plain sum of one value per outcome or unit."""
        return values.sum(axis=-1)

    def under(self, weight: Floats) -> Self:
        return replace(self, weight=weight)

    def bracket(self) -> tuple[Self, Self] | None:
        """If scores were rounded to save memory: two states whose metrics enclose the exact ones."""
        return None

    def itemise(self) -> Self:
        """A view whose totals are left unsummed, which shows what each outcome adds to a `Ratio`."""
        return replace(self, itemised=True)

    def total(self, values: Array | None = None) -> Any:
        """The weighted sum of one value per outcome, or of the weights alone."""
        if self.itemised:
            return self.weight if values is None else self.weight * values
        if values is None:
            return self.weight.sum(axis=-1)
        # Not a dot product: BLAS adds in an order that depends on the number of cores.
        return (self.weight * values).sum(axis=-1)


def ones(length: int) -> Floats:
    """Ones that take no memory."""
    return np.ndarray((length,), np.float64, _ONE, strides=(0,))


def is_one_each(values: Floats) -> bool:
    """Whether these came from `ones`."""
    return values.base is _ONE


def one_each(length: int, weight: Floats | None = None, unit: Ints | None = None) -> dict[str, Any]:
    """The fields of `Outcomes` where every row is an outcome of its own."""
    count = ones(length)
    if weight is None:
        return {"count": count, "weight": count, "square": count, "unit": unit}
    return {"count": count, "weight": weight, "square": weight * weight, "unit": unit}


def distinct(
    keys: Ints, size: int, weight: Floats | None, unit: Ints | None
) -> tuple[Ints, Ints, dict[str, Any]]:
    """Pool rows by a key below `size`, within units: the outcomes' keys, the rows' outcomes, the fields."""
    keys = keys.astype(np.int64, copy=False)
    if unit is not None:
        keys = unit.astype(np.int64) * size + keys
    if len(keys) and keys.max() < 4 * len(keys):
        present = np.bincount(keys) > 0
        found, outcome = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
    else:
        found, outcome = np.unique(keys, return_inverse=True)
    count = np.bincount(outcome).astype(np.float64)
    fields = {
        "count": count,
        "weight": count if weight is None else np.bincount(outcome, weight),
        "square": count if weight is None else np.bincount(outcome, weight * weight),
        "unit": None if unit is None else found // size,
    }
    return found % size, outcome, fields


def sum_by(index: Ints, values: Floats, size: int, at: Ints = EVERY) -> Floats:
    """Sum the last axis of `values`, or its entries `at` these positions, into `size` bins."""
    if values.ndim == 1:
        return np.bincount(index, values if at is EVERY else values[at], size).astype(np.float64, copy=False)
    lines = values.reshape(math.prod(values.shape[:-1]), values.shape[-1])
    sums = np.zeros((len(lines), size))
    add_by(np.ascontiguousarray(index, np.int64), lines, np.ascontiguousarray(at, np.int64), sums)
    return sums.reshape(*values.shape[:-1], size)


def amounts_of(states: Sequence[Outcomes]) -> tuple[str, ...]:
    """The fields to add up for `totalled` when these states merge."""
    return ("count",) if all(state.weight is state.count for state in states) else AMOUNTS


def powers(weight: Floats | None) -> list[Floats | None]:
    """What to add up for `totalled`. None counts the rows."""
    return [None] if weight is None else [None, weight, weight * weight]


def totalled(count: Floats, *weighed: Floats) -> dict[str, Any]:
    """The fields of `Outcomes`, from the sums of `powers`."""
    return dict(zip(AMOUNTS, (count, *(weighed or [count, count])), strict=True))


def sum_by_slice(keys: Ints, size: int, starts: Ints, *values: Floats | None) -> list[Floats]:
    """For each of `values`, a line per slice with its sums by a key below `size`. None counts the rows."""
    keys = keys + np.repeat(np.arange(len(starts)) * size, np.diff(starts, append=len(keys)))
    return [np.bincount(keys, each, len(starts) * size).reshape(-1, size).astype(float) for each in values]
