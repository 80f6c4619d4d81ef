"""Cut a tally into slices, one for each category of a column."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.categories import (
    MOST_SLICES,
    Categories,
    categories,
    split_request,
)
from tolok.core.design import factors_within
from tolok.core.tally import Tally
from tolok.core.targets import contrasted
from tolok.io.columns.key_spelling import require_exact
from tolok.io.columns.numbers import kind_of
from tolok.io.readers.table import Column


class Slice(Struct, frozen=True, dict=True):
    by: str  # as it was asked for: age:18,65
    column: str
    value: str
    size: int
    make_tally: Callable[[], Tally]
    unit: str | None = None  # "bin" or a period, if it pools several values
    cut: str = "each"  # the request that puts other rows into the same slices
    rows: Ints | None = None  # absent if only tallies were kept

    @cached_property
    def tally(self) -> Tally:
        return self.make_tally()


def is_judged(settings: Settings, by: str) -> bool:
    """Whether a target must hold on each of these slices, or they are set against one another."""
    return any(entry.per == by for entry in settings.target_entries) or by in contrasted(settings)


def request_of(cases: Cases, by: str) -> tuple[str, str, Column]:
    """The name of the column to slice by, how to cut it if the request says, and its values."""
    name, cut = (by, "") if by in cases.attribute_names() else split_request(by)
    column = cases.attribute(name, "--by")
    if len(column) != len(cases):
        raise InputError(f"{column.label} has {len(column):,} values for {len(cases):,} {cases.task.units}.")
    if cut == "each" or (not cut and is_judged(cases.task.settings, by) and kind_of(column) == "whole"):
        require_exact(column)
    return name, cut, column


def slices_of(cases: Cases, by: str) -> tuple[list[Slice], str | None]:
    """The slices, and a note if Tolok chose how to cut."""
    name, members, note, coded = members_of(cases, by)
    cases = for_slices(cases, members.values())
    slices = [
        Slice(by, name, value, len(rows), partial(slice_of, cases, rows), coded.unit, coded.cut, rows)
        for value, rows in members.items()
    ]
    return slices, note


def for_slices(cases: Cases, members: Iterable[Ints]) -> Cases:
    """The cases with the design that these slices of them have."""
    if cases.design is None:
        return cases
    return replace(cases, design=cases.design.only(factors_within(map(cases.design.take, members))))


def slice_of(cases: Cases, rows: Ints) -> Tally:
    """The tally of some rows.

    Its groups are numbered afresh, so that sums by group cost only what the slice holds.
    """
    taken = cases.take(rows)
    if taken.group is not None:
        taken = replace(taken, group=np.unique(taken.group, return_inverse=True)[1])
    return Tally.of(taken)


def members_of(cases: Cases, by: str) -> tuple[str, dict[str, Ints], str | None, Categories]:
    """The column's name, the rows of each slice, a note if Tolok chose how to cut, and how it cut."""
    name, cut, column = request_of(cases, by)
    coded, note = categories(column, cut, judged=is_judged(cases.task.settings, by))
    if len(coded.names) > MOST_SLICES:
        raise InputError(
            f"{column.label} would make {len(coded.names):,} slices, and the limit is {MOST_SLICES:,}. "
            f"Cut it at edges, as in {name}:10,20, or if it names the unit of evidence, use --group-col."
        )
    members = zip(coded.names, partition(coded.codes, len(coded.names)), strict=True)
    return name, {value: rows for value, rows in members if len(rows)}, note, coded


def partition(codes: Ints, size: int) -> list[Ints]:
    """The rows of each code, in their own order."""
    order = np.argsort(codes.astype(np.uint16) if size < 1 << 16 else codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=size))[:-1])
