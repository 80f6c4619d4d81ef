"""Keys as numbers that are the same in every part and release, and do not spell the keys out."""

import numpy as np

from tolok.common.arrays import Array, Bools, Ints
from tolok.io.columns.cells import (
    MISSING,
    distinct_in_array,
    holds_lists,
    integers_of,
    require_flat,
    text_of,
)
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.keys import key_text
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column
from tolok.kernels.hashing import hash_texts

MIXER = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads low bits to the high ones
GLANCE = 20_000
LONG_TEXT = 200  # characters
MASK = "\ue000"  # a private character, with which no real name starts


def stable_hashes(column: Column) -> tuple[Ints, Bools]:
    """A hash of each cell's text, and whether the cell is missing."""
    require_flat(column)
    codes, firsts = distinct_in_array(_quick_keys(column), len(column))
    text, hashes = key_text(column.take(firsts), ""), np.empty(len(firsts), np.int64)
    joined = np.frombuffer(text.str.join("").item().encode(), np.uint8)
    hash_texts(joined, text.str.len_bytes().to_numpy().astype(np.int64), hashes)
    if (is_masked := text.str.starts_with(MASK)).any():
        stored = text.filter(is_masked).str.slice(len(MASK)).str.to_integer(strict=False)
        hashes[is_masked.to_numpy()] = stored.fill_null(0)
    return hashes[codes], text.is_in(list(MISSING)).to_numpy()[codes]


def repeats(column: Column) -> bool:
    """Whether any cell is written like another."""
    keys = _quick_keys(column)
    if any(map(_has_twins, (keys[:GLANCE], keys))):
        return True
    return _has_masks(column) and _has_twins(stable_hashes(column)[0])  # a name may stand beside its mask


def _has_masks(column: Column) -> bool:
    if getattr(column.values.dtype, "kind", "") == "O":  # long texts would be slow to copy to Polars
        return any(isinstance(cell, str) and cell.startswith(MASK) for cell in column.values)
    return integers_of(column) is None and text_of(column).str.starts_with(MASK).any()


def _has_twins(keys: Array) -> bool:
    return bool((np.diff(np.sort(keys)) == 0).any())


def _quick_keys(column: Column) -> Array:
    """Numbers that are equal for cells that are written alike."""
    if "quick keys" not in column.cache:
        column.cache["quick keys"] = _hashed(column) if (numbers := integers_of(column)) is None else numbers
    return column.cache["quick keys"]


def _hashed(column: Column) -> Array:
    values = column.values
    if not isinstance(values, np.ndarray):
        return (text_of(column) if values.dtype.is_object() else values).hash().to_numpy()
    is_long = any(isinstance(cell, str) and len(cell) > LONG_TEXT for cell in values[:10])
    if is_long and set(map(type, values)) == {str}:  # copying these to Polars costs more than hashing them
        return np.array([hash(cell.strip().replace("\xa0", " ")) for cell in values])
    return text_of(column).hash().to_numpy()


def masked(column: Column) -> Column:
    """Texts that have the hashes of these cells, and can be stored in their place."""
    hashes, is_missing = (each.tolist() for each in stable_hashes(column))
    texts = [None if gap else f"{MASK}{each}" for each, gap in zip(hashes, is_missing, strict=True)]
    return column_of(texts, column.name)


def for_storing(column: Column) -> Column:
    """A column that is kept only for its name: a time as it is, and an entity without its names."""
    suspect = suspect_named(column.name)
    if suspect is None or suspect.kind != "groups" or holds_lists(column):
        return column
    return masked(column)
