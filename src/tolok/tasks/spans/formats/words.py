"""The words of each sentence: that two tables agree on them, and those of some entities."""

from __future__ import annotations

from contextlib import suppress
from itertools import zip_longest
from typing import Any

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.columns import Rows, RowView
from tolok.tasks.spans.entities import Matches
from tolok.tasks.spans.formats.cells import cells_of, items_of, sentences_of

WORDS = ("tokens", "words", "text")


def words_in(table: Table) -> Column | None:
    """The tokens of each sentence, or its text."""
    return next((table[found] for name in WORDS if (found := table.find(name))), None)


def marked_words(view: RowView, sentence: Ints, found: Matches, are_tags: bool) -> list[str] | None:
    """The words of some entities, if a table has tokens for tags, or text for spans."""
    names = WORDS[:2] if are_tags else WORDS[2:]
    columns = (table[own] for table in view.rows.tables for name in names if (own := table.find(name)))
    if (column := next(columns, None)) is None:
        return None
    words, tags = (view.pick(each).take(sentence) for each in (column, view.rows.truth))
    places = list(map(slice, found.start.tolist(), found.end.tolist()))
    if not are_tags:
        return [str(text or "")[at] for text, at in zip(cells_of(words.values), places, strict=True)]
    with suppress(InputError):
        sentences = zip(sentences_of(words), sentences_of(tags), places, strict=True)
        # Tags of word pieces do not line up with the words.
        return [" ".join(map(str, tokens[at])) * (len(tokens) == len(own)) for tokens, own, at in sentences]
    return None


def require_same_sentences(rows: Rows) -> None:
    """Two tables must agree on the words, and on any copy of the truth beside the prediction."""
    first, last = rows.tables
    for name in WORDS:
        if (ours := first.find(name)) and (theirs := last.find(name)):
            require_same(first[ours], last[theirs])
    copy = last.find("truth") or (None if rows.truth.name.isdigit() else last.find(rows.truth.name))
    if copy and rows.pred and copy != rows.pred.name:
        require_same(rows.truth, last[copy])


def require_same(ours: Column, theirs: Column) -> None:
    for row, (one, other) in enumerate(zip(cells_of(ours.values), cells_of(theirs.values), strict=True)):
        if found := _difference(one, other):
            raise InputError(
                f"{ours.where(row)} has {quoted(found[0])} where {theirs.where(row)} has {quoted(found[1])}. "
                "Both need the same sentences, tokens and truth, in one order or with an --id-col."
            )


def _difference(one: Any, other: Any) -> tuple[Any, Any] | None:
    """The first items that differ. One file may hold a list, and the other its text."""
    if str(one) == str(other):
        return None
    with suppress(ValueError, RecursionError):
        pairs = zip_longest(items_of(one), items_of(other), fillvalue="")
        return next((pair for pair in pairs if pair[0] != pair[1]), None)
    return one, other
