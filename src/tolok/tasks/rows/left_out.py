"""The rows that `--ignore-label` and `--unlabelled skip` leave out, and their numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Bools
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.core.categories import MISSING, MOST_SLICES, categories, split_request
from tolok.core.targets import contrasted, slicings
from tolok.io.columns.cells import MISSING as MISSING_MARKS
from tolok.io.columns.cells import OFTEN_MISSING, holds_lists, plain_values, text_of
from tolok.io.columns.gaps import missing_rows
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.labels import caseless, label_name
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

MOST_SHOWN = 50  # slices in a note
_LIKELY_CLASSES = {"None", "-"}  # among words, as in None, Mild and Severe


class LeftOut(Struct, frozen=True):
    """How many rows were left out: in all, and for each value of each column that is sliced by."""

    unlabelled: int = 0
    ignored: int = 0
    by: dict[str, dict[str, int] | None] = field(default_factory=dict)  # None where the values are too many

    @classmethod
    def of(
        cls, unlabelled: int, ignored: int, column: Callable[[str], Column | None], settings: Settings
    ) -> LeftOut:
        """Count the rows that are left out. `column` gives the values of these rows, by the column's name."""
        size = unlabelled + ignored
        asked = [*slicings(settings), *contrasted(settings)] if size else []
        by = {each: _counts(column(each) or column(split_request(each)[0]), size) for each in asked}
        return cls(unlabelled, ignored, by)

    def __add__(self, other: LeftOut) -> LeftOut:
        by = {each: _sum(self.by.get(each, {}), other.by.get(each, {})) for each in self.by | other.by}
        return LeftOut(self.unlabelled + other.unlabelled, self.ignored + other.ignored, by)

    def is_sound(self) -> bool:
        """Whether numbers that came from a file agree with each other."""
        size = self.unlabelled + self.ignored
        counts = [each for each in self.by.values() if each is not None]
        return min(self.unlabelled, self.ignored) >= 0 and all(
            sum(each.values()) == size and all(isinstance(value, str) for value in each) for each in counts
        )

    def notes(self, settings: Settings) -> list[str]:
        notes = []
        if settings.unlabelled == "skip":
            notes.append(f"Left out: {plural(self.unlabelled, 'row')} whose truth is not known yet.")
        if settings.ignore_label:
            labels = listing(settings.ignore_label)
            notes.append(f"Left out: {plural(self.ignored, 'row')} whose truth is ignored ({labels}).")
        return notes

    def slice_notes(self, cuts: dict[str, str]) -> list[str]:
        return [_per_slice(by, self.by[by], cut) for by, cut in cuts.items() if by in self.by]

    def unlabelled_slices(self, by: str, cut: str) -> list[str]:
        """The slices that have lost rows whose truth is not known yet."""
        counts = self.by.get(by) if self.unlabelled else None
        names = list(_by_slice(by, counts, cut)) if counts else []
        return [name for name in names if name != MISSING or not self.ignored]  # padding belongs to no slice


class NothingLabelled(InputError):
    """Every row was left out. That is no fault in one part of a test set."""

    def __init__(self, left_out: LeftOut) -> None:
        super().__init__(left_out)
        self.left_out = left_out

    def __str__(self) -> str:
        return (
            f"No row is left to evaluate: the truth is not known yet in {self.left_out.unlabelled:,} "
            f"(--unlabelled skip), and ignored in {self.left_out.ignored:,} (--ignore-label)."
        )


def leaves_rows_out(settings: Settings) -> bool:
    return bool(settings.ignore_label) or settings.unlabelled == "skip"


def rows_to_leave_out(truth: Column, pred: Column | None, settings: Settings) -> tuple[Bools, Bools]:
    """Which rows have no truth yet, and which have one that is ignored."""
    none = np.zeros(len(truth), bool)
    if not len(truth):
        return none, none
    ignored = ignored_rows(truth, settings) if settings.ignore_label else none
    if settings.unlabelled != "skip":
        return none, ignored
    return _unlabelled(truth, pred, settings) & ~ignored, ignored


def ignored_rows(truth: Column, settings: Settings) -> Bools:
    """Which rows have a truth that `--ignore-label` names."""
    names = {*settings.ignore_label, *map(label_name, settings.ignore_label)}
    numbers = floats_with_gaps(Column("--ignore-label", np.array([*map(_as_digit, names)], object)))
    values = plain_values(truth)
    if _is_numeric(values):
        cells = np.isin(values, numbers.astype(values.dtype if values.dtype.kind == "f" else float))
        return np.asarray(cells.reshape(len(values), -1).all(axis=1))
    if settings.task == "multilabel" or holds_label_sets(truth):
        raise InputError(
            f"--ignore-label leaves out the rows that have one truth, and {truth.label} holds lists of "
            "labels. Take the label out of the lists, or give one row for each label."
        )
    text = text_of(truth).fill_null("")
    if kind_of(truth) == "fraction":
        return text.is_in(list(names)).to_numpy() | np.isin(floats_with_gaps(truth), numbers)
    names = set(map(caseless, names))
    return text.is_in([each for each in text.unique() if caseless(label_name(each)) in names]).to_numpy()


def _as_digit(name: str) -> str:
    return {"false": "0", "true": "1"}.get(name, name)


def _unlabelled(truth: Column, pred: Column | None, settings: Settings) -> Bools:
    if holds_lists(truth) or _is_numeric(plain_values(truth)):
        return missing_rows(truth)
    text, marks = text_of(truth), set(MISSING_MARKS)
    if settings.task == "multilabel":  # an empty cell is the empty set, unless that is written []
        return missing_rows(truth, sets=not text.str.starts_with("[").any())
    found = set(text.filter(text.is_in(list(OFTEN_MISSING))).unique()) - set(settings.ignore_label)
    if found and _are_words(truth, pred):
        marks -= _LIKELY_CLASSES
        _refuse_predicted_mark(found & marks, truth, pred)
    return text.fill_null("").is_in(list(marks)).to_numpy()


def _are_words(truth: Column, pred: Column | None) -> bool:
    known = ~text_of(truth).fill_null("").is_in(list(MISSING_MARKS)).to_numpy()
    telling = truth if known.any() else pred  # a part may hold no truth at all
    return telling is not None and kind_of(telling) == "text"


def _refuse_predicted_mark(marks: set[str], truth: Column, pred: Column | None) -> None:
    """NA is also North America."""
    if pred is None or holds_lists(pred):
        return
    for mark in sorted(marks):
        if (text_of(pred) == mark).any():
            raise InputError(
                f"{quoted(mark)} in {truth.label} is predicted too, so it could be a class. If it marks an "
                f"unknown truth, add --ignore-label {quoted(mark)}. If it is a class, give --ignore-label '' "
                "in place of --unlabelled skip, which leaves out empty cells alone."
            )


def _is_numeric(values: object) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "biuf"


def _counts(column: Column | None, size: int) -> dict[str, int] | None:
    """Rows for which the column has no value count as missing."""
    counts: Counter[str] = Counter({MISSING: size - len(column or ())})
    if column is not None and len(column):
        (coded,) = encode_keys(column, missing=MISSING)
        if len(coded.names) > MOST_SLICES:
            return None
        counts.update(dict(zip(coded.names, np.bincount(coded.codes).tolist(), strict=False)))
    return dict(+counts)


def _sum(first: dict[str, int] | None, second: dict[str, int] | None) -> dict[str, int] | None:
    if first is None or second is None or len(first | second) > MOST_SLICES:
        return None
    return dict(Counter(first) + Counter(second))


def _by_slice(by: str, counts: dict[str, int], cut: str) -> dict[str, int]:
    """Pool the counts of a column's values into its slices."""
    column = Column(
        split_request(by)[0], np.array([None if each == MISSING else each for each in counts], object)
    )
    try:
        coded, _ = categories(column, cut)
    except InputError:  # these rows have no number or date to cut
        coded, _ = categories(column, "each")
    totals = np.bincount(coded.codes, list(counts.values()), len(coded.names))
    return {name: int(total) for name, total in zip(coded.names, totals, strict=True) if total}


def _per_slice(by: str, counts: dict[str, int] | None, cut: str) -> str:
    if counts is None:
        return f"The rows that were left out have too many values of {by} to be counted for each."
    totals = _by_slice(by, counts, cut)
    largest = dict(Counter(totals).most_common(MOST_SHOWN))
    shown = ", ".join(f"{total:,} in {quoted(name)}" for name, total in totals.items() if name in largest)
    rest = sum(totals.values()) - sum(largest.values())
    return f"Left out, by {split_request(by)[0]}: {shown}{f', and {rest:,} in others' if rest else ''}."
