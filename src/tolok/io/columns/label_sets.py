"""Several labels per row, from lists, indicator matrices or text such as "a;b", as indicator matrices."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.indicators import indicators, is_mostly_empty
from tolok.io.columns.cells import ALWAYS_MISSING, distinct, first_row, holds_lists, missing_error, spelled
from tolok.io.columns.labels import Labels, encode_labels, label_name
from tolok.io.columns.numbers import to_floats
from tolok.io.columns.placeholders import without_placeholders
from tolok.io.columns.sequences import is_sequence, refuse_sequences, sequence_error
from tolok.io.columns.settling import known_elsewhere, note_answer
from tolok.io.readers.memory import MOST_DENSE_CELLS
from tolok.io.readers.table import Column, Origin

_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)|\(\)|(?:frozen)?set\(.*\)|c\(.*,.*\)", re.DOTALL)
_UNQUOTED = r"(?:[-\d\s.]|True|False|(?<=[\d.])e[-+])*"  # the items as NumPy prints them
SEPARATORS = ";|,"  # the first that occurs separates, and the others belong to labels
_ITEM = re.compile(r"""(?:np\.\w+\(|b(?=['"]))?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,()]+)\)?""")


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
        re.search("['\",]", t) or re.fullmatch(_UNQUOTED, t[1:-1]) for t in texts
    )


def encode_label_sets(
    truth: Column, *others: Column, named: Collection[str] = (), sparse: bool = False
) -> Labels:
    """One uint8 matrix for each column, with a row for each case and a column for each name.

    A word such as none stays a label if something is `named` after it: a class, or a column of scores.
    If they may be `sparse`, matrices that are large and mostly empty are.
    """
    columns = (truth, *others)
    matrices = [_indicators(column) for column in columns]
    if all(matrix is not None for matrix in matrices):
        return _aligned(columns, matrices)
    members = [listed_labels(column, matrix) for column, matrix in zip(columns, matrices, strict=True)]
    members, notes = without_placeholders(members, named, holds_label_sets(truth))
    labels = encode_labels(*[cells for _, cells in members], any_words=True)
    _refuse_unsplit(columns, members, labels)
    shape = len(truth), len(labels.names)
    sparse = sparse and is_mostly_empty(shape, max(len(rows) for rows, _ in members))
    if not sparse and len(truth) * len(labels.names) > MOST_DENSE_CELLS:
        raise InputError(
            f"{truth.label}: {len(truth):,} rows of {len(labels.names):,} labels are more than"
            f" {MOST_DENSE_CELLS:,} cells, the limit. Evaluate them in batches."
        )
    filled = []
    for (rows, cells), codes in zip(members, labels.codes, strict=True):
        matrix = indicators(rows, codes, shape, sparse)
        filled.append(matrix if sparse else matrix.view(np.uint8))
        distinct_cells = matrix.nnz if sparse else int(np.count_nonzero(matrix))
        refuse_sequences(cells, rows, codes, labels.names, distinct_cells < len(rows))
    return labels._replace(codes=filled, notes=notes + labels.notes)


def _refuse_unsplit(columns: tuple[Column, ...], members: list[tuple[Ints, Column]], labels: Labels) -> None:
    """Refuse a label that may be several.

    Where no row has two labels, 'a b' or 'a/b' may be two, if its words make up other labels too.
    """
    known = set(labels.names)
    for column, (rows, cells), codes in zip(columns, members, labels.codes, strict=True):
        if holds_label_sets(column) or (np.diff(rows) == 0).any():
            continue
        split = {code: re.split(r"[\s/+]+", labels.names[code]) for code in np.unique(codes)}
        are_combined = len({word for words in split.values() for word in words}) < len(split)
        for code, words in split.items():
            is_several = are_combined or known.issuperset(words) or is_sequence(labels.names[code])
            if len(words) > 1 and is_several:
                raise InputError(
                    f"{cells.where(first_row(codes == code))}: {quoted(labels.names[code])} could be several"
                    " labels or one. Separate labels with ; or |, or write each row as a list: ['a', 'b']."
                )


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
    row, at = np.argwhere(wrong)[0]
    fault = f"{numbers[row, at]:g} is not 0 or 1"
    if column.headers or (numbers % 1).any():
        raise InputError(f"{column.where(row)}: {fault}. Are these scores? Name them with --score-col.")
    if (np.diff(np.sort(numbers, axis=1), axis=1) == 0).any():
        raise sequence_error(column.where(row), f"{fault}, and rows repeat a number, as scores or tags do")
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


def listed_labels(column: Column, matrix: Array | None = None) -> tuple[Ints, Column]:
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


def separators_shown(column: Column) -> set[str]:
    return _separators_in([spelled(value) or "" for value in distinct(column, len(column))[1]])


def _separators_in(texts: list[str]) -> set[str]:
    bare = "".join(text for text in texts if not _BRACKETED.fullmatch(text))
    return {mark for mark in SEPARATORS if mark in bare}


def _split_text(column: Column) -> tuple[Ints, Array]:
    """Split text into labels.

    Each distinct cell is split once. An empty cell of a file is a row without labels.
    """
    codes, values = distinct(column, len(column))
    assert codes is not None
    texts = [spelled(value) or "" for value in values]
    in_file = column.origin is not None and column.origin.is_file
    for code, (value, text) in enumerate(zip(values, texts, strict=True)):
        if text in ALWAYS_MISSING and (text or not (in_file or isinstance(value, str))):
            raise missing_error(column, first_row(codes == code), value)
    shown = _separators_in(texts)
    separator = min(shown | known_elsewhere("separator", column), key=SEPARATORS.index, default=";")
    note_answer("separator", column, [separator] if shown else [])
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
        text, separator = re.sub(r"^\w+\(\{?(.*?)\}?\)$", r"[\1]", text)[1:-1], ","
        if "'" in text or '"' in text or re.fullmatch(_UNQUOTED, text):  # as Python or NumPy print them
            items = _ITEM.findall(text)
            return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]
    return [item for item in text.split(separator) if item.strip()]
