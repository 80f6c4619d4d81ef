"""A column of grades as numbers: from numbers, booleans, or words such as pass and fail."""

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import MISSING, first_row, plain_values, text_of
from tolok.io.columns.nested import is_nested
from tolok.io.columns.numbers import to_floats
from tolok.io.columns.wrappers import bare
from tolok.io.readers.table import Column

PAIRS = (
    "true/false pass/fail passed/failed yes/no correct/incorrect right/wrong success/failure"
    " benar/salah ✅/❌"
)
WORDS = {word: 1.0 - at for pair in PAIRS.split() for at, word in enumerate(pair.split("/"))}
# A letter has a meaning only among its own kind: C is also a middling mark, and P is also partial.
LETTERS = [{good: 1.0, bad: 0.0} for good, bad in ("pf", "yn", "tf")] + [{"c": 1.0, "p": 0.5, "i": 0.0}]
ERROR_STATES = ("error", "errored", "exception", "timeout")
NO_GRADE = {each.lower() for each in MISSING} | {*ERROR_STATES, "skipped"}


def grades_of(column: Column) -> Floats:
    """NaN where an answer has no grade. Any other cell that is no grade is an error."""
    column = bare(column, [])
    values = plain_values(column)
    if is_nested(column):
        first = next((each for each in column.values if each is not None), None)
        path = f", such as {column.name}.{next(iter(first))}" if isinstance(first, dict) and first else ""
        raise InputError(f"{column.label} holds several values in a cell. Name one with a dotted path{path}.")
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        grades, is_number = np.full(len(column), np.nan), ~np.isnan(values)
    else:
        text = text_of(column).fill_null("").str.to_lowercase()
        letters = set(text.filter(text.str.contains("^[a-z]$")).unique())
        words = WORDS | next((each for each in LETTERS if letters <= each.keys()), {})
        grades = text.replace_strict(words, default=np.nan).to_numpy(writable=True)
        is_number = np.isnan(grades) & ~text.is_in(NO_GRADE).to_numpy()
        if (is_word := is_number & ~text.str.contains(r"\d").to_numpy()).any():
            row = first_row(is_word)
            raise InputError(
                f"{column.where(row)}: {quoted(text_of(column)[row])} is no grade. Give numbers, true and "
                "false, or pass and fail."
            )
    if is_number.any():
        grades[is_number] = to_floats(column if is_number.all() else column.take(is_number))
    return grades


def without_errored(column: Column, errored: Bools | None = None, keeps_failures: bool = False) -> Column:
    """The grades as numbers. An answer that errored has none.

    In a plain table an error beside a failing grade may only say why it failed, so that grade can be kept.
    """
    grades = grades_of(column)
    if errored is not None:
        is_failure = (grades == 0) & keeps_failures & np.isin(grades[~np.isnan(grades)], (0, 1)).all()
        grades[errored & ~is_failure] = np.nan
    return Column(column.name, grades, column.origin)


def refuse_dropping_grades(column: Column, errored: Bools) -> None:
    """Grades that vary beside an error are no placeholder, and are often the worst."""
    grades = grades_of(column)
    is_graded = errored & ~np.isnan(grades)
    if len(np.unique(grades[is_graded])) > 1:
        raise InputError(
            f"{column.where(first_row(is_graded))} has a grade beside an error, so --ungraded skip would "
            "drop real grades. If they stand, rename the column of errors; if not, leave them empty."
        )
