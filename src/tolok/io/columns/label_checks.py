"""Refuse labels that would become a class by accident: gaps, other spellings, stray words and headers."""

import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.io.columns.cells import ALWAYS_MISSING, MISSING, OFTEN_MISSING, first_row, missing_error
from tolok.io.columns.sequences import sequence_error, tag_among
from tolok.io.columns.settling import Question, UnsettledError, known_elsewhere, note_answer
from tolok.io.readers.table import Column

NUMBER = re.compile(r"[-+]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})?")
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\xad\u200b\u200e\u200f\u2060\ufeff]")
BOOLEANS = {"false": "0", "true": "1"}
_CATCH_ALLS = frozenset({"other", "others", "unknown", "misc", "rest", "lain", "lainnya"})
_LIST = re.compile(r"\[.*\]", re.DOTALL)


class DistinctLabels(NamedTuple):
    """The distinct values of one column."""

    column: Column
    codes: Ints
    values: list[Any]
    names: list[str]
    note: str | None = None

    def rows(self, name: str) -> Array:
        return np.isin(self.codes, [code for code, own in enumerate(self.names) if own == name])

    def cite(self, name: str) -> str:
        return f"{quoted(name)} ({self.column.where(first_row(self.rows(name)))})"


def check_classes(found: list[DistinctLabels]) -> None:
    _check_repeated_header(found)
    _check_spellings(_owners(found), found[0])
    _check_tags(found)
    _check_vocabularies(found)
    _check_lists(found)


def _owners(found: list[DistinctLabels]) -> dict[str, DistinctLabels]:
    """The first column that has each name."""
    owners: dict[str, DistinctLabels] = {}
    for part in found:
        owners |= {name: part for name in part.names if name not in owners}
    return owners


def _is_word(name: str) -> bool:
    return not (name in ALWAYS_MISSING or name in OFTEN_MISSING or name in BOOLEANS or NUMBER.fullmatch(name))


def marks_of_missing(truth: Collection[str]) -> frozenset[str]:
    """What stands for a gap, given the labels of the truth. Among its words, NA is one more."""
    return MISSING - OFTEN_MISSING.intersection(truth) if any(map(_is_word, truth)) else MISSING


def telling_labels(truth: Collection[str]) -> frozenset[str]:
    """As much of the truth's labels as `marks_of_missing` needs."""
    return OFTEN_MISSING.intersection(truth) | ({"word"} if any(map(_is_word, truth)) else set())


def check_missing(found: list[DistinctLabels]) -> list[str]:
    """Refuse a gap. Returns a note for each word such as NA that is taken as a label."""
    truth = found[0]
    telling = telling_labels(truth.names) | known_elsewhere("labels", truth.column)
    note_answer("labels", truth.column, telling)
    missing = marks_of_missing(telling)
    words = MISSING - missing
    for part in found:
        for code, value in enumerate(part.values):
            if isinstance(value, float | np.floating) and np.isinf(value):
                where = part.column.where(first_row(part.codes == code))
                raise InputError(f"{where}: {quoted(value)} is not a label. Correct it, or remove the row.")
        if not missing.isdisjoint(part.names):
            row = first_row(np.array([name in missing for name in part.names])[part.codes])
            error = missing_error(part.column, row, part.values[part.codes[row]])
            if part.names[part.codes[row]] in OFTEN_MISSING:
                raise UnsettledError(str(error), Question.about("labels", truth.column))
            raise error
    return [
        f"{quoted(word)} in {truth.column.label} is read as a label, not as missing" for word in sorted(words)
    ]


def _check_spellings(owners: dict[str, DistinctLabels], truth: DistinctLabels) -> None:
    """Refuse two names that may be one class. Codes such as 007 and 7 differ if the truth has both."""
    earlier: dict[object, str] = {}
    for name, owner in owners.items():
        look = _look(name)
        twin = earlier.setdefault(look, name)
        if twin == name:
            continue
        are_numbers = NUMBER.fullmatch(name) and NUMBER.fullmatch(twin)
        if owner is truth and owners[twin] is truth and (are_numbers or _is_alphabet(truth, name)):
            continue
        difference = "are the same number" if are_numbers else "look alike"
        difference = "differ only in letter case" if name.casefold() == twin.casefold() else difference
        raise InputError(
            f"The labels {owners[twin].cite(twin)} and {owner.cite(name)} {difference}."
            " Spell them alike if they are one class, or rename one if they are two."
        )


def _look(name: str) -> object:
    """What is left of a label without what people overlook: case, width, quotes, a stop, hidden marks."""
    with suppress(UnicodeError):
        name = name.encode("cp1252").decode()  # 'cafÃ©' is 'café' from a file of mixed encodings
    look = " ".join(_UNSEEN.sub("", normalize("NFKC", name)).casefold().split())
    look = re.sub(r"""^(['"`]|\*\*)(.+)\1$""", r"\2", look)
    look = look.removesuffix(".") if look[-2:-1].isalpha() else look
    return Decimal(look) if NUMBER.fullmatch(look) else look or name


def _is_alphabet(truth: DistinctLabels, name: str) -> bool:
    """Character recognition tells a from A."""
    return len(name) == 1 and len(list(islice((own for own in truth.names if len(own) == 1), 20))) == 20


def _check_vocabularies(found: list[DistinctLabels]) -> None:
    """Refuse names on one side and numbers on the other, which would count every row as wrong."""
    truth, *others = found
    for other in others:
        words, numbers = sorted((set(part.names) for part in (truth, other)), key=_lacks_words)
        if len(words) > 1 and all(map(_is_word, words)) and numbers and _lacks_words(numbers):
            raise InputError(
                f"The labels of {truth.column.label} are {listing(sorted(set(truth.names)), 4)}, but those of"
                f" {other.column.label} are {listing(sorted(set(other.names)), 4)}, so no row could be right."
                " Name the classes alike in both. If these numbers are scores, use --score-col."
            )


def _check_tags(found: list[DistinctLabels]) -> None:
    """Refuse cells such as 'B-PER O O', which are sequences."""
    for part in found:
        for name in part.names:
            tags = re.findall(r"""[^\s,;|'"\[\]]+""", name) if "-" in name or "_" in name else []
            if len(tags) > 1 and tag_among(set(tags)):
                raise sequence_error(
                    part.column.where(first_row(part.rows(name))), f"{quoted(name)} holds tags"
                )


def _check_lists(found: list[DistinctLabels]) -> None:
    """A predicted list could never equal a true label, even if it holds it."""
    truth, *others = found
    known = set(truth.names)
    for other in others:
        for name in other.names:
            if name not in known and _LIST.fullmatch(name):
                items = (item.strip(" '\"") for item in name[1:-1].split(","))
                if not known.isdisjoint(items):
                    raise InputError(
                        f"{other.cite(name)} is a list, but {truth.column.label} has one label in each row."
                        " Give one predicted label, or use --task multilabel."
                    )


def _lacks_words(names: set[str]) -> bool:
    return not any(map(_is_word, names))


def _check_repeated_header(found: list[DistinctLabels]) -> None:
    """Refuse a header among the labels.

    Files joined end to end repeat their header, whose names would pass for classes.
    """
    headers = {part.column.name for part in found}
    if len(headers) > 1 and all(
        _in_file(part) and headers.intersection(part.names) == {part.column.name} for part in found
    ):
        column = found[0].column
        where = column.where(first_row(found[0].rows(column.name)))
        raise InputError(f"{where}: the header comes again among the rows. Remove that row.")


def _in_file(part: DistinctLabels) -> bool:
    return part.column.origin is not None and part.column.origin.is_file


def check_strays(found: list[DistinctLabels], any_words: bool) -> None:
    """Refuse a stray word among numbered classes.

    In a file of numbered classes, a word that stands in just one cell is likelier a slip than a class.
    """
    owners = _owners(found)
    words = [name for name in owners if _is_word(name)]
    if not words or len(words) > len(found) or len(owners) - len(words) < 2:
        return
    for word in words:
        part = owners[word]
        is_header, is_meant = word == part.column.name, any_words or word.casefold() in _CATCH_ALLS
        if _in_file(part) and (
            is_header or (not is_meant and sum(own.rows(word).sum() for own in found) == 1)
        ):
            remedy = "remove the row" if is_header else "use --task multiclass if it is a class"
            raise InputError(
                f"{part.column.where(first_row(part.rows(word)))}: {quoted(word)} is not a number,"
                f" as the other labels are. Correct it, or {remedy}."
            )
