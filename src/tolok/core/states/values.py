"""One value per outcome: the state of medians, and of means over users."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.core.states.outcomes import Outcomes, Ratio, distinct, one_each, totalled


class Values(Outcomes, frozen=True, kw_only=True):
    value: Floats

    def mean(self) -> Ratio:
        return Ratio(self.total(self.value), self.total())

    def mean_of_known(self) -> Ratio:
        """The mean of the values that are not NaN."""
        return Ratio(self.total(np.nan_to_num(self.value)), self.total(~np.isnan(self.value)))

    @cached_property
    def _reached(self) -> Floats:
        return np.cumsum(self.weight, axis=-1)

    def quantile(self, share: float) -> Any:
        """A quantile of sorted values. Where the share falls exactly between two, it is their mean."""
        wanted = share * self._reached[..., -1:]
        slack = 1e-12 * self._reached[..., -1:]
        below, upto = (
            (self._reached < wanted - slack).sum(axis=-1),
            (self._reached <= wanted + slack).sum(axis=-1),
        )
        last = len(self) - 1
        middle = (self.value[np.minimum(below, last)] + self.value[np.minimum(upto, last)]) / 2
        return np.where(self._reached[..., -1] > 0, middle, np.nan)


def values_of(value: Floats, weight: Floats | None, unit: Ints | None) -> Values:
    return Values(value=value, **one_each(len(value), weight, unit))


def sorted_values_of(value: Floats, weight: Floats | None, unit: Ints | None) -> Values:
    if weight is None and unit is None:
        return values_of(np.sort(value), None, None)
    order = np.argsort(value)
    weight, unit = (None if column is None else column[order] for column in (weight, unit))
    return values_of(value[order], weight, unit)


def hits_of(is_hit: Bools, weight: Floats | None, unit: Ints | None) -> Values:
    """Hits as 1 and misses as 0, each pooled with its like."""
    if weight is None and unit is None:
        counts = np.array([len(is_hit) - (hits := np.count_nonzero(is_hit)), hits], np.float64)
        return Values(value=np.flatnonzero(counts).astype(np.float64), **totalled(counts[counts > 0]))
    keys, _, fields = distinct(is_hit, 2, weight, unit)
    return Values(value=keys.astype(np.float64), **fields)
