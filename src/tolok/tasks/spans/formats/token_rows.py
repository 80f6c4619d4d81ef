"""A table with a token in each row, in which empty rows end the sentences: CoNLL from a spreadsheet."""

import numpy as np

from tolok.common.arrays import Ints
from tolok.io.columns.cells import text_of
from tolok.io.readers.conll import RENAMED, per_sentence
from tolok.io.readers.table import Column, Table
from tolok.tasks.spans.formats.glance import holds_single_tags

LONGEST_MEAN = 200  # tokens; a stray empty line ends no sentence


def sentence_starts(table: Table, tags: list[str]) -> Ints | None:
    """The rows that follow an empty one, if this is such a table and has its tags in these columns."""
    if table.origin.numbers is None or not table.origin.is_file or not table.has_header:
        return None
    starts = np.append(0, np.flatnonzero(np.diff(table.origin.numbers) > 1) + 1)
    has_sentences = len(starts) > 2 and len(table) <= LONGEST_MEAN * len(starts)
    return starts if has_sentences and tags and all(holds_single_tags(table[name]) for name in tags) else None


def by_sentence(table: Table, starts: Ints, tags: list[str]) -> Table:
    """A row for each sentence."""
    origin = table.origin.take(starts)
    names = [RENAMED.get(name.casefold(), name) for name in table.names]

    def column(at: int) -> Column:
        cells = text_of(table[table.names[at]])
        return Column("", per_sentence(cells, starts, names[at] not in ("tokens", *tags)), origin)

    return Table(origin, names, len(starts), lambda positions: map(column, positions), table.notes)
