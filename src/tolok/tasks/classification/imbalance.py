"""A sign that a metric over all cases hides a class that the model fails on."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tolok.common.chance import surprise
from tolok.common.errors import quoted
from tolok.common.wording import percent
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.targets import asked_in
from tolok.tasks.classification.skill import (
    ClassMix,
)
from tolok.tasks.classification.task import Classification

DOMINANT = 0.9  # one class's share of the cases
HIDDEN_GAP = 0.25  # between a class's recall and the whole's


def _pools_classes(measure: BoundMetric) -> bool:
    return measure.metric.name == "accuracy" or measure.average in ("weighted", "micro")


def imbalanced(
    task: Classification, mix: ClassMix, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric]
) -> list[Finding]:
    asked = asked_in(task.settings)
    pooled = next(
        (each for each in shown if _pools_classes(each) and (not asked or each.text in asked)), None
    )
    if pooled is None or len(mix.present) < 2:
        return []
    recall, actual = mix.recall, mix.actual
    overall = float(np.add.reduce(recall * actual) / np.add.reduce(actual))
    failing = [
        at
        for at in (recall <= overall - HIDDEN_GAP).nonzero()[0].tolist()
        if surprise(actual[at] / mix.unit, recall[at], overall) > math.log(20 * len(recall))
    ]
    if not failing and (mix.is_multilabel or actual[actual.argmax()] < DOMINANT * mix.total):
        return []
    at = min(failing, key=recall.__getitem__) if failing else int(actual.argmin())
    label, share, found = task.classes[mix.present[at]], float(actual[at] / mix.total), float(recall[at])
    others = f" {len(failing) - 1:,} more of the classes lag as well." if len(failing) > 1 else ""
    instead = "recall and precision" if label == task.positive else f"recall[{label}] or macro_f1"
    misleads = all(map(_pools_classes, judged)) and bool(failing or judged)
    return [
        Finding(
            "imbalanced",
            f"{pooled} {'hides' if failing else 'says little about'} the class "
            f"{quoted(label, among=task.classes)}: it is {percent(share)} of the cases, and the model "
            f"finds {percent(found)} of it.{others}",
            f"Judge the model by {instead}.",
            "warning" if misleads else "note",
            {"class": label, "share": share, "recall": found, "overall_recall": overall},
        )
    ]
