"""Constant answers: one class for every case, with each class's share as its score."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import quoted
from tolok.common.indicators import alike, is_sparse
from tolok.core.metric import BoundMetric
from tolok.core.review import Answer
from tolok.core.tally import Tally
from tolok.tasks.classification.cases import Classified, class_scores, confusion_counts, scores_by_class
from tolok.tasks.classification.skill import ClassMix
from tolok.tasks.classification.task import Classification, classification_of


def constant_answers(
    task: Classification, mix: ClassMix | None, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric]
) -> list[Answer]:
    """The commonest answer first, then those that the targets might reward. `mix` is None without labels."""
    constant = partial(_constant, any(each.metric.own for each in shown))
    if mix is None:
        return [Answer("the base rate as every score", partial(constant, 0), "roc_auc >= 0.8")]
    scored = "" if all(each.metric.on_decisions for each in shown) else " with the base rate as its score"
    if task.name == "multilabel":
        usual = mix.by_class > mix.total / 2
        name = "always the usual labels" if usual.any() else "always no label"
        every = Answer("always every label", partial(constant, np.ones_like(usual)), "micro_precision >= 80%")
        # Flagging every one of very many labels would meet no target, and take memory for them all.
        others = [] if is_sparse(mix.state.truth) else [every]
        return [Answer(name + scored, partial(constant, usual), "micro_recall >= 80%"), *others]
    chosen = [int(mix.by_class.argmax())]
    if judged:
        named = [task.index[each.label] for each in judged if each.label is not None]
        chosen += [*named, *range(min(len(task.classes), 3))]
    return [
        Answer(
            f"always {quoted(task.classes[at], 24, task.classes)}{scored}",
            partial(constant, at),
            _counter(task, at),
        )
        for at in dict.fromkeys(chosen)
    ]


def _counter(task: Classification, answer: int) -> str:
    if not task.one_sided:
        return "balanced_accuracy >= 80%"
    return "specificity >= 80%" if task.classes[answer] == task.positive else "recall >= 80%"


def _constant(in_full: bool, answer: Any, tally: Tally) -> Tally:
    """Tally a baseline that always gives one answer.

    A weighted row for each truth stands for all, but a team's own metric may take no weights.
    """
    task = classification_of(tally)
    truth, weight = true_classes(tally)
    if truth.ndim == 2:
        shares = weight @ truth / weight.sum()
    else:
        shares = np.bincount(truth, weight, len(task.classes)) / weight.sum()
    rows: Any = tally.cases if in_full else None
    if rows is not None:
        truth, weight = rows.truth, rows.weight
    score = None
    if task.score_per_class:
        score = np.tile(shares, (len(truth), 1))
    elif task.scored:
        score = np.full(len(truth), shares[task.index.get(task.positive or "", 0)])
    if is_sparse(truth):
        pred = alike([np.broadcast_to(answer, (1, truth.shape[1])), truth])[0][np.zeros(truth.shape[0], int)]
    else:
        pred = np.broadcast_to(answer, truth.shape).astype(truth.dtype)
    view: Any = None if rows is None else rows.view
    confidence = shares[pred] if task.confidence else None
    return Tally.of(
        Classified(
            task=task, view=view, truth=truth, pred=pred, score=score, confidence=confidence, weight=weight
        )
    )


def true_classes(tally: Tally) -> tuple[Array, Floats]:
    """The classes, or sets of labels, that the truth holds, and what each weighs."""
    task = classification_of(tally)
    if tally.has(confusion_counts):
        truth, weight = tally.state(confusion_counts).truth, tally.state(confusion_counts).weight
    elif task.name != "multilabel" and tally.has(scores_by_class):
        truth, weight = np.arange(len(task.classes)), tally.state(scores_by_class).areas.positives
    elif task.one_sided and tally.has(class_scores, task.positive):
        areas, at = tally.state(class_scores, task.positive).areas, task.index[str(task.positive)]
        truth, weight = np.array([at, 1 - at]), np.append(areas.positives, areas.negatives)
    else:
        truth, weight = tally.rows().truth, tally.rows().weight
    if truth.ndim == 2:
        return truth, np.ones(truth.shape[0]) if weight is None else np.ascontiguousarray(weight)
    totals = np.bincount(truth, weight).astype(np.float64)
    return np.flatnonzero(totals), totals[totals > 0]
