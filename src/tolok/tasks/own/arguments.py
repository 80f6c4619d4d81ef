"""The two arrays that a team's function is given."""

import re
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.common.indicators import dense, label_column
from tolok.core.metric import BoundMetric
from tolok.io.columns.cells import distinct
from tolok.io.columns.labels import MOST_CLASSES, label_name
from tolok.io.readers.table import Column
from tolok.tasks.classification.cases import Classified
from tolok.tasks.classification.task import Classification
from tolok.tasks.own.definition import Definition

_LABELS: WeakKeyDictionary[Classification, Array] = WeakKeyDictionary()  # shared by a task's slices


def class_asked(measure: BoundMetric, own: Definition) -> str | None:
    """The class that is set against the rest, if any. Refuses predictions that the function cannot take."""
    task = measure.task
    if not isinstance(task, Classification):
        return None
    if not own.scores:
        if not task.labelled:
            raise InputError(f"{measure} needs labels, and there are only scores. Give --threshold.")
        return measure.label
    if not task.scored:
        raise InputError(f"{measure} needs scores, and there are only labels. Name them with --score-col.")
    if task.score_per_class and (measure.label is not None or task.name != "binary"):
        return measure.label
    positive = task.require_positive(str(measure))
    if len(task.classes) > 2 and measure.label not in (None, positive):
        raise InputError(f"{measure} needs one score per class. Repeat --score-col.")
    return measure.label or positive


def arguments(cases: Any, own: Definition, label: str | None) -> tuple[Array, Array]:
    if not isinstance(cases, Classified):
        return np.asarray(cases.truth, np.float64), np.asarray(cases.pred, np.float64)
    if label is None:
        second = np.asarray(cases.score) if own.scores else _spelled(cases, cases.pred)
        return _spelled(cases, cases.truth), second
    if own.scores:
        score_of = cases.probability_of if cases.task.probabilities else cases.score_of
        return cases.is_class(label), score_of(label)
    assert cases.pred is not None
    at = cases.task.index[label]
    return cases.is_class(label), label_column(cases.pred, at) if cases.pred.ndim == 2 else cases.pred == at


def _spelled(cases: Classified, codes: Any) -> Array:
    if codes.ndim == 2:
        return dense(codes)
    if cases.task not in _LABELS:
        _LABELS[cases.task] = _labels(cases.task.classes, None if stands_in(cases) else cases.view.rows.truth)
    return _LABELS[cases.task][codes]


def stands_in(cases: Any) -> bool:
    """The audits score a constant answer on one weighted case per class, with no rows behind it."""
    return cases.view is None


def _labels(names: tuple[str, ...], truth: Column | None) -> Array:
    """The classes as the user knows them. A file has only text, so there 1 is a number and true a boolean."""
    if truth is None or not isinstance(truth.values[0], str) or (truth.origin and truth.origin.is_file):
        if set(names) <= {"false", "true"}:
            return np.array(names) == "true"
        if all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in names):
            return np.array([int(name) for name in names])
    given = {} if truth is None else {label_name(value): value for value in distinct(truth, MOST_CLASSES)[1]}
    return np.array([given.get(name, name) for name in names])
