"""A table with a token in each row, in which empty rows end the sentences: CoNLL from a spreadsheet."""

import numpy as np

from tolok.common.arrays import Ints
from tolok.io.columns.cells import text_of
from tolok.io.columns.joined import parts_of
from tolok.io.readers.conll import RENAMED, per_sentence
from tolok.io.readers.table import Column, Table
from tolok.tasks.spans.formats.glance import may_be_tokens

LONGEST_MEAN = 200  # tokens; a stray empty line ends no sentence


def sentence_starts(table: Table, tags: list[str]) -> Ints | None:
    """The rows that follow an empty one, if this is such a table and has its tags in these columns."""
    parts = parts_of(table.origin)
    if all(part.numbers is None for part, _ in parts) or not table.origin.is_file or not table.has_header:
        return None
    if not tags or not all(may_be_tokens(table[name]) for name in tags):
        return None
    lines, breaks = _lines_taken(table), []
    for part, first in parts:
        if part.numbers is not None and len(part.numbers) > 1:
            empty = np.diff(part.numbers) - lines[first : first + len(part.numbers) - 1]
            breaks += list(first + 1 + np.flatnonzero(empty > empty.min()))  # a file may be double-spaced
    starts = np.union1d([first for _, first in parts], breaks).astype(np.int64)
    return starts if len(breaks) > 1 and len(table) <= LONGEST_MEAN * len(starts) else None


def _lines_taken(table: Table) -> Ints:
    """How many lines each row has. In a text file, a quoted cell may hold line ends."""
    lines = np.ones(len(table), np.int64)
    for name in table.names if table.origin.separator else ():
        lines += text_of(table[name]).str.count_matches("\n", literal=True).fill_null(0).to_numpy()
    return lines


def by_sentence(table: Table, starts: Ints, tags: list[str]) -> Table:
    """A row for each sentence."""
    origin = table.origin.take(starts)
    names = [RENAMED.get(name.casefold(), name) for name in table.names]

    def column(at: int) -> Column:
        cells = text_of(table[table.names[at]])
        return Column("", per_sentence(cells, starts, names[at] not in ("tokens", *tags)), origin)

    return Table(origin, names, len(starts), lambda positions: map(column, positions), table.notes)
