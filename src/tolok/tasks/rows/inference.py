"""Tell classification from regression, where the data and the metrics leave no doubt."""

from collections.abc import Sequence

import numpy as np

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.amounts import refuse_amounts_in_lists, refuse_amounts_in_text
from tolok.io.columns.cells import first_row, missing_error
from tolok.io.columns.gaps import missing_rows
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.sequences import PADDING
from tolok.io.inputs import Inputs
from tolok.tasks.rows.columns import Rows
from tolok.tasks.rows.reading import rows_of

CLASSIFICATION = "classification"  # binary or multiclass: the number of classes will tell
FEW_CLASSES = 20
SAMPLE = 100_000


def infer_from_rows(inputs: Inputs, settings: Settings, possible: Sequence[str]) -> str:
    """Infer the task from the columns. `possible` are the tasks that have every metric that was asked for."""
    rows = rows_of(inputs, settings)
    if holds_label_sets(rows.truth):
        if getattr(rows.truth.values, "ndim", 1) == 2 and kind_of(rows.truth) == "fraction":
            raise InputError(
                f"{rows.truth.label} has several fractions in each row. Evaluate one output at a time;"
                " if these are scores, the truth comes first."
            )
        refuse_amounts_in_lists(rows.truth)
        return "multilabel"
    truth = kind_of(rows.truth)
    if truth == "fraction":
        return "regression"
    if truth == "text":
        refuse_amounts_in_text(rows.truth)
        return CLASSIFICATION
    if list(possible) == ["regression"]:
        return "regression"
    if rows.pred is None or rows.scores or settings.positive or settings.threshold is not None:
        return CLASSIFICATION
    if holds_label_sets(rows.pred):
        return CLASSIFICATION
    if (pred := kind_of(rows.pred)) == "text":
        return "regression" if "regression" in possible and _are_amounts_among_words(rows) else CLASSIFICATION
    if pred == "whole" and "regression" not in possible:
        return CLASSIFICATION
    return _by_values(rows, pred == "fraction", "regression" in possible)


def _by_values(rows: Rows, fractions: bool, regression_possible: bool) -> str:
    """The truth is whole numbers, which may be classes or amounts."""
    assert rows.pred is not None
    sample = np.arange(0, len(rows.truth), max(1, len(rows.truth) // SAMPLE))
    columns = [each if len(sample) == len(each) else each.take(sample) for each in (rows.truth, rows.pred)]
    truth, pred = map(floats_with_gaps, columns)
    # Padding, and a word such as "other", say nothing about the task. They are judged as labels.
    plain = np.isfinite(truth) & np.isfinite(pred) & (truth != int(PADDING))
    truth, pred = truth[plain], pred[plain]
    if not len(truth) or (not fractions and _are_codes(truth) and _are_codes(pred)):
        return CLASSIFICATION
    values = np.unique(truth)
    if fractions:
        if len(values) > 2:
            return "regression"
        if not regression_possible or (set(values) <= {-1, 0, 1} and pred.min() >= 0 and pred.max() <= 1):
            return CLASSIFICATION
    else:
        known, near = np.isin(pred, values).mean(), _errors_are_near(truth, pred)
        reused = known >= 0.9 and len(values) <= len(truth) / 2
        if reused and (len(np.union1d(values, pred)) <= FEW_CLASSES or not near):
            return CLASSIFICATION
        if near and known <= 0.25 and len(values) > FEW_CLASSES and regression_possible:
            return "regression"  # no classifier answers mostly with classes that never occur
    if (gaps := missing_rows(rows.truth)).any():
        raise missing_error(rows.truth, first_row(gaps))
    kind = "binary" if len(values) <= 2 and plain.all() else "multiclass"
    raise InputError(
        f"The whole numbers in {rows.truth.label} could be classes or amounts. "
        f"Say which with --task {kind} or --task regression."
    )


def _are_amounts_among_words(rows: Rows) -> bool:
    """Whether most predictions are near a truth of many values, and the rest are words such as "error"."""
    assert rows.pred is not None
    step = np.arange(0, len(rows.truth), len(rows.truth) // 1000 | 1)
    truth = floats_with_gaps(rows.truth.take(step))
    if len(np.unique(truth)) <= FEW_CLASSES:
        return False
    pred = floats_with_gaps(rows.pred.take(step))
    known = np.isfinite(truth) & np.isfinite(pred)
    return bool(known.mean() > 0.5 and _errors_are_near(truth[known], pred[known]))


def _are_codes(numbers: np.ndarray) -> bool:
    return not ((numbers < -1) | (numbers > FEW_CLASSES)).any()


def _errors_are_near(truth: np.ndarray, pred: np.ndarray) -> bool:
    """Wrong amounts lie near the truth; wrong class numbers lie anywhere."""
    wrong = truth != pred
    return wrong.mean() > 0.5 and np.abs(truth - pred)[wrong].mean() < np.abs(truth - truth.mean()).mean()
