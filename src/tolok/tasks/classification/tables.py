"""A classifier's tables and curves."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.indicators import row_sizes, set_cells
from tolok.core.family import Columns, TableMaker
from tolok.core.metric import quotient
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import distinct
from tolok.core.states.scores import SortedScores
from tolok.core.tally import Tally
from tolok.tasks.classification import label_metrics as formulas
from tolok.tasks.classification.cases import Classified, calibration, class_scores, confusion_counts
from tolok.tasks.classification.probability_metrics import BINS
from tolok.tasks.classification.task import Classification, classification_of

CURVES = 6  # as many as one chart can hold apart
POINTS = 150  # per class and side, in a curve that is to be drawn
SHARES = np.arange(1, 101) / 100  # of the cases, from the highest score down


def available(task: Classification) -> dict[str, TableMaker]:
    makers: dict[str, TableMaker] = {}
    if task.labelled:
        makers["classes"] = classes
        if task.name != "multilabel":
            makers["confusion"] = confusion
    if task.scored and curve_classes(task):
        makers |= {"roc": roc, "pr": precision_recall, "thresholds": thresholds, "curves": curves}
        makers["gains"] = gains
        if task.probabilities:
            makers["calibration"] = calibration_curve
    if task.labelled or (task.one_sided and task.scored):
        makers["mistakes"] = mistakes
    return makers


def curve_classes(task: Classification) -> tuple[str, ...]:
    return (task.positive,) if task.positive else task.classes if task.score_per_class else ()


def confusion(tally: Tally) -> Columns:
    """One row per pair of classes that occurs, so that many classes never make a square of zeros."""
    state, names = tally.state(confusion_counts), np.array(tally.task.classes, object)
    keys, outcome, _ = distinct(state.truth * state.classes + state.pred, state.classes**2, None, None)
    cases = np.bincount(outcome, state.weight)
    return {
        "truth": names[keys // state.classes],
        "predicted": names[keys % state.classes],
        "cases": whole(cases),
    }


def classes(tally: Tally) -> Columns:
    counts = tally.state(confusion_counts).by_class
    return {"class": tally.task.classes, **rates(counts), "support": whole(counts.actual)}


def rates(counts: Counts) -> dict[str, Floats]:
    with np.errstate(all="ignore"):
        return {
            each.__name__: quotient(each(counts))
            for each in (formulas.precision, formulas.recall, formulas.f1)
        }


def whole(values: Floats) -> Array:
    """Counts as whole numbers, unless weights made them fractions."""
    return (
        values.astype(np.int64) if (values == np.round(values)).all() and (values < 2**53).all() else values
    )


def thresholds(tally: Tally) -> Columns:
    """The counts at every distinct score, highest first."""
    return _swept(tally, curve_classes(classification_of(tally)), SortedScores.thresholds)


def curves(tally: Tally) -> Columns:
    """Enough of `thresholds` to draw it, however many rows and classes there are: the commonest classes."""
    return _swept(tally, _commonest(tally), _spaced_cuts)


def gains(tally: Tally) -> Columns:
    """The share of a class that is in each top share of the scores, and how many times chance that is.

    Cases with the same score are taken in proportion, as a random order of them would on average.
    """
    labels, found = _commonest(tally), []
    for label in labels:
        state = tally.state(class_scores, label)
        # The curve bends only where a positive comes in: just above its score, and at it.
        rises = np.unique(state.score[state.sides()[1]])[::-1]
        bends = np.column_stack([np.nextafter(rises, np.inf), rises])
        counts = state.counts_at(np.concatenate([[np.inf], bends.ravel(), [-np.inf]]))
        flagged = counts.predicted
        with np.errstate(all="ignore"):
            found.append(np.interp(SHARES * flagged[-1], flagged, counts.tp) / counts.tp[-1])
    top, gain = np.tile(SHARES, len(labels)), np.concatenate(found)
    names = np.array(labels, object).repeat(len(SHARES))
    return {"class": names, "top": top, "gain": gain, "lift": gain / top}


def _commonest(tally: Tally) -> tuple[str, ...]:
    labels = curve_classes(classification_of(tally))
    if len(labels) <= CURVES:
        return labels
    truth = tally.rows().truth
    support = truth.sum(axis=0) if truth.ndim == 2 else np.bincount(truth, minlength=len(labels))
    return tuple(labels[at] for at in sorted(np.argsort(-support, kind="stable")[:CURVES]))


def _spaced_cuts(state: SortedScores) -> Floats:
    """Evenly through the negatives and the positives, and closer at the top, where precision swings."""
    cuts = []
    for side in state.sides():
        if size := len(scores := state.score[side][state.weight[side] > 0]):
            ranks = np.append(np.linspace(1, size, POINTS), np.geomspace(1, size, POINTS // 2))
            cuts.append(scores[-np.round(ranks).astype(int)])
    return np.unique(np.concatenate(cuts))[::-1]


def _swept(tally: Tally, labels: tuple[str, ...], cuts_of: Callable[[SortedScores], Floats]) -> Columns:
    parts = []
    for label in labels:
        state = tally.state(class_scores, label)
        cuts = cuts_of(state)
        counts = state.counts_at(cuts)
        if not state.weight.all():  # a score that only cases without weight have is no threshold
            kept = np.isinf(cuts) | np.isin(cuts, state.score[state.weight > 0])
            cuts, counts = cuts[kept], Counts(*(np.asarray(each)[kept] for each in counts))
        named = {name: whole(values) for name, values in counts._asdict().items()}
        fpr = quotient(formulas.fpr(counts))
        parts.append(
            {
                "class": np.full(len(cuts), label, object),
                "threshold": cuts,
                **named,
                **rates(counts),
                "fpr": fpr,
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def roc(tally: Tally) -> Columns:
    """The ROC curve, from the origin, where the threshold is infinite."""
    table = _swept(
        tally, curve_classes(classification_of(tally)), lambda state: np.append(np.inf, state.thresholds())
    )
    return {
        "class": table["class"],
        "threshold": table["threshold"],
        "fpr": table["fpr"],
        "tpr": table["recall"],
    }


def precision_recall(tally: Tally) -> Columns:
    table = thresholds(tally)
    return {name: table[name] for name in ("class", "threshold", "recall", "precision")}


def calibration_curve(tally: Tally) -> Columns:
    weight, expected, seen = tally.state(calibration, tally.task.positive, BINS).by_bin()
    used = weight > 0
    return {
        "stated": expected[used] / weight[used],
        "observed": seen[used] / weight[used],
        "cases": whole(weight[used]),
    }


def mistakes(tally: Tally) -> Columns:
    """The cases that the model got wrong, those that it was surest of first."""
    cases: Classified = tally.rows()
    severity, scores = _severity(cases)
    wrong = severity > 0 if cases.pred is None else cases.pred != cases.truth
    at = np.flatnonzero(row_sizes(wrong) if wrong.ndim == 2 else wrong)
    at = at[np.argsort(-severity[at], kind="stable")]
    labels = {"truth": cases.truth, "predicted": cases.pred}
    return {
        **cases.identify(at),
        **{name: label_texts(cases, codes, at) for name, codes in labels.items() if codes is not None},
        **{name: values[at] for name, values in scores.items()},
    }


def _severity(cases: Classified) -> tuple[Floats, dict[str, Floats]]:
    """How badly each case would be wrong, and the scores that show it."""
    task, everyone = cases.task, np.arange(len(cases))
    if cases.truth.ndim == 2:
        answer = cases.score if cases.score is not None and task.probabilities else cases.pred
        return abs(cases.truth.astype(float) - answer).sum(axis=1), {}
    if cases.score is not None and task.one_sided:
        assert task.positive is not None
        score, positive = cases.score_of(task.positive), cases.is_class(task.positive)
        severity = np.abs(positive - score) if task.probabilities else _outranked(score, positive)
        return severity, {"score": score}
    if cases.score is not None and task.score_per_class and cases.pred is not None:
        of_truth, of_answer = cases.score[everyone, cases.truth], cases.score[everyone, cases.pred]
        return of_answer - of_truth, {"truth_score": of_truth, "predicted_score": of_answer}
    return np.zeros(len(cases)), {}


def _outranked(score: Floats, positive: Bools) -> Floats:
    """The share of the other class that is ordered wrongly against each case, or tied with it."""
    share = np.zeros(len(score))
    for side, sign in ((positive, -1), (~positive, 1)):
        others = np.sort(sign * score[~side])
        share[side] = np.searchsorted(others, sign * score[side], "right") / max(len(others), 1)
    return share


def changed_cases(first: Tally, other: Tally) -> Columns:
    old, new = first.cases, other.cases
    assert isinstance(old, Classified) and isinstance(new, Classified)
    if old.pred is None or new.pred is None:
        raise InputError("Listing the cases that changed needs labels. Give --threshold.")
    everything = np.arange(len(old))
    truth, before, after = (
        label_texts(cases, labels, everything)
        for cases, labels in ((old, old.truth), (old, old.pred), (new, new.pred))
    )
    at = np.flatnonzero(before != after)
    change = np.select([after[at] == truth[at], before[at] == truth[at]], ["fixed", "broken"], "still wrong")
    return {
        **old.identify(at),
        "truth": truth[at],
        "before": before[at],
        "after": after[at],
        "change": change,
    }


def label_texts(cases: Classified, labels: Array, index: Ints) -> Array:
    names = np.array(cases.task.classes, object)
    if labels.ndim == 1:
        return names[labels[index]]
    rows, found = set_cells(labels[index])
    sets = np.split(names[found], np.searchsorted(rows, np.arange(1, len(index))))
    return np.array([";".join(sorted(each)) for each in sets[: len(index)]], object)
