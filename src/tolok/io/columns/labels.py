"""Class labels as small whole numbers, with one vocabulary for the truth and the predictions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import SPAN, in_parallel, spans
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
from tolok.kernels import encoding

MOST_CLASSES = 100_000
_GLANCE = 4096  # rows

# 1.0, 1,0 and NumPy's 1.000e+00, but not codes such as 007 and 1E3.
_SPELLED_OUT = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,39})(?:\.0*|,00?|(?:\.[0-9]{1,40})?[eE][-+][0-9]{2})?")
_NARROWED = frozenset(map(np.dtype, ["int64", "int32", "uint8", "float64", "float32"]))


@dataclass(frozen=True)
class Coded:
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
        small_numbers([plain_values(column) for column in columns])
        or _whole_numbers(columns)
        or _any_labels(columns, any_words)
    )


def small_numbers(arrays: list[Any]) -> Labels | None:
    """The usual case in one pass: whole numbers that fit in a byte."""
    for values in arrays:
        if not (isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf"):
            return None
        if not len(values):
            return None
    for low in (0, -1):
        seen = np.zeros(256, np.uint8)
        codes = [np.empty(len(values), np.uint8) for values in arrays]
        if _narrow_all(arrays, low, codes, seen):
            kinds = "".join([values.dtype.kind for values in arrays])
            names, classes, renumbering = _classes_seen(seen.tobytes(), low, kinds)
            if renumbering:
                parts = [own[span] for own in codes for span in spans(len(own), 4 * SPAN)]
                in_parallel(partial(encoding.renumber, numbers=renumbering), parts, len(codes[0]))
            return Labels(codes, names, classes, [])
    return None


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


def _narrow_all(arrays: list[Array], low: int, codes: list[Ints], seen: Array) -> bool:
    for values, out in zip(arrays, codes, strict=True):  # the first rows show most misfits
        if not _narrow(values[:_GLANCE], low, out, seen):
            return False
    rows = max(map(len, arrays))
    if rows <= _GLANCE:
        return True
    jobs = [
        (values[span], out[span])
        for values, out in zip(arrays, codes, strict=True)
        for span in spans(len(values))
    ]
    return all(in_parallel(lambda job: _narrow(job[0], low, job[1], seen), jobs, rows))


def _narrow(values: Array, low: int, out: Ints, seen: Array) -> bool:
    if values.dtype == bool:
        values = values.view(np.uint8)
    elif values.dtype not in _NARROWED:
        values = values.astype(np.int32 if values.dtype.kind == "i" and values.itemsize < 4 else np.float64)
    return encoding.narrow(values, low, out, seen)


@lru_cache(maxsize=256)
def _classes_seen(seen: bytes, low: int, kinds: str) -> tuple[tuple[str, ...], tuple[Any, ...], bytes | None]:
    present = [code for code in range(256) if seen[code]]
    kind = float if "f" in kinds else int if kinds.strip("b") else bool
    values = tuple(kind(code + low) for code in present)
    has_gaps = present[-1] >= len(present)
    renumbering = bytes.maketrans(bytes(present), bytes(range(len(present)))) if has_gaps else None
    return tuple(map(label_name, values)), values, renumbering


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
