"""Stated probabilities beside what happened: the state of calibration error and the calibration curve."""

from __future__ import annotations

from typing import Any

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.parallel import in_parallel, spans
from tolok.core.states.outcomes import Outcomes, distinct, powers, sum_by, sum_by_slice, totalled

STEPS = 5  # outcomes per bin, so that resampling also sees how probabilities vary inside a bin
BLOCK = 1 << 15  # rows, whose temporaries stay in the processor's cache


class Calibration(Outcomes, frozen=True, kw_only=True):
    """Probabilities in narrow bands. Each outcome is a band, and whether the event happened."""

    bins: int
    band: Ints
    happened: Bools
    probability: Floats  # the weighted mean within the outcome

    def by_bin(self) -> tuple[Floats, Floats, Floats]:
        """Per bin of equal width: the weight, the events expected, and the events seen."""
        index = self.band // STEPS
        weight, expected, seen = (
            sum_by(index, self.weight * values, self.bins)
            for values in (1.0, self.probability, self.happened)
        )
        return weight, expected, seen


def calibration_of(
    happened: Bools,
    probability: Floats,
    bins: int,
    weight: Floats | None,
    unit: Ints | None,
    starts: Ints | None = None,
) -> Calibration:
    """A bin holds its upper edge; the first also holds 0."""
    size = 2 * bins * STEPS

    def keys_of(rows: slice) -> tuple[Ints, Floats]:
        stated = probability[rows].astype(np.float64, copy=False)
        band = (np.ceil(stated * (bins * STEPS) - 1e-9) - 1).clip(0, bins * STEPS - 1).astype(np.int64)
        return band * 2 + happened[rows], stated if weight is None else stated * weight[rows]

    def sums_of(rows: slice) -> list[Array]:
        keys, stated = keys_of(rows)
        return [
            np.bincount(keys, each, size)
            for each in (stated, *powers(None if weight is None else weight[rows]))
        ]

    fields: dict[str, Any]
    if unit is None:
        if starts is None:
            sums = np.add.reduce(in_parallel(sums_of, spans(len(probability), BLOCK)))
        else:
            keys, stated = keys_of(slice(None))
            sums = sum_by_slice(keys, size, starts, stated, *powers(weight))
        keys = np.flatnonzero(np.atleast_2d(sums[1]).any(axis=0))
        expected, *counted = (each[..., keys] for each in sums)
        fields = totalled(*counted)
    else:
        keys, stated = keys_of(slice(None))
        keys, outcome, fields = distinct(keys, size, weight, unit)
        expected = np.bincount(outcome, stated)
    mean = np.divide(expected, fields["weight"], out=np.zeros(expected.shape), where=fields["weight"] > 0)
    return Calibration(bins=bins, band=keys // 2, happened=keys % 2 == 1, probability=mean, **fields)
