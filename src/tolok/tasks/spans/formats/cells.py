"""A cell holds one sentence's tags or spans: as a list, or as the text of one."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.io.columns.wrappers import unwrapped
from tolok.io.readers.table import Column

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;|\[\]()]+)""")
_NESTED = re.compile(r"\{|[\[(]\s*[\[({]")


def items_of(cell: Any) -> list[Any] | tuple[Any, ...]:
    """The tags or the spans in a cell. Raises `ValueError` if it holds no list."""
    if isinstance(cell, str):
        cell = _parsed(cell.strip())
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    elif hasattr(cell, "ents"):  # a Doc of spaCy's
        cell = cell.ents
    if _is_training_pair(cell):
        cell = cell[1]
    if isinstance(cell, Mapping):  # spaCy's entities, or its one group of spans
        cell = cell.get("entities", cell.get("ents", next(iter(cell.values())) if len(cell) == 1 else None))
    if not isinstance(cell, list | tuple):
        raise ValueError(cell)
    return cell


def _is_training_pair(cell: Any) -> bool:
    """Whether this is a text beside its annotations, as in spaCy's training data."""
    is_pair = isinstance(cell, list | tuple) and len(cell) == 2
    return is_pair and isinstance(cell[0], str) and isinstance(cell[1], Mapping)


def _parsed(text: str) -> Any:
    if not text:
        return None
    if text.startswith(("{", "[{")) and '"' in text[:3]:
        return json.loads(text)
    text = unwrapped(text)
    if not _NESTED.match(text):
        return ["".join(groups) for groups in _ITEM.findall(text)]
    try:
        return ast.literal_eval(re.sub(r"\}\s+\{", "}, {", text))  # NumPy prints no commas
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(text[:100_000])


def cells_of(values: Any) -> list[Any]:
    """A NumPy array, a Polars series or a sequence as Python values."""
    return values.to_list() if hasattr(values, "to_list") else list(values)


def sentences_of(column: Column) -> list[Any]:
    """The list in each cell."""
    cells = cells_of(column.values)
    if set(map(type, cells)) <= {list, tuple} and not any(map(_is_training_pair, cells[:1])):
        return cells
    sentences = []
    for row, cell in enumerate(cells):
        try:
            sentences.append(items_of(cell))
        except (ValueError, RecursionError):
            is_empty = cell is None or cell != cell or str(cell).strip() == ""
            fault = "the value is missing" if is_empty else f"{quoted(cell)} is no list of tags or spans"
            raise InputError(
                f"{column.where(row)}: {fault}. Give a list for each sentence, or [] if it has no spans."
            ) from None
    if all(map(is_single, cells, sentences)):
        raise InputError(
            f"{column.label} has one tag in each row, so its sentences are not known. Give a list of tags "
            "for each sentence, or put an empty line after each sentence, as in a CoNLL file. To score "
            "tokens, and not entities, set --task multiclass."
        )
    return sentences


def is_single(cell: Any, items: Any) -> bool:
    """Whether a cell is one bare label, and no list."""
    return isinstance(cell, str) and len(items) == 1 and not cell.lstrip().startswith(("[", "(", "{"))


def is_span(item: Any) -> bool:
    return isinstance(item, dict | list | tuple | np.ndarray) or hasattr(item, "label_")
