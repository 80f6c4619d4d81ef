"""What can be asked of a classifier, given the labels and scores that it came with."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError, listing, quoted
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.io.columns.labels import find_label, label_name
from tolok.tasks.rows.cases import RowTask


class Classification(RowTask, kw_only=True):
    has_classes = True

    labelled: bool = False
    scored: bool = False
    score_per_class: bool = False
    probabilities: bool = False
    # How the scores were read, which later parts of the test set must follow.
    confidence: bool | None = None  # whether the one score is the predicted label's; None if it cannot matter
    is_settled: bool = False  # whether these rows prove that it is not, whatever other rows hold
    graded: bool = False  # whether whole numbers among the predictions are the scores
    by_margin: bool = False  # whether two classes have raw scores, of which only the difference counts
    score_columns: tuple[str, ...] = ()  # those that were found by their names and values

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.classes)}

    @property
    def one_sided(self) -> bool:
        """Whether there is one positive class and one negative."""
        return self.positive is not None and len(self.classes) == 2 and self.name != "multilabel"

    def default_metrics(self) -> list[str]:
        names = []
        if self.labelled and self.one_sided:
            names = ["accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "mcc"]
        elif self.labelled and self.name == "multilabel":
            names = ["accuracy", "micro_precision", "micro_recall", "micro_f1", "macro_f1"]
        elif self.labelled:
            names = ["accuracy", "balanced_accuracy", "macro_f1", "weighted_precision", "weighted_f1", "mcc"]
        if self.labelled and self.one_sided and self.costs:
            names.append("cost")
        if self.scored and (self.one_sided or (self.positive and not self.score_per_class)):
            names += ["roc_auc", "average_precision"]
        elif self.score_per_class:
            names += ["macro_roc_auc", "macro_average_precision"]
        if self.probabilities and (self.one_sided or self.score_per_class):
            names += ["log_loss", "brier", "ece"]
        elif self.confidence and self.probabilities:
            names.append("ece")
        return names

    @property
    def costs(self) -> tuple[float, float] | None:
        """The costs of a miss and of a false alarm."""
        return self.settings.errors.costs

    def require_positive(self, subject: str) -> str:
        if self.positive is None:
            raise InputError(
                f"{subject} needs a positive class, and Tolok does not guess it. "
                f"Name one of {listing(self.classes)} with --positive."
            )
        return self.positive

    def conventions(self, cuts: dict[str, str]) -> list[str]:
        notes = []
        if self.positive is not None and self.settings.positive is None:
            notes.append(f"The positive class is {quoted(self.positive)}, by convention.")
        if self.confidence and self.scored:
            notes.append(
                "The score is read as the confidence of the predicted label, so the probability of "
                f"{quoted(self.positive)} is 1 minus the score wherever the other class is predicted."
            )
        elif self.confidence:
            of_two = len(self.classes) <= 2
            rest = "--positive allows the others" if of_two else "the others need a score per class"
            notes.append(
                f"The score is read as the confidence of the predicted label. That gives ece; {rest}."
            )
        if self.threshold is not None:
            notes.append(f"A score of {self.threshold:g} or more is positive.")
        elif self.scored and self.has_decisions:
            notes.append("Label metrics use the predicted labels; --threshold would use the scores.")
        elif self.scored and self.labelled:
            notes.append("The predicted class is the one with the highest score.")
        return notes + super().conventions(cuts)

    def class_names(self, labels: Sequence[Any]) -> list[str]:
        if self.name == "multilabel":  # a set of labels, in any order
            sets = (set(map(label_name, re.split(r"[;,|]", label_name(each)))) for each in labels)
            return [";".join(sorted(filter(None, each))) or "no label" for each in sets]
        index, names = self.index, map(label_name, labels)
        return [name if name in index or len(index) > 1000 else self._class_of(name) for name in names]

    def _class_of(self, name: str) -> str:
        return find_label(name, self.classes) or name

    def decisions(self, score: Floats) -> Array | None:
        if self.threshold is None or self.positive is None or not self.one_sided:
            return None
        at = self.index[self.positive]
        return np.array([self.classes[1 - at], self.positive], object)[(score >= self.threshold).astype(int)]


def classification_of(holder: Tally | BoundMetric) -> Classification:
    assert isinstance(holder.task, Classification)
    return holder.task
