"""Take plain labels and scores out of cells in which a tool wrote more."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.roles import RECORDS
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
