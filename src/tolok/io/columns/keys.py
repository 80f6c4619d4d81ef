"""Ids, groups and slices, which match by their exact text and may be as many as the rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from tolok.common.arrays import Ints
from tolok.io.columns.cells import (
    distinct,
    distinct_in_array,
    first_row,
    integers_of,
    missing_error,
    number_integers,
    require_flat,
    spelled,
    split_like,
    text_of,
)
from tolok.io.columns.key_spelling import may_be_respelled, require_exact, respelled
from tolok.io.columns.labels import Coded, code_type, natural_order
from tolok.io.readers.table import Column

if TYPE_CHECKING:
    import polars as pl

FEW_KEYS = 5_000  # up to here the names are handled one by one
_BOOLEANS = frozenset({"true", "True", "TRUE", "false", "False", "FALSE"})


class LazyNames(Sequence[str]):
    """Names that become Python strings only when they are looked at."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: Any) -> Any:
        return tuple(LazyNames(self.values[at])) if isinstance(at, slice) else str(self.values[int(at)])

    def __iter__(self) -> Iterator[str]:
        is_array = isinstance(self.values, np.ndarray)
        return map(str, self.values.tolist() if is_array else self.values.to_list())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and tuple(self) == tuple(other)


def number_keys(columns: Sequence[Column], missing: str | None) -> tuple[list[Ints], Sequence[str]]:
    """Each row's position among the names, and the names in natural order."""
    for column in columns:
        require_flat(column)
        if missing is None:  # a column to slice by may hold amounts
            require_exact(column)
    numbered = number_integers(columns)
    if numbered is None and (few := _number_few(columns, missing)):
        return few
    codes, found = numbered or _number_texts(columns, missing)
    return codes, tuple(LazyNames(found)) if len(found) <= FEW_KEYS else LazyNames(found)


def key_text(column: Column, missing: str | None = None) -> pl.Series:
    text = text_of(column)
    text = respelled(text) if integers_of(column) is None else text
    if not text.null_count():
        return text
    if missing is None:
        raise missing_error(column, first_row(text.is_null()))
    return text.fill_null(missing)


def comparable_keys(*columns: Column) -> list[pl.Series]:
    """The columns in one type, for a join."""
    import polars as pl

    for column in columns:
        require_exact(column)
    integers = [integers_of(column) for column in columns]
    if all(own is not None for own in integers):
        return [pl.Series(own) for own in integers]
    return [key_text(column) for column in columns]


def _number_few(columns: Sequence[Column], missing: str | None) -> tuple[list[Ints], Sequence[str]] | None:
    found = []
    for column in columns:
        step = len(column) // (4 * FEW_KEYS)
        if step > 4 and distinct(column.take(slice(None, None, step)), FEW_KEYS)[0] is None:
            return None  # in a sorted column, a count from the top would be slow to show it
        codes, values = distinct(column, FEW_KEYS)
        if codes is None or any(getattr(value, "tzinfo", None) for value in values[:2]):
            return None  # Python takes the hour that repeats in autumn for one
        texts = [spelled(value) for value in values]
        if may_be_respelled(texts):
            import polars as pl

            texts = respelled(pl.Series(texts, dtype=pl.String), glance=len(texts)).to_list()
        if None in texts and missing is None:
            raise missing_error(column, first_row(np.array([text is None for text in texts])[codes]))
        found.append((codes, [text or missing or "" for text in texts]))
    names = {name for _, own in found for name in own}
    if len({name.lower() for name in names & _BOOLEANS}) < len(names & _BOOLEANS):  # True beside true
        found = [(codes, [n.lower() if n in _BOOLEANS else n for n in own]) for codes, own in found]
        names = {name for _, own in found for name in own}
    ordered = natural_order(names - {missing}) + [name for name in names if name == missing]
    order = {name: code for code, name in enumerate(ordered)}
    return [np.array([order[n] for n in own], np.int32).take(codes) for codes, own in found], tuple(order)


def _number_texts(columns: Sequence[Column], missing: str | None) -> tuple[list[Ints], Any]:
    import polars as pl

    text = pl.concat([key_text(column, missing).rename("key") for column in columns])
    if not text.head(1).cast(pl.Int64, strict=False).null_count():
        numbers = text.cast(pl.Int64, strict=False)
        if not numbers.null_count() and (numbers.cast(pl.String) == text).all():
            parts = [Column("", part) for part in split_like(numbers.to_numpy(), columns)]
            return number_integers(parts) or ([], [])
    codes, firsts = number_texts(text)
    names = text.gather(firsts)
    order = names.arg_sort().to_numpy()
    if not (values := names.cast(pl.Float64, strict=False)).null_count():
        order = order[np.argsort(values.to_numpy()[order], kind="stable")]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return split_like(ranks.take(codes), columns), names.gather(order)


def number_texts(text: pl.Series) -> tuple[Ints, Ints]:
    """Each row's number among the distinct texts as they appear, and the first row of each."""
    for seed in count():
        codes, firsts = distinct_in_array(text.hash(seed).to_numpy(), len(text))
        if len(firsts) == len(text) or text.gather(firsts.take(codes)).equals(text):
            break  # no two texts shared a hash
    return codes, firsts


def encode_keys(*columns: Column, missing: str | None = None) -> list[Coded]:
    """Ids, groups or slices in one vocabulary. 7 matches "7" and 7.0, but not "007".

    An empty cell is an error, unless `missing` gives it a name.
    """
    codes, names = number_keys(columns, missing)
    return [Coded(own.astype(code_type(len(names)), copy=False), names) for own in codes]
