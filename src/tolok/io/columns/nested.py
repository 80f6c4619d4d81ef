"""A field within the cells of a column, named by a dotted path such as scores.judge.value."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from tolok.io.columns.cells import holds_lists
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Table


def column_at(table: Table, path: str) -> Column | None:
    """The column of this name, or else the field that the path leads to. None if no row has it."""
    if found := table.find(path):
        return table[found]
    for head, rest in _splits(path):
        if found := table.find(head):
            outer = table[found]
            cells = outer.values.to_list() if hasattr(outer.values, "to_list") else outer.values.tolist()
            values = [field_at(_decoded(cell), rest) for cell in cells]
            if any(each is not None for each in values):
                return Column(path, column_of(values, path).values, outer.origin, outer.index)
    return None


def is_nested(column: Column) -> bool:
    """Whether the cells hold lists or records."""
    values = column.values
    is_object = getattr(values.dtype, "kind", "") == "O"
    first = next((each for each in values if each is not None), None) if is_object else None
    return holds_lists(column) or isinstance(first, Mapping | list | tuple)


def _splits(path: str) -> list[tuple[str, str]]:
    """Each way to cut a path at a dot, since a key may hold dots itself."""
    return [(path[:at], path[at + 1 :]) for at, mark in enumerate(path) if mark == "."]


def _decoded(cell: Any) -> Any:
    """A CSV file holds nested values as JSON text."""
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(cell)
    return cell


def field_at(value: Any, path: str) -> Any:
    """What a dotted path leads to within one value, or None."""
    if (found := _child(value, path)) is not None:
        return found
    at = path.find(".")
    while at >= 0 and (found := _child(value, path[:at])) is None:
        at = path.find(".", at + 1)
    return None if found is None else field_at(found, path[at + 1 :])


def _child(value: Any, key: str) -> Any:
    if type(value) is dict or isinstance(value, Mapping):
        return value.get(key)
    is_list = isinstance(value, Sequence) and not isinstance(value, str)
    return value[int(key)] if is_list and key.isdecimal() and int(key) < len(value) else None
