"""Take the truth, the predictions, the scores and the weights out of their wrappers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from tolok.common.settings import Settings
from tolok.core.task import Task
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.wrappers import bare, only_values
from tolok.io.readers.table import Column

Rows = TypeVar("Rows", bound=Any)  # that of `rows.py`, which imports this module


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
