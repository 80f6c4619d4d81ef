"""Metrics on predicted labels, each a formula on confusion counts."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tolok.common.arrays import Bools
from tolok.common.elementwise import PerSlice, column, larger, smaller
from tolok.common.errors import quoted
from tolok.core.metric import AVERAGES, BoundMetric, Metric, Parameter, meaning_of, metric, quotient, register
from tolok.core.spread import Influence, once_per_state
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.states.outcomes import Ratio
from tolok.core.tally import Tally
from tolok.tasks.classification.averaging import average, average_support, undefined_classes, without_ignored
from tolok.tasks.classification.binding import OVER_ALL_CLASSES, TASKS, bind
from tolok.tasks.classification.cases import confusion_counts
from tolok.tasks.classification.label_spread import class_units, jackknife, side_units

Formula = Callable[..., Any]


def needs_counts(tally: Tally, measure: BoundMetric) -> ConfusionCounts:
    return tally.state(confusion_counts)


ON_LABELS: dict[str, Any] = {"tasks": TASKS, "needs": needs_counts, "bind": bind, "on_decisions": True}


def _index(measure: BoundMetric) -> int:
    return measure.task.index[measure.label]  # type: ignore[attr-defined]


def _arguments(measure: BoundMetric) -> list[float]:
    return [] if measure.parameter is None else [measure.parameter]


def class_counts(state: ConfusionCounts, measure: BoundMetric) -> Counts:
    return _of_class(state, _index(measure))


@once_per_state
def _of_class(state: ConfusionCounts, index: int) -> Counts:
    return state.of_class(index)


def counting(
    name: str,
    undefined: str,
    *,
    size: Formula,
    all_classes: bool = False,
    **traits: Any,
) -> Callable[[Formula], Formula]:
    """Register a formula on one class's counts, which then also serves `[class]` and the averages.

    `size` is the weight of the cases that it rests on. With `all_classes` the formula takes every class at
    once, and one class is handed to it as that class and the rest.
    """

    def decorate(formula: Formula) -> Formula:
        def of_class(counts: Counts, measure: BoundMetric) -> Any:
            return formula(counts.with_rest() if all_classes else counts, *_arguments(measure))

        def of_each_class(state: ConfusionCounts, measure: BoundMetric) -> Any:
            return without_ignored(
                quotient(of_class(state.by_class, measure)), state.by_class.actual, measure
            )

        def compute(state: ConfusionCounts, measure: BoundMetric) -> Any:
            if measure.label is not None:
                return of_class(class_counts(state, measure), measure)
            if measure.average == "micro":
                return of_class(state.pooled(), measure)
            if measure.average is None:
                return formula(state.by_class)
            return average(of_each_class(state, measure), state.by_class.actual, measure, state.is_resampled)

        def support(state: ConfusionCounts, measure: BoundMetric) -> PerSlice:
            return _support(state, measure, size)

        def influence(state: ConfusionCounts, measure: BoundMetric) -> Influence | None:
            return jackknife(state, measure, None if measure.label is None else _index(measure), compute)

        def averaged(state: ConfusionCounts, measure: BoundMetric) -> Bools | None:
            if measure.average == "macro":
                return ~np.isnan(of_each_class(state, measure))
            is_mean_recall = size is positives and measure.average is None and measure.label is None
            return state.by_class.actual > 0 if is_mean_recall else None

        def reason(state: ConfusionCounts, measure: BoundMetric) -> str:
            label = (
                "any class" if measure.label is None else quoted(measure.label, among=measure.task.classes)
            )
            if measure.average in ("macro", "weighted"):
                with np.errstate(all="ignore"):
                    values = of_each_class(state, measure)
                label = undefined_classes(values, state.by_class.actual, measure)
            return undefined.format(label=label)

        traits.setdefault("averages", AVERAGES)
        if all_classes:
            OVER_ALL_CLASSES.add(name)
        register(
            Metric(
                name=name,
                **ON_LABELS,
                meaning=meaning_of(formula),
                compute=compute,
                support=support,
                influence=influence,
                averaged=averaged,
                undefined=reason,
                per_class=True,
                **traits,
            )
        )
        return formula

    return decorate


def _support(state: ConfusionCounts, measure: BoundMetric, size: Formula) -> PerSlice:
    """How many independent units a metric rests on, from the weight that it rests on."""
    arguments = _arguments(measure)
    if measure.label is not None:
        counts, units = class_counts(state, measure), side_units(state, _index(measure))
        if size is positives:  # balanced accuracy, which is the mean of the two sides' recalls
            return 2 * smaller(negatives(counts) / units[0], positives(counts) / units[1])
        return size(counts, *arguments) / units.max(axis=0)
    if measure.average == "micro":
        return size(state.pooled(), *arguments) / state.unit_weight
    counts, units = state.by_class, class_units(state)
    if measure.average is None and size is both_sides:
        return size(counts).sum(axis=-1) / 2 / state.unit_weight
    sizes = size(counts, *arguments) / (
        units if size is positives else np.maximum(units, column(state.unit_weight))
    )
    # One mistake is a miss for one class and a false alarm for another, and F-scores count both.
    return average_support(sizes / (2 if size is flagged_or_true else 1), counts.actual, measure)


def positives(c: Counts) -> Any:
    return c.actual


def negatives(c: Counts) -> Any:
    return c.fp + c.tn


def flagged_or_true(c: Counts, beta: float = 1.0) -> Any:
    return (beta**2 * c.actual + c.predicted) / max(1.0, beta**2)


def both_sides(c: Counts) -> Any:
    """The disagreements that chance would give. One real one lowers agreement by about one over this."""
    return (c.actual * (c.tn + c.fn) + c.predicted * negatives(c)) / c.total


def _two_sided_extremes(state: ConfusionCounts, measure: BoundMetric) -> tuple[PerSlice, PerSlice]:
    """The extremes of F-scores and of agreement.

    These rest on the true cases and on the flagged ones. A hit is both, so it counts twice.
    """
    value = measure.value(state)
    return larger(value - 1, measure.metric.range[0]), 2 - value


OF_POSITIVES: dict[str, Any] = {
    "undefined": "no case is truly {label}",
    "size": positives,
    "counted": "{label} cases",
    "percent": True,
    "paired_test": "mcnemar",
}
OF_NEGATIVES: dict[str, Any] = OF_POSITIVES | {
    "undefined": "every case is truly {label}",
    "size": negatives,
    "counted": "cases that are not {label}",
}
F_SCORE: dict[str, Any] = {
    "undefined": "no case is, or was predicted to be, {label}",
    "size": flagged_or_true,
    "extreme": _two_sided_extremes,
    "on_mix": True,
}
AGREEMENT: dict[str, Any] = {
    "size": both_sides,
    "all_classes": True,
    "range": (-1.0, 1.0),
    "extreme": _two_sided_extremes,
    "on_mix": True,
}


@metric("accuracy", **ON_LABELS, percent=True, counted="cases", paired_test="mcnemar")
def accuracy(state: ConfusionCounts, measure: BoundMetric) -> Ratio:
    """The share of cases that the model got right; with several labels per case, wholly right."""
    return Ratio(state.total(state.correct), state.total())


@counting("balanced_accuracy", "there are no cases", size=positives, all_classes=True, percent=True)
def balanced_accuracy(c: Counts) -> Any:
    """The mean of each class's recall, so that a rare class counts as much as a common one."""
    present = c.actual > 0
    return np.where(present, c.tp / c.actual, 0.0).sum(axis=-1) / present.sum(axis=-1)


@counting(
    "precision",
    "no case was predicted to be {label}",
    size=lambda c: c.predicted,
    counted="cases flagged as {label}",
    percent=True,
    aliases=("ppv",),
    on_mix=True,
)
def precision(c: Counts) -> Ratio:
    """Of the cases that the model flagged, the share that really are positive."""
    return Ratio(c.tp, c.predicted)


@counting("recall", aliases=("sensitivity", "tpr"), **OF_POSITIVES)
def recall(c: Counts) -> Ratio:
    """Of the cases that really are positive, the share that the model found."""
    return Ratio(c.tp, c.actual)


@counting("specificity", aliases=("tnr",), **OF_NEGATIVES)
def specificity(c: Counts) -> Ratio:
    """Of the cases that really are negative, the share that the model cleared."""
    return Ratio(c.tn, negatives(c))


@counting("fpr", better="lower", **OF_NEGATIVES)
def fpr(c: Counts) -> Ratio:
    """Of the cases that really are negative, the share that raised a false alarm."""
    return Ratio(c.fp, negatives(c))


@counting("fnr", better="lower", **OF_POSITIVES)
def fnr(c: Counts) -> Ratio:
    """Of the cases that really are positive, the share that the model missed."""
    return Ratio(c.fn, c.actual)


@counting(
    "npv",
    "every case was predicted to be {label}",
    size=lambda c: c.tn + c.fn,
    counted="cases cleared of {label}",
    on_mix=True,
    percent=True,
)
def npv(c: Counts) -> Ratio:
    """Of the cases that the model cleared, the share that really are negative."""
    return Ratio(c.tn, c.tn + c.fn)


@counting(
    "selection_rate",
    "there are no cases",
    size=lambda c: c.total,
    counted="cases",
    percent=True,
    on_mix=True,
    better="neither",
)
def selection_rate(c: Counts) -> Ratio:
    """The share of all cases that the model flagged, rightly or not."""
    return Ratio(c.predicted, c.total)


@counting("f1", **F_SCORE)
def f1(c: Counts) -> Any:
    """Precision and recall in one figure, which is high only when both are."""
    return fbeta(c, 1.0)


@counting("fbeta", parameter=Parameter("beta", "beta", 2, required=True, most=1000), **F_SCORE)
def fbeta(c: Counts, beta: float) -> Any:
    """Like F1, with recall counting beta times as much as precision."""
    return (1 + beta**2) * c.tp / (beta**2 * c.actual + c.predicted)


def _beyond_chance(c: Counts) -> Any:
    return (c.tp * c.tn - c.fp * c.fn).sum(axis=-1)


@counting("mcc", "the truth or the predictions hold only one class", **AGREEMENT)
def mcc(c: Counts) -> Any:
    """The correlation between predictions and truth: 1 is perfect, 0 is chance."""
    truth_spread, pred_spread = (
        (c.actual * negatives(c)).sum(axis=-1),
        (c.predicted * (c.tn + c.fn)).sum(axis=-1),
    )
    return (_beyond_chance(c) / np.sqrt(truth_spread * pred_spread)).clip(-1, 1)


@counting(
    "kappa",
    "the truth and the predictions hold one and the same class",
    averages=("macro", "micro"),
    **AGREEMENT,
)
def kappa(c: Counts) -> Any:
    """Cohen's agreement with the truth beyond what chance would give: 1 is perfect, 0 is chance."""
    return _beyond_chance(c) / (c.actual * (c.tn + c.fn)).sum(axis=-1)


@metric(
    "cost",
    **ON_LABELS,
    better="lower",
    range=(0.0, math.inf),
    per_class=True,
    extreme=lambda state, measure: (0.0, max(measure.task.costs)),
    on_mix=True,
    paired_test="t",
)
def cost(state: ConfusionCounts, measure: BoundMetric) -> Ratio:
    """The mean cost of errors per case, from the costs under [errors]."""
    return cost_of(class_counts(state, measure), measure.task.costs)  # type: ignore[attr-defined]


def cost_of(c: Counts, costs: tuple[float, float]) -> Ratio:
    return Ratio(costs[0] * c.fn + costs[1] * c.fp, c.total)
