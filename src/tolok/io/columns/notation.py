"""Numbers as people write them: 1.234,5 and 1,234.5, 12%, $3 and (4.00). One notation holds for a column."""

import numpy as np
import polars as pl

from tolok.common.arrays import Floats
from tolok.common.errors import quoted
from tolok.io.columns.cells import CURRENCY_CODES, cast_text, first_row, text_of
from tolok.io.columns.settling import RIVALS, is_part, known_elsewhere, note_answer
from tolok.io.readers.table import Column

POINT, COMMA = RIVALS["notation"]
_CURRENCY = rf"(?:US|R|A|C|NZ|HK|S)?\p{{Sc}}|\b(?:{CURRENCY_CODES})"
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?$"
_WITH_POINT = (
    r"^[-+]?(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})?(?:\.[0-9]*)?"
    + _EXPONENT
)
_WITH_COMMA = r"^[-+]?(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)?(?:,[0-9]+)?" + _EXPONENT


def parse_numbers(column: Column) -> tuple[Floats, str | None]:
    """The numbers, with NaN for any other cell, and the reason if the column can be read in two ways."""
    values = column.values
    is_text = isinstance(values, pl.Series) and values.dtype == pl.String
    text = values if is_text else text_of(column)
    separator = column.origin.separator if column.origin else None
    # Text is read several times as fast in the order in which it lies in memory.
    stored, order = (is_text and column.cache.get("reordered from")) or (text, slice(None))
    plain, gaps = cast_text(stored, pl.Float64, np.nan, np.float64)
    # Where ';' separates cells, 1.234 may well be a thousand and more.
    may_be_grouped = separator == ";" and text.head(100).str.contains(_WITH_COMMA).all()
    known = known_elsewhere("notation", column)
    if gaps == text.null_count() and not may_be_grouped and COMMA not in known:
        if is_part() and any(each.str.contains(".", literal=True).any() for each in (text.head(100), text)):
            note_answer("notation", column, [POINT])
        return plain[order], None

    written = text.str.strip_chars()
    bare, point, comma, only_point, only_comma = _both_readings(text)
    either = (point != comma).fill_null(False)

    def cite(mask: pl.Series) -> str:
        return f"{column.where(first_row(mask))}: {quoted(written[first_row(mask)])}"

    doubt = None
    if only_point.any() and only_comma.any():
        doubt = (
            f"{cite(only_comma)} has a decimal comma, but {cite(only_point)} has a point. Use one throughout."
        )
    elif either.any() and not (only_point.any() or only_comma.any() or POINT in known):
        if COMMA in known or (separator == ";" and not bare.str.contains(".", literal=True).any()):
            only_comma = either
        else:
            row = first_row(either)
            doubt = (
                f"{cite(either)} is ambiguous: it may be {point[row]:.15g} or {comma[row]:.15g}."
                " Save the numbers without thousands separators, or with more or fewer than three decimals."
            )
    numbers = comma.fill_null(point) if only_comma.any() else point
    if either.any() or only_point.any() or only_comma.any():
        note_answer("notation", column, [COMMA if only_comma.any() else POINT])
    percent = written.str.ends_with("%").fill_null(False) & numbers.is_not_null()
    if percent.any():
        unmarked = (~percent & (numbers != 0) & numbers.is_finite()).fill_null(False)
        if unmarked.any():
            doubt = (
                f"{cite(unmarked)} has no percent sign, but {cite(percent)} has. Use it in all rows or none."
            )
        numbers = _hundredths(numbers)
    currency = written.str.extract(_CURRENCY, 0).set(numbers.is_null(), None)
    if currency.drop_nulls().n_unique() > 1:
        other = (currency != currency.drop_nulls()[0]).fill_null(False)
        doubt = f"{cite(other)} is in another currency than the rows above it. Convert them to one."
    truths = written.str.to_lowercase().replace_strict({"false": 0.0, "true": 1.0}, default=None)
    is_boolean = numbers.drop_nulls().is_in([0.0, 1.0]).all()
    return np.asarray((numbers.fill_null(truths) if is_boolean else numbers).to_numpy(), np.float64), doubt


def unit_of(column: Column) -> str | None:
    """The percent sign or the currency that the first cells are written with."""
    text = text_of(column.take(np.arange(min(len(column), 100))))
    return next(iter(text.str.extract(f"{_CURRENCY}|%", 0).drop_nulls()), None)


def notations_shown(column: Column) -> set[str]:
    """The notations that some cell can only be in."""
    *_, only_point, only_comma = _both_readings(text_of(column))
    return {name for name, cells in ((POINT, only_point), (COMMA, only_comma)) if cells.any()}


def _both_readings(text: pl.Series) -> tuple[pl.Series, ...]:
    """The bare digits; the numbers with a point and with a comma; the cells that allow only each."""
    bare = _without_marks(text.str.strip_chars())
    point = _read(bare, _WITH_POINT, "[, ']").fill_null(text.cast(pl.Float64, strict=False))
    comma = _read(bare, _WITH_COMMA, "[. ']")
    only_point = point.is_finite().fill_null(False) & comma.is_null()
    return bare, point, comma, only_point, comma.is_not_null() & point.is_null()


def _without_marks(text: pl.Series) -> pl.Series:
    return (
        text.str.replace_many(
            ["\u2212", "\u2013", "\xa0", "\u202f", "\u2009", "\u2019"], ["-", "-", " ", " ", " ", "'"]
        )
        .str.replace(rf"^([-+(]?) ?(?:{_CURRENCY}) ?| ?(?:{_CURRENCY}|%)(\)?)$", "${1}${2}")
        .str.replace(
            r"^\(([0-9][0-9., ']*)\)$|^([0-9][0-9., ']*[.,][0-9]+)-$", "-${1}${2}"
        )  # as accountants do
    )


def _read(text: pl.Series, pattern: str, grouping: str) -> pl.Series:
    digits = text.str.replace_all(grouping, "").str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~text.str.contains(pattern).fill_null(False), None)


def _hundredths(numbers: pl.Series) -> pl.Series:
    """Shifting the digits makes 57.3% the very float that 0.573 is. Division can miss it by one bit."""
    return (numbers.cast(pl.String) + "e-2").cast(pl.Float64, strict=False).fill_null(numbers / 100)
