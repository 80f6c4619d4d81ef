"""Keys as numbers that are the same in every part and release, and do not spell the keys out."""

import numpy as np

from tolok.common.arrays import Bools, Ints
from tolok.io.columns.cells import MISSING, holds_lists, number_integers, require_flat
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.keys import key_text
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column
from tolok.kernels.hashing import hash_texts

MASK = "\ue000"  # a private character, with which no real name starts


def stable_hashes(column: Column) -> tuple[Ints, Bools]:
    """A hash of each cell's text, and whether the cell is missing."""
    require_flat(column)
    if (numbered := number_integers([column], densely=True)) and len(numbered[1]) < len(column):
        hashes, _ = stable_hashes(Column(column.name, numbered[1]))
        return hashes[numbered[0][0]], np.zeros(len(column), bool)
    text, hashes = key_text(column, ""), np.empty(len(column), np.int64)
    joined = np.frombuffer(text.str.join("").item().encode(), np.uint8)
    hash_texts(joined, text.str.len_bytes().to_numpy().astype(np.int64), hashes)
    if (is_masked := text.str.starts_with(MASK)).any():
        hashes[is_masked.to_numpy()] = (
            text.filter(is_masked).str.slice(len(MASK)).str.to_integer(strict=False).fill_null(0)
        )
    return hashes, text.is_in(list(MISSING)).to_numpy()


def _masked(column: Column) -> list[str | None]:
    """Texts that have the hashes of these cells, and can be stored in their place."""
    hashes, is_missing = (each.tolist() for each in stable_hashes(column))
    return [None if gap else f"{MASK}{each}" for each, gap in zip(hashes, is_missing, strict=True)]


def for_storing(column: Column) -> Column:
    """A column that is kept only for its name: a time as it is, and an entity without its names."""
    suspect = suspect_named(column.name)
    if suspect is None or suspect.kind != "groups" or holds_lists(column):
        return column
    return column_of(_masked(column), column.name)
