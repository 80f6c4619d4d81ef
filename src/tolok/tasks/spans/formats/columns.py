"""Find the truth and the predictions among the inputs, and read the entities of both."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from msgspec import structs
from msgspec.structs import replace

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.labels import label_name
from tolok.io.columns.roles import column_listing, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.conll import read_conll
from tolok.io.readers.table import Column, Table
from tolok.io.readers.text import name_of, read_bytes
from tolok.tasks.rows.columns import Rows
from tolok.tasks.rows.reading import rows_as_given
from tolok.tasks.rows.stacked import RUN_NAMES, refuse_stacked_runs
from tolok.tasks.spans.entities import OUTSIDE, Sides
from tolok.tasks.spans.formats.cells import cells_of, is_span, items_of, sentences_of
from tolok.tasks.spans.formats.label_studio import as_tasks
from tolok.tasks.spans.formats.recognise import answer_columns, has_header_and_sentences, named_like, table_in
from tolok.tasks.spans.formats.records import read_spans
from tolok.tasks.spans.formats.tags import read_tags
from tolok.tasks.spans.formats.token_rows import by_sentence, sentence_starts
from tolok.tasks.spans.formats.words import require_same_sentences

NO_SCORES = "Entities are judged by the predicted tags or spans. Give those, and no scores."


def rows_of(inputs: Inputs, settings: Settings) -> Rows:
    """A row for each sentence."""
    if "score" in inputs.arrays:
        raise InputError(NO_SCORES)
    truth, pred, first = (
        each and _as_sentences(each, settings) for each in (inputs.truth, inputs.pred, inputs.first)
    )
    inputs = replace(inputs, truth=truth, pred=pred, first=first)
    truth_col, pred_col = _roles(inputs, settings)
    named = structs.replace(settings, truth_col=truth_col, pred_col=pred_col, ignore_label=())
    rows = rows_as_given(inputs, named)
    if len(rows.tables) > 1:
        require_same_sentences(rows)
    _refuse_rejected(rows.tables[:1])
    if rows.ids is None and rows.tables and not RUN_NAMES.isdisjoint(map(plain, rows.tables[-1].names)):
        texts = np.array(list(map(str, cells_of(rows.truth.values))), object)
        refuse_stacked_runs(rows.tables[-1], Column(rows.truth.name, texts), set(), settings)
    return replace(rows, scores=())


def sides_of(rows: Rows, settings: Settings, names: Mapping[str, str]) -> Sides:
    if rows.pred is None:
        raise InputError(NO_SCORES)
    ignored = {label_name(each).casefold() for each in settings.ignore_label}
    if OUTSIDE.casefold() in ignored | {names.get(each, "").casefold() for each in ignored}:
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


def _as_sentences(source: Source, settings: Settings) -> Source:
    """The source with a row for each sentence, where other tasks would read it in another way."""
    value = source.value
    if has_header_and_sentences(source):
        return Source(read_conll(read_bytes(value), name_of(value)), source.role)
    if not source.is_tabular:
        if not isinstance(value, list | tuple):
            return source
        # Converting Python's lists would take longer than scoring them.
        return Source(Column(source.role, np.fromiter(value, object, len(value))), source.role)
    table = table_in(source, settings)
    if (tasks := as_tasks(table, settings)) is not table:
        return Source(tasks, source.role)
    if _has_token_records(table):
        return Source(table.select([name for name in table.names if name != "tokens"]), source.role)
    tags = answer_columns(table.names, settings)
    starts = sentence_starts(table, tags)
    return source if starts is None else Source(by_sentence(table, starts, tags), source.role)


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


def _refuse_rejected(tables: tuple[Table, ...]) -> None:
    """Prodigy exports the examples that the annotator turned down too, with spans that nobody checked."""
    for table in (each for each in tables if "answer" in each and "spans" in each):
        for row, answer in enumerate(cells_of(table["answer"].values)):
            if answer in ("reject", "ignore"):
                raise InputError(
                    f"{table.where(row)}: the answer is {quoted(answer)}. Keep only accepted ones."
                )
