"""Cut a column into categories: its values, bins of its numbers, or periods of its dates."""

from __future__ import annotations

import itertools
import re

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.io.columns.cells import MISSING as MARKS_OF_MISSING
from tolok.io.columns.cells import text_of
from tolok.io.columns.dates import to_dates
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.labels import Coded, natural_order
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

MISSING = "(missing)"
MOST_SLICES = 20_000
FEW_VALUES = 20  # up to this many numbers are categories
CASES_PER_CODE = 50  # and so are whole numbers that each have this many cases, such as store numbers
BINS = 5
PERIODS = ("day", "week", "month", "quarter", "year")
CUT = re.compile(rf"each|{'|'.join(PERIODS)}|[0-9]{{1,4}} ?bins|[-+.,0-9eE ]+")


class Categories(Coded, frozen=True):
    """The slice of each value."""

    unit: str | None = None  # as in `Slice`
    cut: str = "each"


def split_request(by: str) -> tuple[str, str]:
    """The column, and how to cut it if the request says."""
    column, colon, cut = by.rpartition(":")
    return (column, cut.strip().lower()) if colon and CUT.fullmatch(cut.strip().lower()) else (by, "")


def categories(
    column: Column, cut: str = "", counts: Ints | None = None, judged: bool = False
) -> tuple[Categories, str | None]:
    """Each value's slice, with the names in order. `counts` says how many cases each value stands for.

    Whole numbers that are `judged` are binned only on request: a bin of store numbers would hide a bad store.
    """
    if cut in PERIODS or not cut:
        days = to_dates(column)
        if days is not None:
            period = cut or fitting_period(days)
            note = f"{column.label} is cut by {period}; {column.name}:{'|'.join(PERIODS)} chooses."
            return _periods(days, period), None if cut else note
        if cut:
            raise InputError(f"{column.label} holds no dates, so it cannot be cut by {cut}.")
    if cut not in ("", "each"):
        if kind_of(column) == "text":
            raise InputError(f"{column.label} holds text, so it cannot be cut into bins.")
        return _bins(floats_with_gaps(column), cut, counts), _words_in(column).strip() or None
    (coded,) = encode_keys(column, missing=MISSING)
    if cut or len(coded.names) <= FEW_VALUES or not _are_amounts(column, len(coded.names), counts):
        return _in_order(coded), None
    if judged and kind_of(column) == "whole":
        return _in_order(coded), (
            f"Each of the {len(coded.names):,} values of {column.label} is judged by itself; "
            f"{column.name}:{BINS}bins or {column.name}:10,20 pools them into bins."
        )
    return _bins(floats_with_gaps(column), f"{BINS}bins", counts), (
        f"{column.label} is cut into {BINS} bins of like size; {column.name}:10,20 sets the edges, "
        f"and {column.name}:each keeps every value.{_words_in(column)}"
    )


def _words_in(column: Column) -> str:
    """A sentence on cells such as 90+, which fit no bin, if there are any."""
    gaps = np.isnan(floats_with_gaps(column))
    if not gaps.any():
        return ""
    texts = text_of(column.take(gaps)).drop_nulls().unique(maintain_order=True)
    words = [text for text in texts if text not in MARKS_OF_MISSING]
    return f" What is no number in {column.label} counts as {MISSING}: {listing(words, 3)}." if words else ""


def _are_amounts(column: Column, distinct: int, counts: Ints | None) -> bool:
    kind, cases = kind_of(column), len(column) if counts is None else int(counts.sum())
    return kind == "fraction" or (kind == "whole" and cases < CASES_PER_CODE * distinct)


def _in_order(coded: Coded) -> Categories:
    if len(coded.names) > MOST_SLICES:  # too many to be worth sorting
        return Categories(coded.codes, coded.names)
    names = [*natural_order(name for name in coded.names if name != MISSING), MISSING]
    place = {name: at for at, name in enumerate(names)}
    return Categories(np.array([place[name] for name in coded.names], np.int32)[coded.codes], names)


def _bins(numbers: Floats, cut: str, counts: Ints | None) -> Categories:
    known = np.isfinite(numbers)
    present = numbers[known]
    if cut.endswith("bins"):
        shares = np.linspace(0, 1, max(1, int(cut.removesuffix("bins"))) + 1)[1:-1]
        weights = None if counts is None else counts[known]
        # Nudged, so that a share that falls between two values gives the upper one, which starts a bin.
        exact = (
            np.quantile(present, shares + 1e-12, method="inverted_cdf", weights=weights)
            if known.any()
            else present
        )
        edges = [edge for edge in _rounded(exact) if edge > present.min()]
    else:
        try:
            edges = sorted({float(edge) for edge in cut.split(",") if edge.strip()})
        except ValueError:
            raise InputError(f"{quoted(cut)} is not a list of edges. Write them like age:18,40,65.") from None
    texts = [f"{edge:.12g}" for edge in edges]
    between = [f"{low} to <{high}" for low, high in itertools.pairwise(texts)]
    names = [f"<{texts[0]}", *between, f">={texts[-1]}"] if edges else ["all"]
    codes = np.where(np.isnan(numbers), len(names), np.searchsorted(edges, numbers, "right"))
    return Categories(codes, [*names, MISSING], "bin", ",".join(map(str, edges)) or ",")


def _rounded(edges: Floats) -> list[float]:
    """Round the edges to the fewest digits, from three, that keep them apart."""
    for digits in range(3, 13):
        rounded = sorted({float(f"{edge:.{digits}g}") for edge in edges})
        if len(rounded) == len(set(edges)):
            break
    return rounded


def fitting_period(days: Array) -> str:
    known = days[~np.isnat(days)]
    span = int((known.max() - known.min()).astype(int)) if len(known) else 0
    return "day" if span < 14 else "week" if span < 84 else "month" if span < 1100 else "year"


def _periods(days: Array, period: str) -> Categories:
    distinct, codes = np.unique(days, return_inverse=True)
    labels = [MISSING if day is None else _period_name(day, period) for day in distinct.tolist()]
    place = {label: at for at, label in enumerate(dict.fromkeys(labels))}
    return Categories(np.array([place[label] for label in labels])[codes], list(place), period, period)


def _period_name(day: object, period: str) -> str:
    if period == "quarter":
        return f"{day:%Y}-Q{(int(f'{day:%m}') + 2) // 3}"
    return format(day, {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}[period])
