"""The mistakes that a classifier's tally can show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tolok.common.chance import BEYOND_CHANCE
from tolok.common.wording import percent
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.names import MetricName
from tolok.core.review import Context, Review
from tolok.core.shared_findings import FEW_OF_A_CLASS, rows_per_unit, small_classes, too_few, too_good
from tolok.core.states.calibration import Calibration
from tolok.core.states.scores import SortedScores
from tolok.core.tally import Tally
from tolok.tasks.classification.cases import calibration, class_scores, confusion_counts, scores_by_class
from tolok.tasks.classification.imbalance import imbalanced
from tolok.tasks.classification.label_metrics import needs_counts
from tolok.tasks.classification.miscalibration import miscalibrated
from tolok.tasks.classification.moved_labels import moved_labels
from tolok.tasks.classification.probability_metrics import BINS, needs_calibration
from tolok.tasks.classification.rank_metrics import needs_scores
from tolok.tasks.classification.relabelling import relabelled
from tolok.tasks.classification.skill import (
    CLEAR_LEAD,
    FLAWLESS,
    ClassMix,
    Skill,
    label_skill,
    score_skill,
)
from tolok.tasks.classification.task import Classification, classification_of
from tolok.tasks.classification.trivial import constant_answers

FLAWLESS_CASES = 100
TWO_TRIES = 2.24  # standard errors, where either labels or scores may show skill
NEAR_GUESS, GOOD_LABELS = 0.2, 0.5  # of the way from guessing to perfect
BEATS_CONSTANT = "the model beats a constant answer"


def review(
    tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
) -> Review:
    task = classification_of(tally)
    on_labels = any(each.metric.needs is needs_counts for each in shown)
    ordered = next((m for m in shown if m.metric.needs is needs_scores and m.average != "micro"), None)
    has_cells = task.labelled and (on_labels or ordered is None) and tally.offers(confusion_counts)
    mix = ClassMix(tally.state(confusion_counts)) if has_cells else None
    order = None if ordered is None else ordered.state(tally)
    labels = None if mix is None else label_skill(mix)
    if order is None and not (labels and labels.is_real()):
        order = _sorted_scores(task, tally)
    scores = None if order is None else score_skill(order)

    found = Review(constant_answers(task, mix if on_labels else None, shown, judged))
    # Without the rows, scores that no metric sorted may hold the skill that the labels lack.
    is_open = task.scored and order is None and not (labels and labels.is_real())
    is_open = is_open and {each.metric.needs for each in judged} != {needs_counts}
    inverted = _inverted(scores or (labels if task.threshold is not None else None), tally)
    misread = inverted or ([] if mix is None else relabelled(task.classes, mix, rows_per_unit(tally)))
    if not misread and _loses_labels(mix):
        misread = moved_labels(tally)
    found.findings += misread or (_unrelated(task, tally, scores) if ordered else [])
    if (labels or scores) and not is_open:
        trivial = _no_skill(labels, scores, on_labels, judged)
        found.findings += trivial
        found.checked += [] if trivial else [BEATS_CONSTANT]
        found.findings += _flawless(tally.size, labels, scores)
    else:
        why = "the rows were not kept" if tally.cases is None and order is None else "the truth has one class"
        found.not_checked.append(f"whether {BEATS_CONSTANT} ({why})")
    if mix is not None and not misread:
        found.findings += imbalanced(task, mix, shown, judged)
    found.findings += too_few(tally) or small_classes(_small_ones(task, tally, mix, ordered))
    if task.probabilities and (binned := _calibration(task, tally, shown)) is not None:
        found.findings += miscalibrated(binned)
    elif task.probabilities:
        found.not_checked.append("calibration (no --metric ece)")
    return found


def _loses_labels(mix: ClassMix | None) -> bool:
    return mix is not None and mix.is_multilabel and int(np.count_nonzero(mix.recall < 0.5)) > 1


def tally_for_review(tally: Tally, names: Sequence[str]) -> None:
    """Build what `review` may ask of a part whose rows will be dropped."""
    task = classification_of(tally)
    metrics = [found[0] for name in names if (found := MetricName.parse(name).lookup(task.name))]
    on_scores = not all(each.on_decisions for each in metrics)
    labels = label_skill(ClassMix(tally.state(confusion_counts))) if task.labelled else None
    is_sorted = any(each.needs is needs_scores for each in metrics) and not task.score_per_class
    if not is_sorted and (on_scores or (labels and labels.lead < CLEAR_LEAD)):
        _sorted_scores(task, tally)
    if task.probabilities and on_scores and task.settings.intervals:
        tally.state(calibration, task.positive, BINS)


def _calibration(task: Classification, tally: Tally, shown: Sequence[BoundMetric]) -> Calibration | None:
    """That of `ece`, or else the usual one. Whoever turns intervals off wants no such extra work."""
    if asked := next((each for each in shown if each.metric.needs is needs_calibration), None):
        return asked.state(tally)
    is_wanted = task.settings.intervals and not all(each.metric.on_decisions for each in shown)
    wanted = calibration, task.positive, BINS
    return tally.state(*wanted) if is_wanted and tally.offers(*wanted) else None


def _sorted_scores(task: Classification, tally: Tally) -> SortedScores | None:
    """The sorted scores, if there are any. They may be of use where the labels are not."""
    if not task.scored or not (task.score_per_class or task.positive is not None):
        return None
    wanted: tuple[Any, ...] = (scores_by_class,) if task.score_per_class else (class_scores, task.positive)
    return tally.state(*wanted) if tally.offers(*wanted) else None


def _stated(skill: Skill) -> str:
    show = (lambda value: f"{value:.3f}") if skill.metric == "roc_auc" else percent
    within = ", which is within chance" if skill.lead > 1e-9 else ""
    return f"{skill.metric} is {show(skill.value)} against {show(skill.trivial)}{within}"


def _no_skill(
    labels: Skill | None, scores: Skill | None, on_labels: bool, judged: Sequence[BoundMetric]
) -> list[Finding]:
    """Skill in the labels or in the scores clears a model, unless all targets are on the other."""
    kinds = {True: labels, False: scores}
    used = {each.metric.needs is needs_counts for each in judged}
    deciding = [skill for kind, skill in kinds.items() if skill and used == {kind}]
    deciding = deciding or [skill for skill in kinds.values() if skill]
    advice = "Check that the right columns are paired, and judge it by balanced_accuracy or roc_auc."
    wasted = labels and scores and on_labels and not labels.is_real() and scores.is_real(TWO_TRIES)
    if wasted and scores:
        advice = f"Its scores are of use (roc_auc {scores.value:.3f}): `tolok threshold` finds a cut-off."
    if any(each.is_real() if len(deciding) == 1 else each.is_real(TWO_TRIES) for each in deciding):
        if not (wasted and labels):
            return []
        message = f"The predicted labels are no better than a constant answer: {_stated(labels)}."
        return [Finding("poor_threshold", message, advice, evidence={labels.metric: labels.value})]
    evidence = {each.metric: {"model": each.value, "trivial": each.trivial} for each in deciding}
    message = f"The model is no better than a constant answer: {'; '.join(map(_stated, deciding))}."
    return [Finding("no_better_than_trivial", message, advice, "invalid", evidence)]


def _inverted(skill: Skill | None, tally: Tally) -> list[Finding]:
    """Scores that run backwards."""
    if skill is None or skill.lead >= 0 or not skill.is_backwards(rows_per_unit(tally)):
        return []
    return [
        Finding(
            "inverted_scores",
            f"Higher scores go with the wrong class: {_stated(skill)} for a guess.",
            "The score is probably another class's. Check --positive and --score-col.",
            "invalid",
            {skill.metric: skill.value},
        )
    ]


def _unrelated(task: Classification, tally: Tally, scores: Skill | None) -> list[Finding]:
    """Scores that are near a guess beside good labels did not give those labels."""
    if scores is None or scores.lead >= NEAR_GUESS or task.name != "binary" or task.score_per_class:
        return []
    if not task.labelled or task.threshold is not None or not tally.offers(confusion_counts):
        return []
    labels = label_skill(ClassMix(tally.state(confusion_counts)))
    if labels is None or labels.lead < GOOD_LABELS:
        return []
    if labels.value - scores.value < BEYOND_CHANCE * scores.error * rows_per_unit(tally) ** 0.5:
        return []
    return [
        Finding(
            "unrelated_scores",
            f"The predicted labels have a balanced_accuracy of {percent(labels.value)}, but the scores "
            f"beside them a roc_auc of {scores.value:.3f}.",
            "The score is probably the predicted or the true label's, such as its logit or margin. Give the "
            "positive class's with --score-col.",
            "invalid",
            {labels.metric: labels.value, scores.metric: scores.value},
        )
    ]


def _flawless(size: int, labels: Skill | None, scores: Skill | None) -> Iterator[Finding]:
    """Results too good to be true."""
    told = labels if labels and labels.lead >= CLEAR_LEAD else scores
    # A few cases of a rare class are soon all right by luck, and the error says how few they are.
    if told and told.lead >= FLAWLESS and size >= FLAWLESS_CASES and told.error < 0.07:
        shown = f"{told.value:.4f}" if told is scores else percent(told.value)
        yield too_good(f"{told.metric} is {shown} on {size:,} rows.", **{told.metric: told.value})


def _small_ones(
    task: Classification, tally: Tally, mix: ClassMix | None, ordered: BoundMetric | None
) -> dict[str, float]:
    """The classes of few rows. An absent class is left out, unless it is one of only two."""
    names, of_two = task.classes, len(task.classes) == 2 and task.name != "multilabel"
    if mix is not None:
        state = mix.state
        sizes = (mix if state.weight is state.count else ClassMix(state.under(state.count))).by_class
    elif ordered is not None:
        order = ordered.state(tally)
        # Each outcome is a row or more, so the first few settle it.
        sides = [
            order.count[side][:FEW_OF_A_CLASS]
            for at in range(len(order.segments))
            for side in order.sides(at)
        ]
        sizes = np.array([sum(side.tolist()) for side in sides])
        if ordered.label is None:
            sizes = sizes[1::2]
        else:
            names = (names[1 - task.index[ordered.label]] if of_two else "", ordered.label)
    else:
        return {}
    small = (sizes < FEW_OF_A_CLASS).nonzero()[0].tolist()
    return {names[at]: float(sizes[at]) for at in small if names[at] and (sizes[at] or of_two)}
