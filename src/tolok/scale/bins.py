"""Slices that do not depend on the parts: each part is cut finely, and the final cut is chosen from all."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from decimal import ROUND_FLOOR, Context

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError
from tolok.core.cases import Cases
from tolok.core.categories import BINS, MISSING, MOST_SLICES, PERIODS, Categories, categories, fitting_period
from tolok.core.slices import is_judged, partition, request_of
from tolok.io.columns.dates import to_dates
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

MOST_FRACTIONS = 1000  # distinct values that are each tallied, so that bins can be chosen at the end
MOST_DIGITS = 12  # as many as the edge of a bin can have


def fine_members(cases: Cases, by: str) -> tuple[str, dict[str, Ints], int | None]:
    """The column's name, the rows of each fine slice by a value that stands for them, and any `digits`."""
    name, cut, column = request_of(cases, by)
    digits = None
    if (not cut or cut in PERIODS) and (days := to_dates(column)) is not None:
        codes, values = _days(days, cut)
    elif cut not in ("", "each", *PERIODS) and not cut.endswith("bins") and kind_of(column) != "text":
        codes, values = _between_edges(column, cut)
    else:
        (coded,) = encode_keys(column, missing=MISSING)
        codes, values = coded.codes, coded.names
        if _are_too_many(column, cut, len(values), is_judged(cases.task.settings, by)):
            codes, values, digits = _rounded_down(floats_with_gaps(column), MOST_DIGITS)
        require_few(name, len(values))
    members = zip(values, partition(codes, len(values)), strict=True)
    return name, {value: rows for value, rows in members if len(rows)}, digits


def coarser(
    name: str, by: str, values: Collection[str], digits: int | None, judged: bool
) -> tuple[dict[str, list[str]], int | None]:
    """Which fine slices of merged parts become one, and the `digits` that they then have."""
    column = _column(name, values)
    if digits is None and not _are_too_many(column, _cut_in(by, name), len(values), judged):
        require_few(name, len(values))
        return {value: [value] for value in values}, None
    if kind_of(column) == "text":
        raise InputError(f"{name} holds numbers in one part and text in another.")
    codes, names, digits = _rounded_down(floats_with_gaps(column), digits or MOST_DIGITS)
    return _gathered(values, codes, names), digits


def final_cut(
    name: str, by: str, sizes: dict[str, int], digits: int | None, judged: bool
) -> tuple[dict[str, list[str]], str | None, Categories]:
    """The fine slices that make each slice, a note if Tolok chose how to cut, and how it cut."""
    cut = _cut_in(by, name) or (f"{BINS}bins" if digits else "")
    coded, note = categories(_column(name, sizes), cut, np.array(list(sizes.values())), judged)
    if digits:
        note = (
            f"{name} is cut into bins of about like size, at edges of no more than {digits} significant "
            f"digit{'s' * (digits > 1)}; {name}:10,20 sets the edges."
        )
    return _gathered(sizes, coded.codes, coded.names), note, coded


def require_few(name: str, slices: int) -> None:
    if slices > MOST_SLICES:
        raise InputError(
            f"{name} would make {slices:,} slices, and the limit is {MOST_SLICES:,}. Cut it at edges, as in "
            f"{name}:10,20, or if it names the unit of evidence, use --group-col."
        )


def _days(days: Array, period: str) -> tuple[Ints, Sequence[str]]:
    """Cut dates into days or months.

    Weeks straddle months, so days are kept until the dates span enough to rule weeks out.
    """
    known = days[~np.isnat(days)]
    unit = {"month": "M", "quarter": "M", "year": "Y"}.get(period or fitting_period(known))
    if unit and len(known):  # the first and the last day stay, since their distance chooses the period
        starts = np.maximum(days.astype(f"datetime64[{unit}]").astype(days.dtype), known.min())
        days = np.where(days == known.max(), days, starts)
    (coded,) = encode_keys(
        Column("", np.where(np.isnat(days), days.view(np.int64).max() + 1, days.view(np.int64)))
    )
    texts = np.array(list(map(int, coded.names)), "datetime64[D]").astype(str).tolist()
    return coded.codes, texts if len(known) == len(days) else [*texts[:-1], MISSING]


def _between_edges(column: Column, cut: str) -> tuple[Ints, Sequence[str]]:
    """A bin's lower edge stands for it."""
    coded, _ = categories(column, cut)
    edges = sorted({float(edge) for edge in cut.split(",") if edge.strip()}) or [0.0]
    lows = [edges[0] - abs(edges[0]) - 1, *edges][: len(coded.names) - 1]
    return coded.codes, [*(f"{low:.17e}" for low in lows), MISSING]


def _are_too_many(column: Column, cut: str, distinct: int, judged: bool) -> bool:
    """Whether the values are a measurement that cannot have a fine slice each."""
    if distinct <= MOST_FRACTIONS or not (cut == "" or cut.endswith("bins")):
        return False
    kind = kind_of(column)
    return kind == "fraction" or (kind == "whole" and distinct > MOST_SLICES and bool(cut or not judged))


def _rounded_down(numbers: Floats, most: int) -> tuple[Ints, Sequence[str], int]:
    """Round down to the most significant digits that leave few values, which no order of merging changes.

    Any edge with so few digits has all the numbers of one rounded value on one side, so the bins are exact.
    """
    known = np.sort(numbers[~np.isnan(numbers)])
    digits, lows = 1, _lows(known, 1, MOST_SLICES)
    while digits < most and len(finer := _lows(known, digits + 1, MOST_FRACTIONS)) <= MOST_FRACTIONS:
        digits, lows = digits + 1, finer
    codes = np.where(np.isnan(numbers), len(lows), np.searchsorted(lows, numbers, "right") - 1)
    return codes, [*(f"{low + 0.0:.17e}" for low in lows), MISSING], digits


def _lows(rising: Floats, digits: int, most: int) -> list[float]:
    """What the numbers round down to, unless that is more than `most` values."""
    down, left = Context(digits, ROUND_FLOOR), len(rising)
    lows: list[float] = []
    while left and len(lows) <= most:
        lows.append(float(down.create_decimal(str(rising[left - 1]))))
        left = int(rising.searchsorted(lows[-1]))
    return lows[::-1]


def _cut_in(by: str, name: str) -> str:
    return by[len(name) + 1 :].strip().lower()


def _column(name: str, values: Collection[str]) -> Column:
    return Column(name, np.array([None if value == MISSING else value for value in values], object))


def _gathered(values: Collection[str], codes: Ints, names: Sequence[str]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {name: [] for name in names}
    for value, code in zip(values, codes, strict=True):
        members[names[code]].append(value)
    return {name: found for name, found in members.items() if found}
