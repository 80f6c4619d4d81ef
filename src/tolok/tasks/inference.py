"""Tell classification from regression, where the data and the metrics leave no doubt."""

import re
from collections.abc import Sequence

import numpy as np

from tolok.columns.cells import first_row, missing_error
from tolok.columns.gaps import missing_rows
from tolok.columns.label_checks import PADDING
from tolok.columns.labels import holds_label_sets
from tolok.columns.numbers import floats_with_gaps, kind_of
from tolok.common.errors import InputError, quoted
from tolok.inputs import Inputs
from tolok.readers.table import Column
from tolok.settings import Settings
from tolok.tasks.rows import Rows, rows_of

CLASSIFICATION = "classification"  # binary or multiclass: the number of classes will tell
FEW_CLASSES = 20
SAMPLE = 100_000
GLANCE = 200
# A number with its unit, or within a call of any name: 3.5 kg, Some(3.5).
_AMOUNT = re.compile(r"(|\D{0,80}[(\[{=:\s])(-?\d+(?:\.\d*)?)((?:[^\d.].{0,80})?)", re.DOTALL)


def infer_from_rows(inputs: Inputs, settings: Settings, possible: Sequence[str]) -> str:
    """`possible` are the tasks that have every metric that was asked for."""
    rows = rows_of(inputs, settings)
    if holds_label_sets(rows.truth):
        if getattr(rows.truth.values, "ndim", 1) == 2 and kind_of(rows.truth) == "fraction":
            raise InputError(
                f"{rows.truth.label} has several fractions in each row. Evaluate one output at a time;"
                " if these are scores, the truth comes first."
            )
        return "multilabel"
    truth = kind_of(rows.truth)
    if truth == "fraction":
        return "regression"
    if truth == "text":
        _refuse_amounts_in_text(rows.truth)
        return CLASSIFICATION
    if list(possible) == ["regression"]:
        return "regression"
    if rows.pred is None or rows.scores or settings.positive or settings.threshold is not None:
        return CLASSIFICATION
    if holds_label_sets(rows.pred) or (pred := kind_of(rows.pred)) == "text":
        return CLASSIFICATION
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


def _refuse_amounts_in_text(truth: Column) -> None:
    """Labels that differ only in a number, and seldom repeat, may be amounts."""
    cells = [str(cell) for cell in truth.values[:: len(truth) // GLANCE | 1]]
    found = [match for match in map(_AMOUNT.fullmatch, cells) if match]
    if len(found) < 0.9 * len(cells) or len({(match[1], match[3]) for match in found}) > 1:
        return
    if len({match[2] for match in found}) > max(2, len(cells) / 2) and any(
        "." in match[2] for match in found
    ):
        raise InputError(
            f"Cells such as {quoted(found[0][0])} in {truth.label} could be classes or amounts. "
            "Write amounts as bare numbers, or say that these are classes with --task multiclass."
        )


def _are_codes(numbers: np.ndarray) -> bool:
    return not ((numbers < -1) | (numbers > FEW_CLASSES)).any()


def _errors_are_near(truth: np.ndarray, pred: np.ndarray) -> bool:
    """Wrong amounts lie near the truth; wrong class numbers lie anywhere."""
    wrong = truth != pred
    return wrong.mean() > 0.5 and np.abs(truth - pred)[wrong].mean() < np.abs(truth - truth.mean()).mean()
