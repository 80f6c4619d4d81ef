"""Class labels as small whole numbers, with one vocabulary for the truth and the predictions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.io.columns.byte_codes import byte_codes
from tolok.io.columns.cells import distinct, number_integers, plain_values, spelled
from tolok.io.columns.label_checks import (
    BOOLEANS,
    NUMBER,
    DistinctLabels,
    check_classes,
    check_missing,
    check_strays,
)
from tolok.io.columns.wrappers import unwrapped, wrapper_note
from tolok.io.readers.table import Column

MOST_CLASSES = 100_000

# 1.0, 1,0 and NumPy's 1.000e+00, but not codes such as 007 and 1E3.
_SPELLED_OUT = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,39})(?:\.0*|,00?|(?:\.[0-9]{1,40})?[eE][-+][0-9]{2})?")


class Coded(Struct, frozen=True):
    """A column as positions in `names`: uint8 for at most 256 names, else int32."""

    codes: Ints
    names: Sequence[str]


class Labels(NamedTuple):
    codes: list[Ints]  # one array for each column
    names: tuple[str, ...]
    values: tuple[Any, ...]  # the same classes, as the input gave them
    notes: list[str]


def label_name(value: Any) -> str:
    """The name of a label's class: 1, 1.0 and " 1.0" are all "1", and True and "TRUE" are "true"."""
    if isinstance(value, bytes):
        value = value.strip()  # a line's end, which would make the bytes look like no text
    text = spelled(value) or ""
    if text.lower() in BOOLEANS:
        return text.lower()
    if _SPELLED_OUT.fullmatch(plain := text.replace("\u2212", "-")):
        number = Decimal(plain.replace(",", "."))
        return str(int(number)) if number == int(number) else plain
    return normalize("NFC", text)


def caseless(name: str) -> str:
    """A label without its letter case. One letter keeps it, since a is not A. So does NA, which is not Na."""
    return name if len(name) == 1 or name == "NA" else name.casefold()


def find_label(value: Any, names: Sequence[str]) -> str | None:
    """The class that a user means by `value`, who may write true for 1 or use another letter case."""
    name = label_name(value)
    if name in names:
        return name
    twin = {"true": "1", "false": "0", "1": "true", "0": "false"}.get(name, name.casefold())
    return next((own for own in names if own.casefold() == twin), None)


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort by value when all are numbers, else alphabetically."""
    names = sorted(names)
    return sorted(names, key=Decimal) if all(map(NUMBER.fullmatch, names)) else names


def code_type(count: int) -> type:
    return np.uint8 if count <= 256 else np.int32


def encode_labels(truth: Column, *others: Column, any_words: bool = False) -> Labels:
    """Number the classes of these columns alike.

    With `any_words`, a lone word among numbered classes is a class too, and no slip.
    """
    columns = (truth, *others)
    return (
        _small_numbers([plain_values(column) for column in columns])
        or _whole_numbers(columns)
        or _any_labels(columns, any_words)
    )


def _small_numbers(arrays: Sequence[object]) -> Labels | None:
    """The usual case in one pass: whole numbers that fit in a byte."""
    if (found := byte_codes(arrays)) is None:
        return None
    codes, classes = found
    names = tuple(map(label_name if isinstance(classes[0], bool) else "{:.0f}".format, classes))
    return Labels(codes, names, classes, [])


def _whole_numbers(columns: Sequence[Column]) -> Labels | None:
    """Other whole numbers need none of the checks that text does."""
    numbered = number_integers(columns, densely=True)
    if numbered is None:
        return None
    codes, found = numbered
    if len(found) > MOST_CLASSES:
        raise _too_many(
            max(columns, key=lambda column: len(np.unique(plain_values(column)[: 4 * MOST_CLASSES])))
        )
    has_floats = any(plain_values(column).dtype.kind == "f" for column in columns)
    values = tuple(found.astype(float if has_floats else np.int64).tolist())
    codes = [own.astype(code_type(len(found)), copy=False) for own in codes]
    return Labels(codes, tuple(map(str, found.tolist())), values, [])


def _any_labels(columns: Sequence[Column], any_words: bool) -> Labels:
    found = in_parallel(_find, columns, len(columns[0]))
    notes = [*check_missing(found), *(part.note for part in found if part.note)]
    names = {name for part in found for name in part.names}
    if len(names) > MOST_CLASSES:
        raise _too_many(columns[-1])
    if names & {"0", "1"} and names <= {*BOOLEANS, "0", "1"}:
        found = [part._replace(names=[BOOLEANS.get(name, name) for name in part.names]) for part in found]
    check_classes(found)
    check_strays(found, any_words)
    ordered = natural_order({name for part in found for name in part.names})
    order = {name: code for code, name in enumerate(ordered)}
    values = {n: v for part in reversed(found) for n, v in zip(part.names, part.values, strict=True)}
    kind = code_type(len(order))
    codes: list[Ints] = [
        np.array([order[name] for name in part.names], kind).take(part.codes) for part in found
    ]
    classes = tuple(values[n].item() if isinstance(values[n], np.generic) else values[n] for n in order)
    return Labels(codes, tuple(order), classes, notes)


def _find(column: Column) -> DistinctLabels:
    codes, values = distinct(column, MOST_CLASSES)
    if codes is None:
        raise _too_many(column)
    inner = list(map(unwrapped, values))
    notes = (
        wrapper_note(column, a, b)
        for a, b in zip(values, inner, strict=True)
        if a is not b and a.strip() != b
    )
    return DistinctLabels(column, codes, inner, list(map(label_name, inner)), next(notes, None))


def _too_many(column: Column) -> InputError:
    return InputError(
        f"{column.label} has more than {MOST_CLASSES:,} different labels, the limit. If these are ids, choose"
        " another column; if they are quantities, use --task regression."
    )
