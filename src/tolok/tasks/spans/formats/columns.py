"""Find the truth and the predictions among the inputs, and read the entities of both."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
from msgspec import structs

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.labels import label_name
from tolok.io.columns.roles import column_listing, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.conll import read_conll
from tolok.io.readers.table import Column, Table
from tolok.io.readers.text import name_of, read_bytes, read_text
from tolok.tasks.rows.columns import Rows, RowView
from tolok.tasks.rows.reading import rows_as_given
from tolok.tasks.rows.stacked import RUN_NAMES, refuse_stacked_runs
from tolok.tasks.spans.entities import OUTSIDE, Matches, Sides
from tolok.tasks.spans.formats.cells import cells_of, is_span, items_of, sentences_of
from tolok.tasks.spans.formats.recognise import has_header_and_sentences, named_like, table_in
from tolok.tasks.spans.formats.records import read_spans
from tolok.tasks.spans.formats.tags import read_tags

WORDS = ("tokens", "words", "text")
NO_SCORES = "Entities are judged by the predicted tags or spans. Give those, and no scores."


def rows_of(inputs: Inputs, settings: Settings) -> Rows:
    """A row for each sentence."""
    if "score" in inputs.arrays:
        raise InputError(NO_SCORES)
    truth, pred, first = (
        each and _by_sentence(each, settings) for each in (inputs.truth, inputs.pred, inputs.first)
    )
    inputs = replace(inputs, truth=truth, pred=pred, first=first)
    truth_col, pred_col = _roles(inputs, settings)
    named = structs.replace(settings, truth_col=truth_col, pred_col=pred_col, ignore_label=())
    rows = rows_as_given(inputs, named)
    if len(rows.tables) > 1:
        _require_same_sentences(rows)
    _refuse_rejected(rows.tables[:1])
    if rows.ids is None and rows.tables and not RUN_NAMES.isdisjoint(map(plain, rows.tables[-1].names)):
        texts = np.array(list(map(str, cells_of(rows.truth.values))), object)
        refuse_stacked_runs(rows.tables[-1], Column(rows.truth.name, texts), set(), settings)
    return replace(rows, scores=())


def sides_of(rows: Rows, settings: Settings, names: Mapping[str, str]) -> Sides:
    if rows.pred is None:
        raise InputError(NO_SCORES)
    ignored = set(map(label_name, settings.ignore_label))
    if OUTSIDE in ignored | {names.get(each) for each in ignored}:
        raise InputError("Ignoring O would hide the false alarms. It is no entity anyway, so leave it in.")
    columns = rows.truth, rows.pred
    sides = list(map(sentences_of, columns))
    forms = [is_span(first[0]) for side in sides if (first := next(filter(None, side), None))]
    if len(set(forms)) > 1:
        raise InputError(
            f"One of {rows.truth.label} and {rows.pred.label} holds tags, and the other spans or logits. "
            "Give tags in both, or spans in both."
        )
    if all(forms):
        return read_spans(columns, sides, names, ignored, settings.duplicates == "first")
    return read_tags(columns, sides, names, ignored)


def names_of(inputs: Inputs, settings: Settings) -> dict[str, str]:
    """The name of each id, from --classes, a file of names, or a Hugging Face model's config.json."""
    given: Any = inputs.arrays.get("names", settings.names)
    if given is not None and settings.classes:
        raise InputError("--classes and --names each name the ids. Keep one.")
    if isinstance(given, str):
        inputs.also_read.append(given)
        text = read_text(given)
        given = text.rstrip().splitlines()
        with suppress(ValueError, RecursionError):
            given = json.loads(text)
    if isinstance(given, Mapping):
        given = given.get("id2label", given)
    given = settings.classes if given is None else given
    try:
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        return {str(int(key)): label_name(name) for key, name in pairs}
    except (TypeError, ValueError):
        raise InputError("--names lists the tags in the order of their ids, or maps ids to tags.") from None


def words_in(table: Table) -> Column | None:
    """The tokens of each sentence, or its text."""
    return next((table[found] for name in WORDS if (found := table.find(name))), None)


def _by_sentence(source: Source, settings: Settings) -> Source:
    """The source with a row for each sentence, where other tasks would read it in another way."""
    value = source.value
    if has_header_and_sentences(source):
        return Source(read_conll(read_bytes(value), name_of(value)), source.role)
    if not source.is_tabular and isinstance(value, list | tuple):  # converting takes longer than scoring
        return Source(Column(source.role, np.fromiter(value, object, len(value))), source.role)
    if source.is_tabular and _has_token_records(table := table_in(source, settings)):
        return Source(table.select([name for name in table.names if name != "tokens"]), source.role)
    return source


def _has_token_records(table: Table) -> bool:
    """spaCy's and Prodigy's tokens hold whatever else a pipeline found, so only the text need agree."""
    with suppress(ValueError, RecursionError):
        cells = cells_of(table["tokens"].values[:1]) if "tokens" in table and "text" in table else []
        return any(is_span(token) for cell in cells for token in items_of(cell))
    return False


def _roles(inputs: Inputs, settings: Settings) -> tuple[str | None, str | None]:
    """The columns of the truth and of the predictions, where those are in tables."""
    of_truth, of_pred, of_first_model = (
        table_in(each, settings) if each and each.is_tabular else None
        for each in (inputs.truth or inputs.pred, inputs.pred, inputs.first)
    )
    truth, is_truth_given = settings.truth_col, "truth" in inputs.arrays
    if not truth and not is_truth_given:
        truth = _column("truth", of_truth if inputs.truth or of_first_model is None else of_first_model)
    if settings.pred_col or of_pred is None or "pred" in inputs.arrays:
        return truth, settings.pred_col
    namesake = of_pred.find(truth or "")
    is_apart = inputs.truth or is_truth_given or (of_first_model is not None and not namesake)
    if is_apart and not named_like("pred", of_pred.names):  # then predictions may be named like a truth
        return truth, namesake or _column("pred", of_pred, "truth")
    return truth, _column("pred", of_pred, "pred")


def _column(role: str, table: Table | None, like: str = "truth") -> str | None:
    if table is None:
        return None
    found = table.names if len(table.names) == 1 else named_like(like, table.names)
    if len(found) == 1:
        return found[0]
    what = "truth" if role == "truth" else "prediction"
    fault = f"{listing(found)} could each be the {what}" if found else f"no column looks like the {what}"
    raise InputError(
        f"In {table.name}, {fault}. Name it with --{role}-col, or give the truth a file of its own with "
        f"--truth. The columns are {column_listing(table.names)}."
    )


def _require_same_sentences(rows: Rows) -> None:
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


def _refuse_rejected(tables: tuple[Table, ...]) -> None:
    """Prodigy exports the examples that the annotator turned down too, with spans that nobody checked."""
    for table in (each for each in tables if "answer" in each and "spans" in each):
        for row, answer in enumerate(cells_of(table["answer"].values)):
            if answer in ("reject", "ignore"):
                raise InputError(
                    f"{table.where(row)}: the answer is {quoted(answer)}. Keep only accepted ones."
                )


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
        return [
            " ".join(map(str, tokens[at]))
            if len(tokens) == len(own)
            else ""  # or the tags are of word pieces
            for tokens, own, at in zip(sentences_of(words), sentences_of(tags), places, strict=True)
        ]
    return None
