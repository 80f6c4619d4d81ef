"""A classifier's test set beside its training data or a sample of production."""

from __future__ import annotations

from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import quoted
from tolok.common.wording import percent
from tolok.core.review import Context, Performance, Profile, Sample
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.tally import Tally
from tolok.io.inputs import Inputs, Source
from tolok.tasks.classification.cases import Classified, class_scores, confusion_counts
from tolok.tasks.classification.reading import read
from tolok.tasks.classification.skill import ClassMix, label_skill, score_skill
from tolok.tasks.classification.task import Classification, classification_of
from tolok.tasks.classification.trivial import true_classes


def beside(tally: Tally, source: Source, inputs: Inputs, is_training: bool) -> Context:
    from tolok.tasks.rows.audits.context import context_of

    found = context_of(tally.rows(), source, inputs, is_training, read, performance)
    if found.other is not None and not is_training:
        found.restated = _in_production(tally, found.other)
    return found


def performance(cases: Classified) -> Performance | None:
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


def _in_production(tally: Tally, production: Sample) -> tuple[str, dict[str, Any]] | None:
    """Recall of each class carries over to another mix of classes, and precision does not."""
    task = classification_of(tally)
    if not task.labelled or task.name == "multilabel":
        return None
    state = tally.state(confusion_counts)
    actual, roles = state.by_class.actual, {each.role: each.values for each in production.variables}
    shares: Floats | None
    if "truth" in roles:
        shares, lead = _shares(task, roles["truth"]), "At production's class mix"
    elif "prediction" in roles and task.one_sided:
        shares = _implied_shares(state, _shares(task, roles["prediction"]))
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
        f"{lead} ({percent(shares[at])} {quoted(task.classes[at], among=task.classes)}), "
        "its precision would be "
        f"{percent(after[at])}, not {percent(before[at])}."
    )
    numbers = {"production_share": shares[at], "precision": before[at], "production_precision": after[at]}
    return sentence, {"class": task.classes[at]} | {name: float(each) for name, each in numbers.items()}


def _shares(task: Classification, labels: Array) -> Floats:
    codes = [task.index.get(name, -1) for name in labels if name]
    counts = np.bincount(np.array(codes, int) + 1, minlength=len(task.classes) + 1)
    return counts[1:] / max(len(codes), 1)


def profile(tally: Tally) -> Profile:
    truth, weight = true_classes(tally)
    shares = (weight @ truth if truth.ndim == 2 else np.bincount(truth, weight)) / weight.sum()
    columns = {} if tally.cases is None else tally.rows().columns()
    named = zip(tally.task.classes, shares.tolist(), strict=False)
    return Profile({name: share for name, share in named if share}, tally.task.positive, None, columns)


def _implied_shares(state: ConfusionCounts, predicted: Floats) -> Floats | None:
    """The two classes' shares that would give these shares of predictions (Rogan and Gladen, 1978)."""
    counts = state.of_class(1)
    with np.errstate(all="ignore"):
        found, alarms = counts.tp / counts.actual, counts.fp / (counts.fp + counts.tn)
        share = (predicted[1] - alarms) / (found - alarms)
    return np.array([1 - share, share]) if found - alarms > 0.2 and 0 < share < 1 else None
