"""Take plain labels and scores out of cells in which a tool wrote more."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.task import Task
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import RECORDS
from tolok.io.columns.wrappers import bare, only_values
from tolok.io.readers.table import Column
from tolok.tasks.rows import answers as row_answers
from tolok.tasks.rows.columns import Rows


def unpacked(rows: Rows, settings: Settings) -> Rows:
    """Unpack a label or a number from each cell, where a tool wrote more."""
    if rows.tool and rows.tool.name == "Weka" and rows.pred:
        truth, pred = map(row_answers.weka_labels, (rows.truth, rows.pred))
        is_starred = [each.name for each in rows.scores] == ["distribution"]
        scores = (row_answers.weka_confidence(rows.tables[-1]),) if is_starred else rows.scores
        return replace(rows, truth=truth, pred=pred, scores=scores)
    if rows.tool and rows.tool.pred == "labels" and rows.pred and rows.scores:
        column, answers = rows.pred, row_answers.from_parallel_lists(rows.pred, rows.scores[0])
    elif found := [each for each in (*rows.scores, rows.pred) if each and row_answers.holds_records(each)]:
        column, answers = found[0], row_answers.from_records(found[0])
    else:
        return rows
    if answers.pred and (settings.task == "multilabel" or holds_label_sets(rows.truth)):
        raise InputError(
            f"{column.label} scores only some of the labels in each row, and multilabel data needs them all. "
            "A Hugging Face pipeline gives all with top_k=None."
        )
    note = f"{column.label} is read as labels with their scores."
    labels = answers.pred if column is rows.pred or rows.pred is None else rows.pred
    return replace(rows, pred=labels, scores=(answers.score,), tool=RECORDS, notes=(*rows.notes, note))


def with_bare_values(rows: Rows, settings: Settings, like: Task | None = None) -> Rows:
    """tensor(3.5) becomes 3.5. So does [3.5], unless the rows are sets of labels."""
    notes: list[str] = []
    truth = bare(rows.truth, notes)
    pred = None if rows.pred is None else bare(rows.pred, notes)
    scores = tuple(only_values(bare(column, notes), notes) for column in rows.scores)
    weight = None if rows.weight is None else only_values(bare(rows.weight, notes), notes)
    task = settings.task or (like.name if like else None)
    if task != "multilabel":
        own: list[str] = []
        flat = only_values(truth, own)
        answer = None if pred is None else only_values(pred, own)
        if not holds_label_sets(flat) and (flat is truth or task or _has_one_answer(flat, answer, scores)):
            truth, pred, notes = flat, answer, notes + own
    return replace(rows, truth=truth, pred=pred, scores=scores, weight=weight, notes=(*rows.notes, *notes))


def _has_one_answer(truth: Column, pred: Column | None, scores: tuple[Column, ...]) -> bool:
    """Whether a truth in lists of one is values. Words, or several answers, may be sets that are small."""
    answers = scores if pred is None else (pred,)
    return kind_of(truth) != "text" and len(answers) <= 1 and not any(map(holds_label_sets, answers))


def with_numbered_labels(rows: Rows) -> Rows:
    pred = rows.pred and row_answers.without_label_prefix(rows.pred, rows.truth)
    scores = tuple(row_answers.without_label_prefix(each, rows.truth) for each in rows.scores)
    if pred is rows.pred and scores == rows.scores:
        return rows
    return replace(rows, pred=pred, scores=scores, notes=(*rows.notes, row_answers.NUMBERED_NOTE))


def without_one_hot(rows: Rows, settings: Settings) -> Rows:
    """Turn one-hot rows into labels.

    A matrix with a single 1 in each row names one class each, if the task or a softmax says so.
    """
    truth, scores = rows.truth.values, rows.scores[0] if rows.scores else rows.pred
    if getattr(truth, "ndim", 1) != 2 or truth.dtype.kind not in "biuf" or scores is None:
        return rows
    if settings.task not in ("binary", "multiclass") and (settings.task or not _is_softmax(scores.values)):
        return rows
    if not ((truth.max(axis=1) == 1) & (np.count_nonzero(truth, axis=1) == 1)).all():
        return rows
    classes = np.array(settings.classes or rows.truth.headers or range(truth.shape[1]))
    if len(classes) != truth.shape[1]:
        raise InputError(
            f"classes names {len(classes)}, but {rows.truth.label} has {truth.shape[1]} columns."
        )
    labels = Column(rows.truth.name, classes[truth.argmax(axis=1)], rows.truth.origin, rows.truth.index)
    note = f"The one-hot rows of {labels.label} are read as one class each."
    return replace(rows, truth=labels, notes=(*rows.notes, note))


def _is_softmax(values: Any) -> bool:
    if getattr(values, "ndim", 1) != 2 or values.dtype.kind != "f":
        return False
    return bool(np.allclose(values.sum(axis=1), 1, atol=1e-3) and ((values > 0) & (values < 1)).any())
