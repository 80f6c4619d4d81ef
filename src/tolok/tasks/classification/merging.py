"""Classification in parts, where a class or a score outside 0 to 1 may first appear in any of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing
from tolok.core.metric import MetricName
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.merging import outcomes_at
from tolok.core.states.scores import SortedScores
from tolok.core.tally import Tally
from tolok.io.columns.labels import encode_labels, find_label, natural_order
from tolok.io.readers.table import Column
from tolok.tasks.classification.cases import LOSS_TERMS, calibration
from tolok.tasks.classification.conventions import conventions, settle_labels, task_for
from tolok.tasks.classification.probability_metrics import BINS
from tolok.tasks.classification.task import Classification
from tolok.tasks.merging import States
from tolok.tasks.rows.merging import RowMerger

SOURCE = "the truth"


@dataclass(kw_only=True, eq=False)
class ClassesSoFar(Classification):
    seen: tuple[str, ...]  # any other class is a stand-in for one that is yet to come
    given: bool  # whether there were predicted labels

    @property
    def asked(self) -> str:
        return self.settings.task or ("multilabel" if self.name == "multilabel" else "classification")

    @property
    def answers(self) -> str:
        scores = "a score per class" if self.score_per_class else "one score"
        return " and ".join(["labels"] * self.given + [scores] * bool(self.scored or self.confidence))


class ClassificationMerger(RowMerger):
    stored: ClassVar = RowMerger.stored | {"classification": ClassesSoFar}
    terms: ClassVar = RowMerger.terms | {"losses": LOSS_TERMS}

    def task_of(self, cases: Any, asked: Sequence[str]) -> ClassesSoFar:
        task, given = cases.task, cases.view.rows.pred is not None
        if task.settings.task is None and _are_amounts(task.classes):
            raise InputError(
                f"{cases.view.rows.truth.label} holds fractions, and the first rows were read as classes. "
                "Say which they are with --task regression or --task multiclass."
            )
        doubtful = task.classes if len(task.classes) == 2 and task.name != "multilabel" else [task.positive]
        unseen = [name for name in doubtful if name and not task.score_per_class and not _occurs(name, cases)]
        found = _so_far(task, tuple(name for name in task.classes if name not in unseen), given)
        if task.name == "binary" and any(map(_needs_many_classes, asked)):
            found.name = "multiclass"  # the others are yet to come
        return found

    def build(self, tally: Tally, name: str) -> None:
        task: Any = tally.task
        metric_name = MetricName.parse(name)
        if metric_name.label is not None and find_label(metric_name.label, task.classes) is None:
            others = [label for label in task.classes if label not in task.seen and label != task.positive]
            if not others:
                return
            name = f"{name.partition('[')[0]}[{others[0]}]"
        if len(task.classes) > 1 or ((found := metric_name.lookup(task.name)) and found[0].own):
            super().build(tally, name)
        if task.confidence and metric_name.word == "ece":  # a third class may yet turn up
            tally.state(calibration, None, int(metric_name.measure(task).parameter or BINS))

    def merged(self, first: ClassesSoFar, second: ClassesSoFar) -> ClassesSoFar:
        if first.answers != second.answers:
            raise InputError(
                f"One part of the predictions is read as {first.answers}, and another as {second.answers}. "
                "Give the same columns in all, and name scores with --score-col or score=."
            )
        if first.score_per_class and set(first.classes) != set(second.classes):
            raise InputError(
                f"One part has scores for the classes {listing(first.classes)}, and another for "
                f"{listing(second.classes)}. List the class of each score column with classes=."
            )
        seen = first.seen if set(second.seen) <= set(first.seen) else _union(first, second)
        task = _so_far(task_for(seen, first.settings, first.asked, SOURCE, partial=True), seen, first.given)
        task.labelled, task.scored, task.score_per_class = first.labelled, first.scored, first.score_per_class
        task.probabilities = first.probabilities and second.probabilities
        task.left_out = first.left_out + second.left_out
        _read_alike(task, first, second)
        if task.scored:
            settle_labels(task, task.given)
        outdated = conventions(first, first.given)
        task.notes = [note for note in first.notes if note not in outdated] + conventions(task, task.given)
        return task

    def recoded(self, states: States, part: ClassesSoFar, whole: ClassesSoFar) -> States:
        if part.classes == whole.classes:
            return states
        names: dict[Any, Any] = {name: _successor(name, part, whole) for name in part.classes}
        codes = np.array([whole.index.get(name or "", 0) for name in names.values()], np.int64)
        found = {
            (key[0], *(names.get(each, each) for each in key[1:])): _recoded(state, codes, len(whole.classes))
            for key, state in states.items()
            if all(names.get(each, True) for each in key[1:])
        }
        return {key: state for key, state in found.items() if state is not None}

    def is_sound_task(self, task: ClassesSoFar) -> bool:
        return (
            super().is_sound_task(task)
            and bool(task.seen)
            and {*task.seen, task.positive} <= {*task.classes, None}
        )

    def finish(self, tally: Tally) -> None:
        task: Any = tally.task
        task_for(task.seen, task.settings, task.asked, SOURCE)
        super().finish(tally)


MERGER = ClassificationMerger()


def _so_far(task: Classification, seen: tuple[str, ...], given: bool) -> ClassesSoFar:
    return ClassesSoFar(
        **{each.name: getattr(task, each.name) for each in fields(task)}, seen=seen, given=given
    )


def _read_alike(task: ClassesSoFar, first: ClassesSoFar, second: ClassesSoFar) -> None:
    """Give `task` the meaning that the scores have in both parts."""
    if {first.confidence, second.confidence} == {True, False}:
        raise InputError(
            "The score looks like the confidence of the predicted label in one part of the predictions, and "
            "like the positive class's score in another. Read all in one call, or give a score per class."
        )
    task.confidence = second.confidence if first.confidence is None else first.confidence
    task.is_settled, task.graded = first.is_settled or second.is_settled, first.graded and second.graded
    task.score_columns = first.score_columns
    if task.confidence:
        task.scored = task.one_sided
    if task.graded and len(task.seen) > 2:
        raise InputError(
            f"With the classes {listing(task.seen)}, the whole numbers among the predictions may be classes "
            "too. Name the scores with --score-col."
        )


def _needs_many_classes(metric: str) -> bool:
    metric_name = MetricName.parse(metric)
    return metric_name.lookup("binary") is None and metric_name.lookup("multiclass") is not None


def _occurs(name: str, cases: Any) -> bool:
    rows, task = cases.view.rows, cases.task
    if cases.is_class(name).any() or rows.pred is None:
        return bool(cases.is_class(name).any())
    if task.threshold is not None:  # it has replaced the labels that were given
        return name in encode_labels(rows.truth, rows.pred).names
    return bool(replace(cases, truth=cases.pred).is_class(name).any())


def _are_amounts(classes: tuple[str, ...]) -> bool:
    try:
        return bool((np.array(classes, float) % 1).any())
    except ValueError:
        return False


def _union(first: ClassesSoFar, second: ClassesSoFar) -> tuple[str, ...]:
    names = natural_order({*first.seen, *second.seen})
    return encode_labels(Column("the labels of all parts", np.array(names, object))).names


def _successor(name: str, part: ClassesSoFar, whole: ClassesSoFar) -> str | None:
    if name in whole.index:
        return name
    if name in part.seen:
        return find_label(name, whole.classes)
    if name == part.positive:
        return whole.positive
    return next(each for each in whole.classes if each != whole.positive) if whole.one_sided else None


def _recoded(state: Any, codes: Ints, classes: int) -> Any:
    if isinstance(state, LabelSetCounts):
        truth, pred = np.zeros((2, len(state), classes), bool)
        truth[:, codes], pred[:, codes] = state.truth, state.pred
        return replace(state, truth=truth, pred=pred, classes=classes)
    if isinstance(state, ConfusionCounts):
        return replace(state, truth=codes[state.truth], pred=codes[state.pred], classes=classes)
    if isinstance(state, SortedScores) and len(state.segments) > 1:
        return _reordered(state, np.argsort(codes)) if len(codes) == classes else None
    return state


def _reordered(state: SortedScores, order: Ints) -> SortedScores:
    segments = state.segments[order]
    index = np.concatenate([np.arange(start, end) for start, _, end in segments])
    shifts = np.cumsum(segments[:, 2] - segments[:, 0]) - segments[:, 2]
    return replace(
        state, score=state.score[index], segments=segments + shifts[:, None], **outcomes_at(state, index)
    )
