"""What the audits ask of a classifier."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import quoted
from tolok.common.wording import percent
from tolok.core.metric import BoundMetric
from tolok.core.review import Content, Context, Performance, Profile, Review, Sample
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.tally import Tally
from tolok.io.columns.labels import find_label, label_name
from tolok.tasks.classification.cases import Classified, class_scores, confusion_counts
from tolok.tasks.classification.review import review
from tolok.tasks.classification.skill import ClassMix, label_skill, score_skill
from tolok.tasks.classification.trivial import true_classes
from tolok.tasks.rows.audits.auditor import RowAuditor


class ClassificationAuditor(RowAuditor):
    has_classes = True

    def review(
        self, tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
    ) -> Review:
        return review(self.task, tally, shown, judged)

    def performance(self, cases: Classified) -> Performance | None:
        task, tally = cases.task, Tally.of(cases)
        if task.labelled:
            mix = ClassMix(tally.state(confusion_counts))
            skill, sizes = label_skill(mix), mix.actual / mix.unit
            recall = (mix.recall * sizes + 0.5) / (sizes + 1)  # never quite 0 or 1, which would not vary
            variance = float((recall * (1 - recall) / sizes).sum()) / max(len(sizes), 1) ** 2
            return skill and Performance(skill.metric, skill.value, variance, percent=True)
        if task.positive is None or not (skill := score_skill(tally.state(class_scores, task.positive))):
            return None
        # An AUC varies most at 0.5, and this scales that down as for a proportion.
        return Performance(skill.metric, skill.value, 4 * skill.value * (1 - skill.value) * skill.error**2)

    def class_names(self, labels: Sequence[Any]) -> list[str]:
        if self.task.name == "multilabel":  # a set of labels, in any order
            sets = (set(map(label_name, re.split(r"[;,|]", label_name(each)))) for each in labels)
            return [";".join(sorted(filter(None, each))) or "no label" for each in sets]
        index, names = self.task.index, map(label_name, labels)
        return [name if name in index or len(index) > 1000 else self._class_of(name) for name in names]

    def _class_of(self, name: str) -> str:
        return find_label(name, self.task.classes) or name

    def decisions(self, score: Floats) -> Array | None:
        task = self.task
        if task.threshold is None or not task.one_sided:
            return None
        at = task.index[task.positive]
        return np.array([task.classes[1 - at], task.positive], object)[(score >= task.threshold).astype(int)]

    def in_production(self, tally: Tally, production: Sample) -> tuple[str, dict[str, Any]] | None:
        """Recall of each class carries over to another mix of classes, and precision does not."""
        task = self.task
        if not task.labelled or task.name == "multilabel":
            return None
        state = tally.state(confusion_counts)
        actual, roles = state.by_class.actual, {each.role: each.values for each in production.variables}
        shares: Floats | None
        if "truth" in roles:
            shares, lead = self._shares(roles["truth"]), "At production's class mix"
        elif "prediction" in roles and task.one_sided:
            shares = _implied_shares(state, self._shares(roles["prediction"]))
            lead = "At the class mix that production's predictions imply"
        else:
            return None
        if shares is None or not shares.any() or (shares[actual == 0] > 0).any():
            return None
        scale = np.divide(shares, actual, out=np.zeros(len(actual)), where=actual > 0)
        here, there = state.by_class, state.under(state.weight * scale[state.truth]).by_class
        with np.errstate(all="ignore"):
            before, after = here.tp / here.predicted, there.tp / there.predicted
        at = task.index[task.positive] if task.positive else int(np.nan_to_num(before - after).argmax())
        if not np.isfinite(after[at]):
            return None
        sentence = (
            f"{lead} ({percent(shares[at])} {quoted(task.classes[at])}), its precision would be "
            f"{percent(after[at])}, not {percent(before[at])}."
        )
        numbers = {"production_share": shares[at], "precision": before[at], "production_precision": after[at]}
        return sentence, {"class": task.classes[at]} | {name: float(each) for name, each in numbers.items()}

    def _shares(self, labels: Array) -> Floats:
        codes = [self.task.index.get(name, -1) for name in labels if name]
        counts = np.bincount(np.array(codes, int) + 1, minlength=len(self.task.classes) + 1)
        return counts[1:] / max(len(codes), 1)

    def profile(self, tally: Tally) -> Profile:
        truth, weight = true_classes(tally)
        shares = (weight @ truth if truth.ndim == 2 else np.bincount(truth, weight)) / weight.sum()
        named = zip(self.task.classes, shares.tolist(), strict=False)
        return Profile({name: share for name, share in named if share}, self.task.positive)

    def answers(self, cases: Classified, order: Ints | slice) -> tuple[Content, Content]:
        classes = cases.task.classes
        predicted = [] if cases.pred is None else list(_by_name(cases.pred[order], classes))
        if cases.score is not None:
            score = cases.score[order]
            predicted.append(score if score.ndim == 1 else score[:, np.argsort(classes)])
        return _by_name(cases.truth[order], classes), predicted


def _implied_shares(state: ConfusionCounts, predicted: Floats) -> Floats | None:
    """The two classes' shares that would give these shares of predictions (Rogan and Gladen, 1978)."""
    counts = state.of_class(1)
    with np.errstate(all="ignore"):
        found, alarms = counts.tp / counts.actual, counts.fp / (counts.fp + counts.tn)
        share = (predicted[1] - alarms) / (found - alarms)
    return np.array([1 - share, share]) if found - alarms > 0.2 and 0 < share < 1 else None


def _by_name(labels: Array, classes: tuple[str, ...]) -> Iterator[Any]:
    """Numbered by the names that occur, since the other side's classes can shift the codes."""
    seen = np.flatnonzero(labels.any(axis=0) if labels.ndim == 2 else np.bincount(labels)).tolist()
    seen.sort(key=classes.__getitem__)
    yield [classes[at] for at in seen]
    codes = np.zeros(len(classes), np.uint8 if len(seen) <= 256 else np.int32)
    codes[seen] = np.arange(len(seen))
    yield labels[:, seen] if labels.ndim == 2 else codes[labels]
