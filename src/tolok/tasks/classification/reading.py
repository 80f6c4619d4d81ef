"""Turn rows into classified cases: settle the classes, the positive one, the scores and the labels."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.common.indicators import dense, is_sparse, relabelled
from tolok.common.settings import Settings
from tolok.core.names import MetricName
from tolok.io.columns.cells import distinct
from tolok.io.columns.labels import code_type, label_name, natural_order
from tolok.io.columns.numbers import extremes, kind_of, require_finite, to_floats
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Column
from tolok.tasks.classification.ambiguity import joined_labels, refuse_copy_of_truth, refuse_empty_rows
from tolok.tasks.classification.cases import Classified, top_class
from tolok.tasks.classification.confidence import read_confidence, refuse_copied_labels, with_spare_labels
from tolok.tasks.classification.conventions import settle_labels, task_for
from tolok.tasks.classification.label_metrics import needs_counts
from tolok.tasks.classification.labels import read_labels
from tolok.tasks.classification.score_classes import in_class_order, scores_with_classes
from tolok.tasks.classification.score_columns import score_columns
from tolok.tasks.classification.spare_columns import rounding_slack
from tolok.tasks.classification.task import Classification
from tolok.tasks.classification.top_k import with_first_labels
from tolok.tasks.rows.columns import Rows, RowView, weights_of
from tolok.tasks.rows.reading import rows_of


def read(inputs: Inputs, settings: Settings, name: str) -> Classified:
    rows, place = rows_of(inputs, settings), None
    if name != "multilabel":
        rows, place = with_first_labels(rows, settings)
    notes, like = list(rows.notes), inputs.like
    answered = rows.pred
    rows = _with_scores_apart(rows, settings, name == "multilabel", notes, like)
    graded = answered is not None and rows.pred is None and kind_of(answered) == "whole"
    if name != "multilabel":
        rows = with_spare_labels(rows, settings, notes, like)
    labels = read_labels(rows, settings, name == "multilabel", like)
    notes += labels.notes
    seen = labels.names
    if name == "multilabel":
        refuse_empty_rows(inputs, rows)
    elif settings.task is None and like is None:
        notes += joined_labels(seen, rows.truth.label)
    if like is not None and like.score_per_class and set(seen) <= set(like.classes):
        seen = like.classes  # this part may lack some of the classes that have a score
    found = score_columns(rows, labels, settings, notes, like)
    rows = replace(rows, scores=found or rows.scores)
    score, scored = scores_with_classes(rows.scores, seen, settings, notes)
    names = tuple(dict.fromkeys((*labels.names, *scored)))
    if len(names) > len(labels.names) and name != "multilabel":
        names = tuple(natural_order(names))  # so that a tie goes to the same class whichever ones occur
    task = task_for(names, settings, name, rows.truth.label, inputs.partial and not scored)
    task.notes, task.left_out, task.has_decisions = notes, rows.left_out, rows.pred is not None
    task.graded = (
        graded and not scored and bool(_wants_only_scores(settings) if like is None else like.graded)
    )
    task.score_columns = tuple(each.name for each in found)
    truth, *pred = (_recoded(codes, labels.names, task.classes) for codes in labels.codes)
    if score is not None and name == "multilabel":  # the scores take more room anyway
        truth, *pred = map(dense, (truth, *pred))
    cases = Classified(
        task=task,
        view=RowView(rows),
        truth=truth,
        pred=pred[0] if pred else None,
        score=in_class_order(score, scored, task.classes) if scored else score,
        place=place,
        weight=weights_of(rows.weight),
    )
    as_given, cases = cases, read_confidence(cases, like)
    cases = _labels_only(cases) if cases.score is None else _decided(cases, like)
    if not settings.pred_col and (settings.target_entries or not _wants_only_scores(settings)):
        if len(rows.tables) > 1:
            refuse_copy_of_truth(replace(cases, score=as_given.score))
        refuse_copied_labels(as_given)
    return cases


def _with_scores_apart(
    rows: Rows, settings: Settings, multilabel: bool, notes: list[str], like: Classification | None
) -> Rows:
    """Tell scores from predicted labels.

    A 'prediction' is a score if it has fractions and the truth has none, or if only a score is wanted.
    """
    pred = rows.pred
    if pred is None:
        return rows
    matrix = getattr(pred.values, "ndim", 1) == 2
    if like is not None and like.scored and not rows.scores:
        is_score = True  # as in the earlier parts, although these may all be 0 or 1
    elif matrix and multilabel:
        is_score = pred.values.dtype.kind == "f" and not np.isin(pred.values, (0, 1)).all()
    else:
        kind = "text" if multilabel or matrix else kind_of(pred)
        graded = (
            kind == "whole"
            and not rows.scores
            and _wants_only_scores(settings)
            and like is None
            and _are_grades(pred, rows.truth)
        )
        is_score = matrix or graded or (kind == "fraction" and kind_of(rows.truth) != "fraction")
    if not is_score:
        return rows
    if rows.scores:
        raise InputError(
            f"Both {pred.label} and {rows.scores[0].label} hold scores. Choose one with --score-col."
        )
    notes.append(f"The numbers in {pred.label} are read as scores.")
    return replace(rows, pred=None, scores=(pred,))


def _are_grades(pred: Column, truth: Column) -> bool:
    """Whether whole numbers can only be scores: they span a range, and are not the classes' own codes."""
    numbers, (codes, classes) = to_floats(pred), distinct(truth, 2)
    if codes is None or np.ptp(numbers) <= 2:
        return False
    return not set(map(label_name, np.unique(numbers)[:3])) <= set(map(label_name, classes))


def _wants_only_scores(settings: Settings) -> bool:
    found = [MetricName.parse(name).lookup("binary") for name in settings.metric]
    return bool(found) and all(
        each and not each[0].own and each[0].needs is not needs_counts for each in found
    )


def _recoded(codes: Array, names: tuple[str, ...], classes: tuple[str, ...]) -> Array:
    if codes.ndim == 2:
        codes = codes if is_sparse(codes) else codes.view(bool)
        return codes if names == classes else relabelled(codes, np.arange(len(names)), len(classes))
    if names == classes[: len(names)] and (len(classes) <= 256 or codes.dtype != np.uint8):
        return codes
    index = {name: at for at, name in enumerate(classes)}
    return np.array([index[name] for name in names], code_type(len(classes)))[codes]


def _labels_only(cases: Classified) -> Classified:
    task = cases.task
    if task.settings.threshold is not None and task.confidence:
        settle_labels(task, given=True)  # it says what a threshold lacks
    if task.settings.threshold is not None:
        raise InputError(
            "--threshold needs scores, and there are only labels. Name the score with --score-col."
        )
    task.labelled = True
    return cases


def _decided(cases: Classified, like: Classification | None) -> Classified:
    """Check the scores, and derive labels from them where none were given or a threshold overrides them."""
    task, score = cases.task, cases.score
    assert score is not None
    lowest, highest = extremes(score)
    if not np.isfinite(lowest) or not np.isfinite(highest):
        for column in cases.view.rows.scores:
            require_finite(column)
    if score.ndim == 1 and task.name == "multilabel":
        raise InputError("Multilabel data needs one score per class: repeat --score-col.")
    task.scored, task.score_per_class = True, score.ndim == 2
    task.probabilities = bool(lowest >= 0 and highest <= 1)
    if score.ndim == 2 and task.name != "multilabel":
        totals = np.einsum("ij->i", score, dtype=np.float64)  # quicker than `sum` along short rows
        task.probabilities &= bool(np.abs(totals - 1).max() <= rounding_slack(score.shape[1]))
        if score.shape[1] == 2 and ((like and like.by_margin) or _are_raw(score, lowest, highest)):
            task.by_margin = True
            task.notes.append(
                "The two scores are read as logits, so a class's score is its own minus the other's."
            )
    settle_labels(task, given=cases.pred is not None)
    if task.threshold is not None:
        return replace(cases, pred=_cut(cases, task.threshold))
    if task.labelled and cases.pred is None:
        return replace(cases, pred=top_class(score)[0].astype(cases.truth.dtype))
    return cases


def _are_raw(pair: Floats, lowest: float, highest: float) -> bool:
    """Whether two scores are logits. A probability, its logarithm or a count of votes stands alone."""
    if lowest >= 0:
        return bool(highest > 1 and np.ptp(pair.sum(axis=1, dtype=np.float64)) > 0.02 * highest)
    return bool(highest > 0 or np.abs(np.exp(pair).sum(axis=1) - 1).max() > 0.01)


def _cut(cases: Classified, threshold: float) -> Array:
    task, least = cases.task, np.float64(threshold)  # a bare float would be rounded to float32 scores' type
    if task.name == "multilabel":
        return np.asarray(cases.score) >= least
    assert task.positive is not None
    above = cases.score_of(task.positive) >= least
    return (above if task.index[task.positive] == 1 else ~above).view(np.uint8)
