"""Answers that need no model: what they score, and the targets that they would meet."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tolok.common.errors import RowsNotKept, quoted
from tolok.common.wording import amount
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import Answer
from tolok.core.tally import Tally
from tolok.core.targets import Target

MOST_SLICES = 50


def values_of(answer: Answer, tally: Tally, measures: Sequence[BoundMetric]) -> dict[str, float | None]:
    try:
        with np.errstate(all="ignore"):  # a slice may weigh nothing
            trivial = answer.instead_of(tally)
    except RowsNotKept:
        return {}
    values: dict[str, float | None] = {}
    for measure in measures:
        if measure.inner is not None:  # one answer for all has no gaps, but the slices are not at hand
            continue
        if answer.only is None or measure.metric.name in answer.only:
            if (value := _value(measure, trivial)) is None:
                continue
            value = 0 * abs(value) if measure.metric.name in answer.zero else value
            values[measure.text] = value if math.isfinite(value) else None
    return values


def _value(measure: BoundMetric, trivial: Tally) -> float | None:
    """None where a team's own metric needs columns that were not kept."""
    try:
        with np.errstate(all="ignore"):
            return float(measure.value(measure.state(trivial)))
    except Exception as error:
        if not measure.metric.own:  # a team's own function need not foresee a constant answer
            raise
        return None if isinstance(error, RowsNotKept) else math.nan


def weak_targets(
    evidence: Evidence, answers: Sequence[Answer], judged: Sequence[BoundMetric]
) -> list[Finding]:
    """Find targets that a trivial answer would meet. `judged` holds the metric of each target."""
    targets = evidence.targets
    if any(target.factor is not None for target in targets):
        return []
    for answer in answers:
        values = values_of(answer, evidence.tally, judged)
        if all(_meets(target, values) for target in targets) and _meets_slices(evidence, answer, judged):
            scores = ", ".join(
                f"{each} {amount(values[each.text] or 0, each.metric.percent)}"
                for each in {each.text: each for each in judged}.values()
            )
            which = "every target" if len(targets) > 1 else "the target"
            message = f"An answer that needs no model, {answer.name}, would meet {which}: {scores}."
            advice = "Set a higher target."
            if answer.counter:
                advice = f"Add a counter-target that it misses, such as {answer.counter!r}."
            return [Finding("weak_targets", message, advice, evidence={"answer": answer.name, **values})]
    return []


def _meets(target: Target, values: Mapping[str, float | None]) -> bool:
    value = values.get(target.metric)
    return value is not None and target.met_by(value)


def _meets_slices(evidence: Evidence, answer: Answer, judged: Sequence[BoundMetric]) -> bool:
    for target, measure in zip(evidence.targets, judged, strict=True):
        for each in [each for each in evidence.slices if each.by == target.per][:MOST_SLICES]:
            values = values_of(answer, each.tally, [measure])
            if values.get(target.metric) is not None and not _meets(target, values):
                return False
    return True


def backwards_targets(targets: Sequence[Target], judged: Sequence[BoundMetric]) -> Iterator[Finding]:
    """Find targets whose sign points the wrong way.

    A limit on the good side is let through as the other end of a band.
    """
    sides = {(target.metric, target.at_least) for target in targets}
    for target, measure in zip(targets, judged, strict=True):
        better = measure.metric.better
        if (target.metric, not target.at_least) in sides:
            continue
        if better == "nearer zero" and target.factor is None:
            yield Finding(
                "backwards_target",
                f"{quoted(target.text)} limits one side only, and {target.metric} is bad on both.",
                f"Add {target.metric} {'<=' if target.at_least else '>='} {-target.limit or 0:g}.",
                evidence={"require": target.text, "better": better},
            )
        elif better == ("lower" if target.at_least else "higher"):
            meant = "<=" if target.at_least else ">="
            yield Finding(
                "backwards_target",
                f"{quoted(target.text)} points the wrong way: a {better} {target.metric} is better, so a "
                "worse model meets it sooner.",
                f"Write {meant} if that is what you meant.",
                evidence={"require": target.text, "better": better},
            )
