"""How the cases of a test set depend on one another: by groups, in time, or as folds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.core.tuning import BLOCKS
from tolok.io.columns.factor_names import Kind

# Some measures of each case's error, by name: the values, and the cases that have one if not all do.
CaseErrors = Mapping[str, tuple[Array, Bools | None]]
MIX = "mix"  # the measure that moves with the truth alone, and matters only to metrics that are `on_mix`


class Factor(Struct, frozen=True, eq=False):
    """A column along which cases may depend on one another."""

    name: str
    kind: Kind
    is_declared: bool  # otherwise it is suspected for its name
    fewest: int = 2  # levels that a suspect needs
    may_be_feature: bool = False  # a year may be that in which a car was built
    found_by: Literal["errors", "mix", "doubt"] | None = None

    # A suspect stays the same factor once it is found to matter.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Factor) and self._identity() == other._identity()

    __ne__ = object.__ne__  # a struct's own does not follow __eq__

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[str, Kind, bool]:
        return self.name, self.kind, self.is_declared


class Partition(Struct, frozen=True, eq=False):
    """The cases, cut into units."""

    kind: Kind
    name: str
    unit: Ints  # whole numbers from 0
    sizes: Floats  # the cases in each unit

    @classmethod
    def of(cls, kind: Kind, name: str, level: Ints, cases: Floats | None) -> Partition:
        sizes = np.bincount(unit := renumbered(level), cases)
        return cls(kind, name, unit, sizes.astype(np.float64))

    @property
    def effective_size(self) -> float:
        return effective_size(self.sizes)

    def lies_within(self, other: Partition) -> bool:
        """Whether each of these units is inside one of the other's."""
        home = np.empty(len(self.sizes), other.unit.dtype)
        home[self.unit] = other.unit
        return np.array_equal(home[self.unit], other.unit)


class Design(Struct, frozen=True, eq=False, dict=True):
    """The factors in use, and each case's level in them.

    Where only tallies were kept, a cell of all the cases with the same levels stands in for a case.
    """

    levels: dict[Factor, Ints]  # whole numbers from 0, which rise with time
    cases: Floats | None = None  # in each cell

    def take(self, index: Ints) -> Design:
        levels = {factor: level[index] for factor, level in self.levels.items()}
        return Design(levels, None if self.cases is None else self.cases[index])

    def only(self, factors: Collection[Factor]) -> Design | None:
        levels = {factor: level for factor, level in self.levels.items() if factor in factors}
        return (
            None if not levels else self if len(levels) == len(self.levels) else replace(self, levels=levels)
        )

    def of(self, on_mix: bool) -> Design | None:
        """The design for a metric that depends on the mix of the truth, or for one that does not."""
        return self if on_mix else self._of_errors

    @cached_property
    def _of_errors(self) -> Design | None:
        return self.only([each for each in self.levels if each.found_by != "mix"])

    @cached_property
    def partitions(self) -> list[Partition]:
        """The units under each factor. Groups that lie within other groups add nothing to those."""
        found = [
            Partition.of(
                each.kind,
                each.name,
                stretches(level, self.cases, BLOCKS) if each.kind == "time" else level,
                self.cases,
            )
            for each, level in self.levels.items()
        ]
        for each in sorted(found, key=lambda own: -len(own.sizes)):
            groups = [other for other in found if other is not each and other.kind == "groups"]
            if each.kind == "groups" and any(map(each.lies_within, groups)):
                found.remove(each)
        return found

    @cached_property
    def cells(self) -> Partition | None:
        """The units within which all factors agree. Without groups, None stands for the cases themselves."""
        if all(each.kind != "groups" for each in self.partitions):
            return None
        return Partition.of("groups", "", crossed([each.unit for each in self.partitions]), self.cases)


def effective_size(sizes: Floats) -> float:
    """How many units of one size those of these sizes are worth."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def factors_within(slices: Iterable[Design]) -> set[Factor]:
    """The factors that slices keep. One with a single level in each is what they are cut by.

    Declared groups stay: a slice that is one group is one unit of evidence.
    """
    kept: set[Factor] = set()
    for design in slices:
        for factor, level in design.levels.items():
            if (factor.is_declared and factor.kind == "groups") or np.ptp(level):
                kept.add(factor)
        if len(kept) == len(design.levels):
            break
    return kept


def fold_slicings(factors: Iterable[Factor]) -> list[str]:
    """Folds are reported one by one."""
    return [f"{each.name}:each" for each in factors if each.kind == "folds"]


def renumbered(level: Ints) -> Ints:
    """The same order in whole numbers from 0, with none left out."""
    if level.max() > 8 * len(level):
        return np.unique(level, return_inverse=True)[1]
    is_used = np.bincount(level) > 0
    return level if is_used.all() else (np.cumsum(is_used) - 1)[level]


def crossed(levels: Sequence[Ints]) -> Ints:
    """A number for each combination of levels that occurs."""
    cells = levels[0]
    for level in levels[1:]:
        cells = renumbered(cells.astype(np.int64) * (int(level.max()) + 1) + level)
    return cells


def stretches(time: Ints, cases: Floats | None, count: int) -> Ints:
    """Cut time into at most so many stretches with like numbers of cases. Cases of one time stay together."""
    sizes = np.bincount(time, cases)
    middles = np.cumsum(sizes) - sizes / 2
    return (middles * count // sizes.sum()).astype(np.int64)[time]
