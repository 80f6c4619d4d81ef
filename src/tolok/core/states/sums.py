"""Running sums of a few terms per row: the state of means, and of anything that is a function of means."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.elementwise import PerSlice
from tolok.common.parallel import in_parallel, spans
from tolok.kernels.moments import add_products, add_terms

BLOCK = 1 << 14  # a block's terms stay in the processor's cache
NO_WEIGHT = np.empty(0)

Terms = Callable[[slice], Floats]


class Sums(Struct, frozen=True, kw_only=True, dict=True):
    """Term 0 is the constant 1, so its total is the weight. Its size does not grow with the rows."""

    names: tuple[str, ...]
    totals: Floats  # terms on the last axis; the axes before it are slices or resamples
    peaks: Floats  # the largest value of each term in any row
    products: Floats | None = None  # the sum over rows of (weight * terms) times itself, for intervals
    by_unit: Floats | None = None  # or, for grouped or paired rows, each unit's totals
    cubes: Floats | None = None  # beside `products`: the sum of each term cubed, times the squared weight

    @property
    def weight(self) -> Any:
        return self.totals[..., 0]

    def total(self, name: str) -> Any:
        return self.totals[..., 1 + self.names.index(name)]

    def mean(self, name: str) -> Any:
        return self.total(name) / self.weight

    def peak(self, name: str) -> PerSlice:
        return self.peaks.T[1 + self.names.index(name)]

    def with_totals(self, totals: Floats) -> Sums:
        return replace(self, totals=totals)

    def units(self) -> Floats:
        """Each group's totals or, without groups, a few stand-in rows that vary just as real ones do."""
        if self.by_unit is not None:
            return self.by_unit
        assert self.products is not None
        scale = np.sqrt(self.products.diagonal(axis1=-2, axis2=-1))[..., None, :]
        usable = (scale > 0) & np.isfinite(scale)
        is_zero = (scale == 0) & (self.totals[..., None, :] == 0)
        scale = np.where(usable, scale, 1.0)
        products = np.where(usable & usable.swapaxes(-1, -2), self.products, 0.0)
        variances, directions = np.linalg.eigh(products / (scale * scale.swapaxes(-1, -2)))
        scale[is_zero] = 0  # a term that is 0 in every row must not take up the others' rounding
        return (np.sqrt(variances.clip(0))[..., None] * directions.swapaxes(-1, -2) * scale).swapaxes(0, -2)


def sums_of(
    names: Sequence[str],
    terms: Terms,
    rows: int,
    weight: Floats | None,
    unit: Ints | None,
    spread: bool,
    skew: bool = False,
) -> Sums:
    """Add up each term over the rows.

    `terms` gives a names-by-rows array for a run of rows. `spread` also gathers what intervals need, and
    `skew` what those of bounded means need besides.
    """
    width = len(names) + 1
    with_products = spread and unit is None

    def sum_span(span: slice) -> tuple[Floats, ...]:
        totals, peaks, products = np.zeros(width), np.full(width, -np.inf), np.zeros((width, width))
        cubes = np.zeros(width)
        for start in range(span.start, span.stop, BLOCK):
            block = slice(start, min(start + BLOCK, span.stop))
            values = np.ascontiguousarray(terms(block))
            weights = NO_WEIGHT if weight is None else weight[block]
            add_terms(values, weights, totals, peaks)
            if with_products:
                add_products(values, weights, products)
            if with_products and skew:
                cubes[1:] += _cubed(values, None if weight is None else weights).sum(axis=1)
        return totals, peaks, products, cubes

    totals, peaks, products, cubes = zip(*in_parallel(sum_span, spans(rows)), strict=True)
    return Sums(
        names=tuple(names),
        totals=np.add.reduce(totals),
        peaks=np.maximum.reduce(peaks),
        products=np.add.reduce(products) if with_products else None,
        by_unit=_by_unit(terms, width, weight, unit) if spread and unit is not None else None,
        cubes=np.add.reduce(cubes) if with_products and skew else None,
    )


def sums_by_slice(
    names: Sequence[str], values: Floats, weight: Floats | None, starts: Ints, skew: bool = False
) -> Sums:
    """Add up each term within each slice. `values` has a line per name, and a column per row."""
    terms = np.vstack([np.ones(values.shape[1]), values])
    weighted = terms if weight is None else terms * weight
    products = np.empty((len(starts), len(terms), len(terms)))
    for at, term in enumerate(weighted):
        products[:, at, at:] = products[:, at:, at] = np.add.reduceat(term * weighted[at:], starts, 1).T
    totals, peaks = np.add.reduceat(weighted, starts, 1).T, np.maximum.reduceat(terms, starts, 1).T
    cubes = np.add.reduceat(_cubed(terms, weight), starts, 1).T if skew else None
    return Sums(names=tuple(names), totals=totals, peaks=peaks, products=products, cubes=cubes)


def _cubed(values: Floats, weight: Floats | None) -> Floats:
    weighted = values if weight is None else values * weight
    return weighted * weighted * values


def _by_unit(terms: Terms, width: int, weight: Floats | None, unit: Ints) -> Floats:
    sums = np.zeros((width, int(unit.max()) + 1))
    for rows in spans(len(unit)):
        weights = np.ones(rows.stop - rows.start) if weight is None else weight[rows]
        for total, values in zip(sums, (1.0, *terms(rows)), strict=True):
            np.add.at(total, unit[rows], weights * values)
    return sums.T
