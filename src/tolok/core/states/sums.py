"""Running sums of a few terms per row: the state of means, and of anything that is a function of means."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.parallel import in_parallel, spans
from tolok.kernels.moments import add_products, add_terms

BLOCK = 1 << 14  # a block's terms stay in the processor's cache
NO_WEIGHT = np.empty(0)

Terms = Callable[[slice], Floats]


@dataclass(frozen=True, kw_only=True)
class Sums:
    """Term 0 is the constant 1, so its total is the weight. Its size does not grow with the rows."""

    names: tuple[str, ...]
    totals: Floats  # terms on the last axis
    peaks: Floats  # the largest value of each term in any row
    products: Floats | None = None  # the sum over rows of (weight * terms) times itself, for intervals
    by_group: Floats | None = None  # or, for grouped rows, each group's totals

    @property
    def weight(self) -> Any:
        return self.totals[..., 0]

    def total(self, name: str) -> Any:
        return self.totals[..., 1 + self.names.index(name)]

    def mean(self, name: str) -> Any:
        return self.total(name) / self.weight

    def peak(self, name: str) -> float:
        return float(self.peaks[1 + self.names.index(name)])

    def with_totals(self, totals: Floats) -> Sums:
        return replace(self, totals=totals)

    def units(self) -> Floats:
        """Each group's totals or, without groups, a few stand-in rows that vary just as real ones do."""
        if self.by_group is not None:
            return self.by_group
        assert self.products is not None
        scale = np.sqrt(self.products.diagonal())
        usable = (scale > 0) & np.isfinite(scale)
        scale = np.where(usable, scale, 1.0)
        correlations = np.where(np.outer(usable, usable), self.products, 0.0) / np.outer(scale, scale)
        variances, directions = np.linalg.eigh(correlations)
        return np.sqrt(variances.clip(0))[:, None] * directions.T * scale


def sums_of(
    names: Sequence[str], terms: Terms, rows: int, weight: Floats | None, group: Ints | None, spread: bool
) -> Sums:
    """`terms` gives a names-by-rows array for a run of rows. `spread` also gathers what intervals need."""
    width = len(names) + 1
    with_products = spread and group is None

    def sum_span(span: slice) -> tuple[Floats, Floats, Floats]:
        totals, peaks, products = np.zeros(width), np.full(width, -np.inf), np.zeros((width, width))
        for start in range(span.start, span.stop, BLOCK):
            block = slice(start, min(start + BLOCK, span.stop))
            values, weights = terms(block), NO_WEIGHT if weight is None else weight[block]
            add_terms(values, weights, totals, peaks)
            if with_products:
                add_products(values, weights, products)
        return totals, peaks, products

    totals, peaks, products = zip(*in_parallel(sum_span, spans(rows)), strict=True)
    return Sums(
        names=tuple(names),
        totals=np.add.reduce(totals),
        peaks=np.maximum.reduce(peaks),
        products=np.add.reduce(products) if with_products else None,
        by_group=_by_group(terms, width, weight, group) if spread and group is not None else None,
    )


def _by_group(terms: Terms, width: int, weight: Floats | None, group: Ints) -> Floats:
    sums = np.zeros((width, int(group.max()) + 1))
    for rows in spans(len(group)):
        weights = np.ones(rows.stop - rows.start) if weight is None else weight[rows]
        for total, values in zip(sums, (1.0, *terms(rows)), strict=True):
            np.add.at(total, group[rows], weights * values)
    return sums.T
