"""How far a classifier is from guessing, read from states that its metrics have built."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tolok.common.chance import BEYOND_CHANCE, FAR_BEYOND_CHANCE, WELL_BEYOND_CHANCE
from tolok.core.states.confusion import ConfusionCounts, Counts, LabelSetCounts
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.scores import SortedScores

FLAWLESS = 0.998
CLEAR_LEAD = 1 / 3  # of the way from guessing to perfect: too far to call trivial, however few the cases


class ClassMix:
    """What each class that the truth holds weighs, and how much of it is found."""

    def __init__(self, state: ConfusionCounts) -> None:
        self.state, self.unit, self.is_multilabel = state, unit_of(state), isinstance(state, LabelSetCounts)
        if self.is_multilabel:
            self.by_class, hits = state.by_class.actual, state.by_class.tp
        else:  # quicker than `by_class`, which accuracy does not need
            self.by_class = np.bincount(state.truth, state.weight, state.classes)
            hits = np.bincount(state.truth, state.weight * state.correct, state.classes)
        self.present = self.by_class.nonzero()[0]
        self.actual = self.by_class[self.present]
        self.recall = hits[self.present] / self.actual
        self.total = float(np.add.reduce(state.weight))


class Skill(NamedTuple):
    metric: str
    value: float
    trivial: float  # what a constant answer gets
    error: float  # the standard error of `value` for a model that guesses; 0 where no decision needs it

    @property
    def lead(self) -> float:
        return (self.value - self.trivial) / (1 - self.trivial)

    def is_real(self, errors: float = BEYOND_CHANCE) -> bool:
        return self.lead >= CLEAR_LEAD or self.value - self.trivial > errors * self.error + 1e-12

    def is_backwards(self, rows_per_unit: float) -> bool:
        """Whether it is further below a guess than an honest model gets."""
        errors = WELL_BEYOND_CHANCE if self.lead <= -0.9 else FAR_BEYOND_CHANCE
        return self.lead < -0.1 and self.trivial - self.value > errors * self.error * rows_per_unit**0.5


def unit_of(state: Outcomes) -> float:
    return 1.0 if state.square is state.weight else float(state.square.sum() / state.weight.sum())


def label_skill(mix: ClassMix) -> Skill | None:
    """Balanced accuracy, against predictions shuffled among the cases. None if the truth has one class."""
    recall, actual, classes = mix.recall, mix.actual, mix.present
    if mix.is_multilabel:  # each label is a problem of two classes
        counts = mix.state.by_class
        classes = np.flatnonzero(counts.actual * (counts.fp + counts.tn))
        sides = Counts(*(each[classes] for each in counts)).with_rest()
        recall, actual, classes = (sides.tp / sides.actual).ravel(), sides.actual.ravel(), classes.repeat(2)
    if len(recall) < 2:
        return None
    trivial = 0.5 if mix.is_multilabel else 1 / len(recall)
    skill = Skill("balanced_accuracy", float(np.add.reduce(recall)) / len(recall), trivial, 0.0)
    if CLEAR_LEAD <= skill.lead < FLAWLESS:
        return skill
    flagged = mix.state.by_class.predicted[classes] / mix.total
    variance = (np.abs(flagged * (1 - flagged)) / actual).sum() * mix.unit
    return skill._replace(error=math.sqrt(variance) / len(recall))


def score_skill(state: SortedScores) -> Skill | None:
    """ROC-AUC, as the mean over the classes that have cases on both sides."""
    areas, unit = state.areas, unit_of(state)
    sides = zip(areas.ordered_pairs.tolist(), areas.positives.tolist(), areas.negatives.tolist(), strict=True)
    found = {
        at: (pairs / (p * n), unit * (p + n) / (12 * p * n))
        for at, (pairs, p, n) in enumerate(sides)
        if p * n
    }
    if not found:
        return None
    value = sum(auc for auc, _ in found.values()) / len(found)
    in_doubt = abs(2 * value - 1) < CLEAR_LEAD
    variance = sum(own * (_untied(state, at) if in_doubt else 1) for at, (_, own) in found.items())
    # The classes' scores add up, so one of them tells nothing new.
    return Skill("roc_auc", value, 0.5, math.sqrt(variance / len(found) / max(len(found) - 1, 1)))


def _untied(state: SortedScores, segment: int) -> float:
    """The share of a guessed AUC's variance that ties leave. Only a tie that holds most scores matters."""
    sides = state.sides(segment)
    weights = [state.areas.negatives[segment], state.areas.positives[segment]]
    larger = sides[int(weights[1] > weights[0])]
    reached = np.cumsum(state.weight[larger])  # an outcome may stand for many rows
    likely, tied = state.score[larger][[0, reached.searchsorted(reached[-1] / 2, "right"), -1]], np.zeros(3)
    for side in sides:
        starts, ends = (state.score[side].searchsorted(likely, edge) for edge in ("left", "right"))
        tied += [state.weight[side][a:b].sum() for a, b in zip(starts, ends, strict=True)]
    return max(1 - float(np.max(tied) / sum(weights)) ** 3, 0.0)
