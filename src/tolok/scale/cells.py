"""Cases pooled by their levels in some factors, so that a design can be settled after the rows are gone."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.design import CaseErrors, Design, Factor, crossed
from tolok.core.factors import Levels
from tolok.stats.dependence import PowerSums, pooled, power_sums

MOST_SCREENED = 1 << 16  # levels of one column


class Cells(Struct, frozen=True):
    """A cell is the cases with the same level in every factor."""

    levels: dict[Factor, Levels]  # of each cell
    cases: Floats
    errors: PowerSums

    def __len__(self) -> int:
        return len(self.cases)

    @classmethod
    def of(cls, levels: Mapping[Factor, Levels], errors: CaseErrors) -> tuple[Cells, Ints]:
        """The cells of some cases, and the cell of each."""
        cell, own = _cells_of(levels)
        return cls(own, np.bincount(cell).astype(np.float64), power_sums(errors, cell)), cell

    @property
    def design(self) -> Design:
        return Design({factor: each.level for factor, each in self.levels.items()}, self.cases)

    def keys(self, factor: Factor) -> Array:
        return self.levels[factor].keys[self.levels[factor].level]

    def largest(self) -> Cells:
        """The cells of one factor, without the smallest if there are too many. Those say least."""
        if len(self) <= MOST_SCREENED:
            return self
        kept = np.sort(np.argsort(-self.cases, kind="stable")[:MOST_SCREENED])
        levels = {
            factor: each._replace(level=np.arange(len(kept), dtype=np.int32), keys=self.keys(factor)[kept])
            for factor, each in self.levels.items()
        }
        return replace(
            self,
            levels=levels,
            cases=self.cases[kept],
            errors={name: each[kept] for name, each in self.errors.items()},
        )


def joined(parts: Sequence[Cells], exponents: Mapping[Factor, int]) -> tuple[Cells, list[Ints]]:
    """The cells of all the parts by these factors, and for each part the cells that its own have become.

    Times are cut at least as coarsely as the exponent of their factor says.
    """
    levels = {
        factor: Levels.of(np.concatenate([each.keys(factor) for each in parts]), exponent)
        for factor, exponent in exponents.items()
    }
    cell, own = _cells_of(levels)
    kinds = [name for name in parts[0].errors if all(name in each.errors for each in parts)]
    errors = pooled({name: np.vstack([each.errors[name] for each in parts]) for name in kinds}, cell)
    cases = np.bincount(cell, np.concatenate([each.cases for each in parts]))
    return Cells(own, cases, errors), np.split(
        cell.astype(np.int64), np.cumsum([len(each) for each in parts[:-1]], dtype=int)
    )


def shared(*parts: Cells, among: Collection[Factor] | None = None) -> dict[Factor, int]:
    """The factors that all the parts have, each with the coarsest of their exponents."""
    return {
        factor: max(each.levels[factor].exponent for each in parts)
        for factor in parts[0].levels
        if all(factor in each.levels for each in parts) and (among is None or factor in among)
    }


def _cells_of(levels: Mapping[Factor, Levels]) -> tuple[Ints, dict[Factor, Levels]]:
    cell = crossed([each.level for each in levels.values()])
    rows = np.empty(int(cell.max()) + 1, np.int64)
    rows[cell] = np.arange(len(cell))
    return cell, {factor: each._replace(level=each.level[rows]) for factor, each in levels.items()}
