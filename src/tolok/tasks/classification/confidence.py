"""A score that is the probability of the predicted label, as PyCaret, Weka and Hugging Face write it."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.shared_findings import FEW_CASES
from tolok.io.columns.cells import distinct, holds_lists
from tolok.io.columns.labels import label_name
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.roles import CONFIDENCE, RECORDS, column_listing, plain
from tolok.io.readers.table import Column
from tolok.tasks.classification.cases import Classified
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows.answers import NUMBERED_NOTE, without_label_prefix
from tolok.tasks.rows.columns import Rows

NEARLY = 0.98  # 1/3 may be written as 0.33
GLANCE = 1000
MOST_LABELS = 10_000


def read_confidence(cases: Classified, like: Classification | None) -> Classified:
    """Turn a confidence into the positive class's probability or, where it cannot be, set it aside."""
    task, score, pred = cases.task, cases.score, cases.pred
    if score is None or pred is None or score.ndim != 1 or task.name == "multilabel":
        return cases
    is_many = len(task.classes) > 2 or bool(like and like.confidence and len(like.classes) > 2)
    is_named = _is_named_as_confidence(cases.view.rows)
    confidence = None if like and like.is_settled else _as_shares(score, 0 if is_many or is_named else 0.5)
    if confidence is None:
        task.confidence, task.is_settled = False, True
        return cases
    flagged = None if task.positive is None else pred == task.index[task.positive]
    if like is not None and like.confidence:
        task.confidence = True
    elif is_many:
        task.confidence = _fits_many(confidence, flagged, len(task.classes), is_named)
    else:
        task.confidence = _fits_two(confidence, flagged, pred == 0, is_named)
    if task.confidence is None:  # either reading gives the same
        return replace(cases, confidence=confidence)
    if not task.confidence:
        return cases
    task.probabilities = True
    positive = (
        np.where(flagged, confidence, 1 - confidence) if flagged is not None and task.one_sided else None
    )
    return replace(cases, score=positive, confidence=confidence)


def _as_shares(score: Floats, least: float) -> Floats | None:
    """Shares or percentages as shares, unless one is under `least`. The first rows usually show that."""
    for part in (score[:GLANCE], score):
        scale = 100 if part.max() > 1 else 1
        if not (part.min() > 0 and least * scale <= part.min() <= part.max() <= scale):
            return None
    return np.divide(score, scale, dtype=np.float64)


def _is_named_as_confidence(rows: Rows) -> bool:
    name, tool = rows.scores[0].name, rows.tool
    return (
        plain(name) in CONFIDENCE
        or tool is RECORDS
        or bool(tool and tool.is_confidence and name == tool.score)
    )


def _fits_two(score: Floats, flagged: Bools | None, first: Bools, is_named: bool) -> bool | None:
    """Whether scores look like the confidence in one of two classes.

    `flagged` are the rows that are predicted to be positive, if that class is known.
    """
    is_high = score.min() >= 0.5
    if flagged is None:
        sides = [first, ~first] if 0 < first.sum() < len(first) else []
        if is_high:
            return is_named or not any(_is_cut(score, side) for side in sides)
        return bool(sides) and all(_fits_two(score, side, first, is_named) for side in sides)
    if flagged.all():
        return True if is_named and is_high else None
    if is_high:
        return is_named or not _is_cut(score, flagged)
    # A threshold other than 0.5, or a third class, lets a confidence fall lower.
    return bool(np.median(score[~flagged]) > 0.5) and not _is_cut(score, flagged)


def _fits_many(score: Floats, flagged: Bools | None, classes: int, is_named: bool) -> bool:
    is_top = score.min() >= NEARLY / classes
    if flagged is None or flagged.all():
        return bool(is_named or is_top or np.median(score) > 0.5)
    if _is_cut(score, flagged):
        return bool(is_named and is_top)
    return bool(
        is_top or np.median(score[~flagged]) > 0.5 or (is_named and np.median(score[~flagged]) > 1 / classes)
    )


def _is_cut(score: Floats, flagged: Bools) -> bool:
    """Whether a threshold gives these labels. Rounding may leave both at the threshold itself."""
    if not flagged.any():
        return False
    below, above = score[~flagged], score[flagged]
    return bool(below.max() < above.min() or below.min() < below.max() == above.min() < above.max())


def with_spare_labels(rows: Rows, settings: Settings, notes: list[str], like: Classification | None) -> Rows:
    """A `label` that is not the truth is the prediction, if the score beside it must be its confidence."""
    if rows.pred is not None or len(rows.scores) != 1 or not rows.tables or holds_lists(rows.scores[0]):
        return rows
    table, score = rows.tables[-1], rows.scores[0]
    if score.name not in table or rows.is_one_column or (like and like.is_settled):
        return rows
    values = floats_with_gaps(score)
    name = next((name for name in table.names if plain(name) == "label" and name in rows.other_names()), None)
    if name is None or plain(score.name) != "score":
        if like is None and _as_shares(values, 0.5) is not None:
            _refuse_unnamed_labels(rows, settings)
        return rows
    if values.ndim != 1 or not 0 < values.min() <= values.max() <= 1:
        return rows
    label = table[name]
    classes = max(len(_classes(rows.truth)), len(_classes(label)), 2)
    is_top = values.min() >= (0.5 if classes == 2 else NEARLY / classes if settings.positive else 0)
    if not (is_top or (like and like.confidence)):
        return rows
    pred = without_label_prefix(label, rows.truth)
    notes.append(f"{label.label} is read as the prediction, since the score fits it.")
    notes += [] if pred is label else [NUMBERED_NOTE]
    return replace(rows, pred=pred, tool=RECORDS)


def _refuse_unnamed_labels(rows: Rows, settings: Settings) -> None:
    """Refuse scores that may be the confidence in labels that were not named.

    Where no score is under 0.5, a second column of the classes may hold the predicted labels.
    """
    table, classes = rows.tables[-1], _classes(rows.truth)
    others = [name for name in rows.other_names()[-50:] if table.names.count(name) == 1]
    are_words = kind_of(rows.truth) == "text"
    rivals = [
        name for name in others if (are_words or "pred" in plain(name)) and _classes(table[name]) == classes
    ]
    may_be_answers = plain(rows.truth.name) == "label" and len(rows.tables) == 1 and not settings.truth_col
    is_pycaret = bool(others) and table.names[-2:] == ("Label", "Score")
    doubt = f"No score in {table.name} is under 0.5, so it may be the confidence of a predicted label."
    if may_be_answers and (is_pycaret or (len(classes) > 1 and rivals)):
        raise InputError(
            f"{doubt} Say which column is the truth with --truth-col, and which holds any predicted labels "
            f"with --pred-col. The columns are {column_listing(table.names)}."
        )
    if len(classes) > 1 and rivals and not settings.score_col:
        raise InputError(
            f"{doubt} If {quoted(rivals[-1])} holds those labels, name it with --pred-col. If the score is "
            "the positive class's, say so with --score-col."
        )


def refuse_copied_labels(cases: Classified) -> None:
    """A column called `label` that is never wrong is more likely the truth again than a prediction."""
    rows = cases.view.rows
    if rows.pred is None or not rows.tool or plain(rows.pred.name) != "label" or len(cases) < FEW_CASES:
        return
    if (cases.truth == cases.pred).all():
        raise InputError(
            f"{rows.pred.label} equals the truth in every row. If it is a copy of the truth, take it out. "
            "If it is the model's answer, name it with --pred-col."
        )


def _classes(column: Column) -> set[str]:
    if holds_lists(column):
        return set()
    return {label_name(each).casefold() for each in distinct(column, MOST_LABELS)[1]}
