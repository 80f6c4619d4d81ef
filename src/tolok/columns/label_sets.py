"""Several labels per row, from lists, indicator matrices or text such as "a;b", as indicator matrices."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from tolok.columns.cells import ALWAYS_MISSING, distinct, first_row, holds_lists, missing_error, spelled
from tolok.columns.labels import Labels, encode_labels, label_name
from tolok.columns.numbers import to_floats
from tolok.columns.sequences import PADS, sequence_error, tag_among
from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.readers.memory import MOST_DENSE_CELLS
from tolok.readers.table import Column, Origin

_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)|\(\)|set\(\)", re.DOTALL)
_ITEM = re.compile(r"""(?:np\.\w+\(|b(?=['"]))?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,()]+)\)?""")
_NO_LABEL = re.compile(
    r"(?i)[(<\[_]*(?:none|nil|empty|nothing|no[ _-]?(?:label|tag|class|prediction|match)s?|tidak[ _]ada|kosong"
    r"|-+|\u2013|\u2014|\u2205)[)>\]_]*\.?"
)


def holds_label_sets(column: Column) -> bool:
    """True for lists, matrices, and text in which every cell is a list in brackets."""
    if holds_lists(column):
        return True
    head = column.values[:100]
    if not len(head) or not isinstance(head[0], str) or not _BRACKETED.fullmatch(head[0].strip()):
        return False
    texts = [spelled(value) or "[]" for value in head]
    # Tokens such as [CLS] are single labels: a list shows itself by quotes, commas, numbers or emptiness.
    return all(map(_BRACKETED.fullmatch, texts)) and any(
        re.search(r"""['",]|^.[-\d\s.]*.$""", t) for t in texts
    )


def encode_label_sets(truth: Column, *others: Column, named: Collection[str] = ()) -> Labels:
    """One uint8 matrix for each column, with a row for each case and a column for each name.

    A word such as none stays a label if something is `named` after it: a class, or a column of scores.
    """
    columns = (truth, *others)
    matrices = [_indicators(column) for column in columns]
    if all(matrix is not None for matrix in matrices):
        return _aligned(columns, matrices)
    members = [_members(column, matrix) for column, matrix in zip(columns, matrices, strict=True)]
    members, notes = _without_placeholders(columns, members, named)
    labels = encode_labels(*[cells for _, cells in members], any_words=True)
    _refuse_spaced(columns, members, labels)
    if len(truth) * len(labels.names) > MOST_DENSE_CELLS:
        raise InputError(
            f"{truth.label}: {len(truth):,} rows of {len(labels.names):,} labels are more than"
            f" {MOST_DENSE_CELLS:,} cells, the limit. Evaluate them in batches."
        )
    filled = [np.zeros((len(column), len(labels.names)), np.uint8) for column in columns]
    for matrix, (rows, cells), codes in zip(filled, members, labels.codes, strict=True):
        matrix[rows, codes] = 1
        _refuse_sequences(cells, rows, codes, labels.names, np.count_nonzero(matrix) < len(rows))
    return labels._replace(codes=filled, notes=notes + labels.notes)


def _without_placeholders(
    columns: tuple[Column, ...], members: list[tuple[Ints, Column]], named: Collection[str]
) -> tuple[list[tuple[Ints, Column]], list[str]]:
    """A row that holds only a word such as none has no labels, unless the truth uses the word as a label."""
    kept, notes, are_labels = [], [], set()
    for column, (rows, cells) in zip(columns, members, strict=True):
        codes, values = distinct(cells, len(cells))
        keep = np.ones(len(rows), bool)
        for code, word in enumerate(map(label_name, values)):
            if word in are_labels or not _NO_LABEL.fullmatch(word):
                continue
            own = codes == code
            is_alone = np.bincount(rows)[rows[own]] == 1
            is_listed = holds_lists(column) or holds_label_sets(column.take(rows[own]))
            if _is_named(word, named) or (column is columns[0] and (is_listed or not is_alone.all())):
                are_labels.add(word)
                notes.append(f"{quoted(word)} in {column.label} is read as a label; [] means no labels.")
            elif is_alone.all():
                keep &= ~own
                notes.append(f"{quoted(word)} in {column.label} is read as no labels.")
            else:
                raise InputError(
                    f"{column.where(rows[own][first_row(~is_alone)])}: {quoted(word)} stands beside a label,"
                    " and is no label in the truth. Take it out, or list it in classes if it is one."
                )
        kept.append((rows, cells) if keep.all() else (rows[keep], cells.take(keep)))
    return kept, notes


def _is_named(word: str, names: Collection[str]) -> bool:
    """Whether a name is the word, or has it as p_none does."""
    pattern = re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", re.IGNORECASE)
    return any(map(pattern.search, names))


def _refuse_spaced(columns: tuple[Column, ...], members: list[tuple[Ints, Column]], labels: Labels) -> None:
    """Where no row has two labels, 'a b' beside 'a' and 'b' may be two with a blank between them."""
    known = set(labels.names)
    for column, (rows, cells), codes in zip(columns, members, labels.codes, strict=True):
        if holds_label_sets(column) or (np.diff(rows) == 0).any():
            continue
        for code in np.unique(codes):
            words = labels.names[code].split()
            if len(words) > 1 and (known.issuperset(words) or all(map(str.isdigit, words))):
                raise InputError(
                    f"{cells.where(first_row(codes == code))}: {quoted(labels.names[code])} could be several"
                    " labels or one. Separate labels with ; or |, or write each row as a list: ['a', 'b']."
                )


def _refuse_sequences(cells: Column, rows: Ints, codes: Ints, names: tuple[str, ...], repeats: bool) -> None:
    """`cells` are the labels of all rows, end to end."""

    def refuse(name: str, fault: str) -> InputError:
        return sequence_error(cells.where(first_row(codes == names.index(name))), f"{quoted(name)} {fault}")

    own = [names[code] for code in np.flatnonzero(np.bincount(codes))]
    if tag := tag_among(own):
        raise refuse(tag, "is a tag in a sequence")
    if pads := sorted(PADS.intersection(own)):
        raise refuse(pads[0], "pads a sequence")
    if repeats:
        again = np.ones(len(rows), bool)
        again[np.unique(rows * len(names) + codes, return_index=True)[1]] = False
        at = first_row(again)
        raise sequence_error(cells.where(at), f"the list repeats {quoted(names[codes[at]])}")


def _indicators(column: Column) -> Array | None:
    """The column as a matrix of 0 and 1, if it is one. Rows of other whole numbers list their labels."""
    values = column.values
    if isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind in "biu":
        numbers = values
    elif holds_lists(column) or holds_label_sets(column):
        try:
            numbers = to_floats(column)
        except InputError:
            if column.headers or (isinstance(values, np.ndarray) and values.dtype.kind == "f"):
                raise
            return None
    else:
        return None
    if numbers.ndim != 2 or numbers.shape[1] < 2:
        return None
    wrong = (numbers != 0) & (numbers != 1)
    if not wrong.any():
        return np.ascontiguousarray(numbers, np.uint8)
    if column.headers or (numbers % 1).any():
        row, at = np.argwhere(wrong)[0]
        raise InputError(f"{column.where(row)}: {numbers[row, at]:g} is not 0 or 1. Are these scores?")
    return None


def _aligned(columns: tuple[Column, ...], matrices: list[Any]) -> Labels:
    width = matrices[0].shape[1]
    named = next((column for column in columns if column.headers), columns[0])
    names = named.headers or tuple(map(str, range(width)))
    for at, column in enumerate(columns):
        if matrices[at].shape[1] != width:
            raise InputError(
                f"{columns[0].label} has {width} labels, but {column.label} has {matrices[at].shape[1]}."
            )
        if column.headers and set(column.headers) == set(names):
            order = [column.headers.index(name) for name in names]
            matrices[at] = np.ascontiguousarray(matrices[at][:, order])
        elif column.headers and not set(column.headers).isdisjoint(names):
            raise InputError(
                f"{named.label} has the labels {listing(names)},"
                f" but {column.label} has {listing(column.headers)}."
            )
    return Labels(
        matrices, tuple(map(label_name, names)), names if named.headers else tuple(range(width)), []
    )


def _members(column: Column, matrix: Array | None) -> tuple[Ints, Column]:
    """Every label of every row: the rows, and the labels as a column that still knows its lines."""
    values = column.values
    if matrix is not None:
        rows, cells = np.nonzero(matrix)
        cells = np.array(column.headers, object)[cells] if column.headers else cells
    elif not holds_lists(column):
        rows, cells = _split_text(column)
    elif isinstance(values, np.ndarray):
        rows, cells = np.repeat(np.arange(len(values)), values.shape[1]), values.ravel()
    else:
        if values.dtype.to_python() is dict:
            raise InputError(f"{column.label} holds records. Give a list of labels in each row.")
        if values.null_count():
            raise missing_error(column, first_row(values.is_null()))
        lists = values.arr.to_list() if hasattr(values.dtype, "size") else values
        lengths = lists.list.len().to_numpy()
        rows, cells = np.repeat(np.arange(len(lists)), lengths), lists.filter(lengths > 0).explode()
    origin = (column.origin or Origin(column.name)).take(rows)
    return rows, Column(column.name, cells, origin)


def _split_text(column: Column) -> tuple[Ints, Array]:
    """Each distinct cell is split once. An empty cell of a file is a row without labels."""
    codes, values = distinct(column, len(column))
    assert codes is not None
    texts = [spelled(value) or "" for value in values]
    in_file = column.origin is not None and column.origin.is_file
    for code, (value, text) in enumerate(zip(values, texts, strict=True)):
        if text in ALWAYS_MISSING and (text or not (in_file or isinstance(value, str))):
            raise missing_error(column, first_row(codes == code), value)
    separator = next((mark for mark in ";|," if any(mark in text for text in texts)), ";")
    sets = []
    for code, text in enumerate(texts):
        try:
            sets.append(_items(text, separator))
        except (ValueError, SyntaxError):
            where = column.where(first_row(codes == code))
            raise InputError(f"{where}: {quoted(text)} is not a list of labels such as ['a', 'b'].") from None
    sizes = np.array([len(items) for items in sets], np.intp)
    rows = np.repeat(np.arange(len(codes)), sizes[codes])
    shifts = (np.cumsum(sizes) - sizes)[codes] - (np.cumsum(sizes[codes]) - sizes[codes])
    items = np.array([item for items in sets for item in items], object)
    return rows, items[np.arange(len(rows)) + shifts[rows]]


def _items(text: str, separator: str) -> list[str]:
    if _BRACKETED.fullmatch(text):
        text, separator = text.removeprefix("set")[1:-1], ","
        if "'" in text or '"' in text or re.fullmatch(r"[-\d\s.]*", text):  # as Python or NumPy print them
            items = _ITEM.findall(text)
            return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]
    return [item for item in text.split(separator) if item.strip()]
