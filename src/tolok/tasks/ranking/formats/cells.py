"""Take apart cells that each hold a list of items: real lists, rows of a matrix, or text such as "a|b|c"."""

import ast
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Bools, Ints
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import ALWAYS_MISSING, first_row, holds_lists, is_missing, text_of
from tolok.io.readers.table import Column, Origin

_BRACKETED = r"(?s)^(\[.*\]|\{.*\}|\(.*,.*\)|\(\)|set\(\))$"
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,()]+"""


class Split(NamedTuple):
    items: Column  # one after the other, each still knowing its line
    sizes: Ints  # how many each cell held
    separator: str | None = None
    padded: bool = False


def is_bracketed(column: Column) -> bool:
    """Whether the cells are lists, or look like lists that Python, NumPy or JSON wrote."""
    if holds_lists(column):
        return True
    head = [cell.strip() for cell in column.values[:100] if isinstance(cell, str) and cell]
    return bool(head) and all(re.match(_BRACKETED, cell) for cell in head)


def split(column: Column, separator: str | None = None, padding: bool = True) -> Split:
    """Split each cell into its items.

    `separator` is for text that shows none of its own; without one, that is divided at white space.
    """
    values, padded = column.values, False
    if isinstance(values, np.ndarray) and values.ndim == 2:
        empty = _padding(values) if padding else np.zeros((len(values), 0), bool)
        padded = bool(empty.any())
        cells = values[~empty] if padded else values.ravel()
        sizes = values.shape[1] - empty.sum(axis=1)
    else:
        if not holds_lists(column):
            values, separator = _split_text(column, separator)
        elif isinstance(values.dtype, pl.Array):
            values = values.arr.to_list()
        if not isinstance(values.dtype, pl.List) or values.dtype.inner.is_nested():
            raise InputError(
                f"{column.label} holds records or nested lists. Give a flat list of ids in each row."
            )
        sizes = values.list.len().fill_null(0).to_numpy().astype(np.int64)
        cells = values.filter(sizes > 0).explode()
    origin = (column.origin or Origin(column.name)).take(
        np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    )
    return Split(Column(column.name, cells, origin), sizes, separator, padded)


def _padding(matrix: Array) -> Bools:
    """The empty cells that end a row. Nearest-neighbour libraries fill short rows with -1."""
    if matrix.dtype.kind in "iuf":
        empty = (matrix == -1) | np.isnan(matrix) if matrix.dtype.kind == "f" else matrix == -1
    else:
        empty = np.frompyfunc(lambda cell: is_missing(cell) or cell in ("", -1), 1, 1)(matrix).astype(bool)
    return np.logical_and.accumulate(empty[:, ::-1], axis=1)[:, ::-1] if empty.any() else empty


def _split_text(column: Column, separator: str | None) -> tuple[pl.Series, str | None]:
    text = text_of(column)
    text = text.set(text.is_in(list(ALWAYS_MISSING)).fill_null(False), None)
    if is_bracketed(column):
        broken = ~text.str.contains(_BRACKETED) | text.str.contains(r"[ ,]\.\.\.[ ,\]]")
        if broken.any():
            row = first_row(broken.fill_null(False))
            raise InputError(
                f"{column.where(row)}: {quoted(text[row])} is not a whole list. Save the lists in full, "
                "for instance as Parquet or JSON."
            )
        text = text.str.strip_prefix("set").str.slice(1).str.head(-1)
        text = text.str.replace_all(r"np\.\w+\(([^()]*)\)", "${1}")
        if text.str.contains("""(^|,)\\s*['"]""").any():
            return _unquoted(column, text.str.extract_all(_ITEM)), None
        own = "," if text.str.contains(",", literal=True).any() else None
    else:
        marks = (mark for mark in (separator or "", "|", ";", ",") if mark.strip())
        own = next((mark for mark in marks if text.str.contains(mark, literal=True).any()), separator)
        separator = own or " "
    if own is None or own == " ":
        return text.str.extract_all(r"\S+"), separator
    return text.str.strip_chars(own + " ").replace("", None).str.split(own), separator


def _unquoted(column: Column, lists: pl.Series) -> pl.Series:
    item = pl.element()
    bare = pl.when(item.str.contains("""^['"]""")).then(item.str.slice(1).str.head(-1)).otherwise(item)
    cells = lists.explode()
    escaped = cells.filter(cells.str.contains(r"""^['"].*\\""")).unique().to_list()
    try:
        meant = {cell: _unescaped(cell) for cell in escaped}
    except (ValueError, SyntaxError):
        raise InputError(f"{column.label} holds a list with a broken escape. Save it again.") from None
    return lists.list.eval(item.replace_strict(meant, default=bare) if meant else bare)


def _unescaped(cell: str) -> str:
    # JSON may escape a slash, and writes a rare character as two halves.
    text = str(ast.literal_eval(cell.replace("\\/", "/")))
    return text.encode("utf-16", "surrogatepass").decode("utf-16")
