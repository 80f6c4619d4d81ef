"""Read the columns along which cases may depend: those that were declared, and those with telling names."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.core.cases import Cases
from tolok.core.categories import MISSING, PERIODS, categories, split_request
from tolok.core.design import Factor
from tolok.core.tuning import TICKS
from tolok.io.columns import date_parts
from tolok.io.columns.cells import distinct_in_array, first_row, holds_lists, missing_error, text_of
from tolok.io.columns.factor_names import FEW_KINDS, MOST_SUSPECTS, Kind, Suspect, suspect_named
from tolok.io.columns.key_spelling import require_exact
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, folded

MOST_FOLDS = 100  # more values make a column named `fold` something else, such as a fold change
FINEST = -40  # times are cut to multiples of a power of two, and this is the lowest
GLANCE = 8192
LAST_YEAR = 9999
YEAR_AND_PERIOD = (190001, 210053)  # as 202401 is written


class Levels(NamedTuple):
    """The values of a factor."""

    level: Ints  # of each case, among the keys
    keys: Array  # rising: the hashes of names, or times
    exponent: int = FINEST  # of the power of two that the times were cut to

    @classmethod
    def of(cls, keys: Array, exponent: int = FINEST) -> Levels:
        """Number keys. Floats are times, and are cut until few enough are left."""
        if keys.dtype.kind == "f":
            # A sample cuts them nearly far enough, which leaves few to sort.
            exponent = _coarse_enough(keys[:: len(keys) // GLANCE + 1], exponent)
            keys = _floored(keys, exponent)
        codes, firsts = distinct_in_array(keys, len(keys))
        keys = keys[firsts]
        if keys.dtype.kind == "f":
            keys = _floored(keys, exponent := _coarse_enough(keys, exponent))
        keys, ranks = np.unique(keys, return_inverse=True)
        return cls(ranks.astype(np.int32)[codes], keys, exponent)


def group_columns(cases: Cases, inputs: Inputs) -> Iterator[Column]:
    """What names each case's group, for each kind of group that was declared."""
    if "group" in inputs.arrays:
        yield _checked(cases, cases.per_case(column_of(inputs.arrays["group"], "group"), "group"))
    for asked in cases.task.settings.group_col:
        name, period = split_request(asked)
        if period not in PERIODS or asked in cases.attribute_names():
            yield _checked(cases, cases.attribute(asked, "--group-col"))
            continue
        dates = _checked(cases, cases.attribute(name, "--group-col"))
        coded, _ = categories(dates, period)
        names = np.array([None if each == MISSING else each for each in coded.names], object)
        yield Column(asked, names[coded.codes], dates.origin)


def read_factors(cases: Cases, inputs: Inputs) -> tuple[dict[Factor, Levels], list[str]]:
    """The factors, and what could not be checked. There are none if one declared kind of group is all."""
    settings = cases.task.settings
    if not settings.intervals:
        return {}, []
    groups = list(group_columns(cases, inputs))
    declared: list[tuple[Kind, Column]] = []
    if settings.time_col and not settings.independent:
        declared.append(("time", _checked(cases, cases.attribute(settings.time_col, "--time-col"))))
    if settings.fold_col:
        declared.append(("folds", _checked(cases, cases.attribute(settings.fold_col, "--fold-col"))))
    found: dict[Factor, Levels] = {}
    unread: list[str] = []
    if not settings.independent:
        taken = [*(("groups", each) for each in groups), *declared]
        found, unread = _suspects(cases, {(kind, column.name) for kind, column in taken}, inputs.partial)
    if not (found or declared or len(groups) > 1):
        return {}, unread
    declared = [*(("groups", each) for each in groups), *declared]
    found = {Factor(column.name, kind, True): _declared(kind, column) for kind, column in declared} | found
    for factor in (each for each in found if each.kind == "time" and found[each].keys[0] == -np.inf):
        unread.append(
            f"when the {cases.task.units} without a {factor.name} were (they count as the earliest)"
        )
    return found, unread


def _suspects(
    cases: Cases, taken: set[tuple[str, str]], is_part: bool
) -> tuple[dict[Factor, Levels], list[str]]:
    ids = cases.task.settings.id_col
    id_parts = set(map(folded, ids)) if len(ids) > 1 else set()

    def suspected(name: str) -> Suspect | None:
        """A part of an id names an entity, whatever it is called."""
        return suspect_named(name) or (Suspect("groups", FEW_KINDS + 1) if folded(name) in id_parts else None)

    columns = cases.index_columns()
    names = [*cases.attribute_names(suspected), *columns]
    if calendar := date_parts.calendar(names, lambda name: cases.attribute(name, "")):
        columns[calendar[0].name] = calendar[0]
        names = [calendar[0].name, *(name for name in names if name not in calendar[1])]
    has_folds = any(kind == "folds" for kind, _ in taken)
    every = {
        name: Suspect("time") if calendar and name == calendar[0].name else suspected(name) for name in names
    }
    named = {
        name: each
        for name, each in every.items()
        if each and (each.kind, name) not in taken and not (has_folds and each.kind == "folds")
    }
    found, unread, names = {}, [], list(named)
    if further := names[MOST_SUSPECTS:]:
        unread.append(f"dependence along {len(further):,} further columns, from {further[0]} on")

    def read(name: str) -> tuple[Factor, Levels] | InputError | None:
        try:
            return _suspect(
                name, columns[name] if name in columns else cases.attribute(name, ""), named[name], is_part
            )
        except InputError as error:
            return error

    for name, own in zip(names, in_parallel(read, names[:MOST_SUSPECTS], len(cases)), strict=False):
        if isinstance(own, InputError):
            unread.append(f"dependence along {name} ({str(own).rstrip('.')})")
        elif own is not None and len(own[1].level) == len(cases):
            found[own[0]] = own[1]
    return found, unread


def _suspect(name: str, column: Column, suspect: Suspect, is_part: bool) -> tuple[Factor, Levels] | None:
    """A column's levels, unless it cannot be what its name suggests. Other parts may repeat an entity."""
    from tolok.io.columns.hashes import repeats

    kind = suspect.kind
    if holds_lists(column):
        return None
    if (kind == "time" or suspect.may_be_time) and (dates := _times(column, takes_numbers=False)) is not None:
        return Factor(name, "time", False), Levels.of(dates)
    if kind == "time" and (found := _numbered_time(name, column, suspect, is_part)):
        return found if is_part or not is_flag(*found) else None
    if kind == "time":
        return None
    if kind == "groups" and not is_part and not repeats(column):
        return None
    levels = Levels.of(_names(kind, column))
    if kind == "folds" and len(levels.keys) > MOST_FOLDS:
        return None
    return Factor(name, kind, False, suspect.fewest), levels


def is_flag(factor: Factor, levels: Levels) -> bool:
    """Whether a column such as month_12 only says yes or no. A part cannot tell: it may hold just January."""
    if not factor.may_be_feature or not _lie_within(levels.keys[np.isfinite(levels.keys)], (0, 1)):
        return False
    suspect = suspect_named(factor.name)
    return suspect is not None and not suspect.takes_numbers


def _numbered_time(
    name: str, column: Column, suspect: Suspect, is_part: bool
) -> tuple[Factor, Levels] | None:
    """A column that is named like a time and holds no dates, if its steps or periods are numbered."""
    period = Factor(name, "time", False, suspect.fewest, may_be_feature=suspect.periods is not None)
    if is_part and _is_empty(column):  # the other parts may have times
        return period, Levels.of(np.full(len(column), -np.inf))
    if not (suspect.takes_numbers or suspect.periods):
        return None
    if (times := _times(column)) is None:
        if suspect.takes_numbers:
            raise InputError("its cells are no dates or numbers that Tolok can read")
        return None
    levels = Levels.of(times)
    known = levels.keys[np.isfinite(levels.keys)]
    if suspect.periods is None or _lie_within(known, YEAR_AND_PERIOD):
        return Factor(name, "time", False), levels
    if suspect.takes_numbers and levels.keys[-1] > LAST_YEAR:  # such as a spreadsheet's day number
        return Factor(name, "time", False), levels
    if not suspect.takes_numbers and ((known % 1).any() or not _lie_within(known, suspect.periods)):
        return None
    return period, levels


def _is_empty(column: Column) -> bool:
    from tolok.io.columns.hashes import stable_hashes

    return all(stable_hashes(each)[1].all() for each in (column.take(slice(GLANCE)), column))


def _lie_within(rising: Floats, ends: tuple[float, float]) -> bool:
    return len(rising) > 0 and bool(ends[0] <= rising[0] and rising[-1] <= ends[1])


def _declared(kind: Kind, column: Column) -> Levels:
    if kind != "time":
        require_exact(column)
        return Levels.of(_names(kind, column, refuses_gaps=True))
    if (times := _times(column)) is None:
        raise InputError(f"{column.label} (--time-col) holds neither dates nor numbers.")
    return Levels.of(times)


def _times(column: Column, takes_numbers: bool = True) -> Floats | None:
    """Numbers that rise with time. Cases without one count as the earliest."""
    from tolok.io.columns.times import to_times

    times = to_times(column, takes_numbers)
    if times is None and takes_numbers:
        times = date_parts.period_numbers(column)
    return None if times is None else np.where(np.isnan(times), -np.inf, times)


def _names(kind: Kind, column: Column, refuses_gaps: bool = False) -> Ints:
    """A hash of each case's group or fold. A case without a group is one of its own."""
    from tolok.io.columns.hashes import stable_hashes

    hashes, is_missing = stable_hashes(column)
    if refuses_gaps:
        if is_missing.any() and (gaps := text_of(column).is_null()).any():
            raise missing_error(column, first_row(gaps))
    elif kind == "groups":
        hashes[is_missing] = np.random.default_rng().integers(2**63, size=is_missing.sum())
    return hashes


def _checked(cases: Cases, column: Column) -> Column:
    if len(column) != len(cases):
        raise InputError(f"{column.name} has {len(column):,} values for {len(cases):,} {cases.task.units}.")
    return column


def _floored(times: Floats, exponent: int) -> Floats:
    return np.floor(times * 2.0**-exponent) * 2.0**exponent + 0.0  # without -0, which would count apart


def _coarse_enough(times: Floats, lowest: int) -> int:
    """The lowest exponent that leaves few enough of these times, which no order of parts changes."""
    times = np.unique(times)
    if len(times) <= TICKS:
        return lowest

    def is_enough(exponent: int) -> bool:
        ticks = _floored(times, exponent)
        return int(np.count_nonzero(ticks[1:] != ticks[:-1])) < TICKS

    return lowest + bisect_left(range(lowest, 1000), True, key=is_enough)
