"""Values that were saved in their wrappers: tensor(3.5), np.str_('cat'), b'cat' and lists of one."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from tolok.common.errors import quoted
from tolok.io.columns.cells import MISSING, distinct, holds_lists, spelled
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column

GLANCE = 200
_QUOTED = r"""b?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|nan|inf)"
_SCALAR = rf"(?:{_NUMBER}|True|False|{_QUOTED})"
_VALUE = rf"({_SCALAR}|\[[^()]*\])"
_NAME = r"(?:(?:np|numpy)\.\w+|[\w.]{0,20}(?i:tensor|array|vector)\w{0,20}|matrix|Decimal)"
_OPTION = r"\w+=(?:[\w.]*\([^()]*\)|\[[^\[\]]*\]|[^,()\[\]]+)"  # device='cuda:0', shape=(2,)
# The value comes first, except where TensorFlow and Paddle print it last.
_CALL = (
    rf"{_NAME}\(\s*(?:{_OPTION},\s*)*{_VALUE}\s*(?:,\s*{_OPTION})*\)"
    rf"|<tf\.Tensor: [^<>]*?numpy=\s*(?:\w+\()?{_VALUE}[^<>]*>"
    r"|(?:np|numpy)\.(True|False|nan)_?"
)
_BATCH_OF_ONE = r"\[\s*(\[[^\[\]]*\])\s*\]"
_LIST_OF_ONE = rf"\[\s*({_SCALAR}|true|false)\s*\]|\(({_SCALAR}),\)|\{{({_SCALAR})\}}"


def unwrapped(value: Any) -> Any:
    """What a printed tensor, array, NumPy scalar or byte string holds, as text. Other cells are unchanged."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not text.endswith((")", "]", ">", "_", "'", '"', ".nan")):
        return value
    if call := re.fullmatch(_CALL, text):
        return _literal(_without_calls(_inside(call)))
    if text.startswith(("[", "(")):
        return _without_calls(text)
    return _literal(text) if text.startswith("b") and re.fullmatch(_QUOTED, text) else value


def bare(column: Column, notes: list[str]) -> Column:
    """The column without the wrappers of its cells, which a note then shows."""
    sample = _sample(column)
    if any(map(_is_tensor, sample)):
        cells = [_from_tensor(cell) if _is_tensor(cell) else cell for cell in column.values]
        return _with_values(column, column_of(cells, column.label).values)
    example = next((cell for cell in sample if isinstance(cell, str) and _is_wrapped(cell)), None)
    if example is None:
        return column
    notes.append(wrapper_note(column, example, unwrapped(example)))
    return _mapped(column, unwrapped)


def only_values(column: Column, notes: list[str]) -> Column:
    """The one value of each row, if every row is a list of one. Otherwise the column itself."""
    if holds_lists(column):
        return _only_items(column, notes)
    example = next((cell for cell in _sample(column) if not _is_gap(cell)), None)
    if not _is_list_of_one(example):
        return column
    if not all(_is_list_of_one(cell) or _is_gap(cell) for cell in distinct(column, len(column))[1]):
        return column
    notes.append(wrapper_note(column, example, _only_item(example)))
    return _mapped(column, _only_item)


def wrapper_note(column: Column, cell: Any, value: Any) -> str:
    return f"Cells such as {quoted(cell)} in {column.label} are read as the value inside, {quoted(value)}."


def _inside(match: re.Match[str]) -> str:
    return next(group for group in match.groups() if group)


def _without_calls(text: str) -> str:
    text = re.sub(_CALL, _inside, text)
    while batch := re.fullmatch(_BATCH_OF_ONE, text):
        text = batch[1]
    return text


def _literal(text: str) -> str:
    """Text without its quotes and escapes."""
    if text.endswith(("'", '"')):
        with suppress(SyntaxError, ValueError):
            return spelled(ast.literal_eval(text)) or ""
    return text


def _is_wrapped(text: str) -> bool:
    return bool(unwrapped(text).strip() != text.strip())


def _is_tensor(cell: Any) -> bool:
    return hasattr(cell, "shape") and not isinstance(cell, np.generic)


def _from_tensor(cell: Any) -> Any:
    """The numbers of a tensor in memory, with every digit and without a batch axis of one."""
    values = cell.tolist() if hasattr(cell, "tolist") else np.asarray(cell).tolist()
    return np.squeeze(values).tolist()


def _is_gap(cell: Any) -> bool:
    return (spelled(cell) or "") in MISSING


def _is_list_of_one(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip()[:1] in "[({" and _only_item(cell) is not cell


def _only_item(cell: Any) -> Any:
    match = re.fullmatch(_LIST_OF_ONE, cell.strip()) if isinstance(cell, str) else None
    return _literal(_inside(match)) if match else cell


def _only_items(column: Column, notes: list[str]) -> Column:
    values = column.values
    if isinstance(values, np.ndarray):
        return column  # the readers give a matrix of one column as a column
    while values.dtype.to_python() is list:
        lists = values.arr.to_list() if hasattr(values.dtype, "size") else values
        if not (lists.list.len() == 1).all():
            break
        values = lists.list.first()
    if values is column.values:
        return column
    notes.append(f"Each list in {column.label} has one item, and is read as that item.")
    return _with_values(column, values)


def _sample(column: Column) -> list[Any]:
    """Cells from all over a column of text or objects. Numbers and lists have no wrappers."""
    values = column.values
    step = len(values) // GLANCE | 1
    if isinstance(values, np.ndarray):
        return values[::step].tolist() if values.ndim == 1 and values.dtype.kind in "OU" else []
    return values[::step].to_list() if values.dtype.to_python() in (str, object) else []


def _mapped(column: Column, change: Callable[[object], object]) -> Column:
    codes, cells = distinct(column, len(column))
    return _with_values(column, np.fromiter(map(change, cells), object, len(cells))[codes])


def _with_values(column: Column, values: Any) -> Column:
    return Column(column.name, values, column.origin, column.index, column.headers)
