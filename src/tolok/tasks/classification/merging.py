"""Classification in parts, where a class or a score outside 0 to 1 may first appear in any of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing
from tolok.common.indicators import alike, relabelled
from tolok.core.layout import Layout
from tolok.core.merging import States
from tolok.core.names import MetricName
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.runs import outcomes_at
from tolok.core.states.scores import SortedScores
from tolok.core.tally import Tally
from tolok.core.targets import asked_in
from tolok.io.columns.labels import encode_labels, find_label, natural_order
from tolok.io.readers.table import Column
from tolok.tasks.classification.ambiguity import joined_labels
from tolok.tasks.classification.cases import Classified, calibration
from tolok.tasks.classification.conventions import settle_labels, task_for
from tolok.tasks.classification.probability_metrics import BINS
from tolok.tasks.classification.review import tally_for_review
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows.merging import ROW_TASK, RowMerger

SOURCE = "the truth"


class ClassesSoFar(Classification, kw_only=True):
    seen: tuple[str, ...]  # any other class is a stand-in for one that is yet to come

    @property
    def asked(self) -> str:
        return self.settings.task or ("multilabel" if self.name == "multilabel" else "classification")

    @property
    def answers(self) -> str:
        scores = "a score per class" if self.score_per_class else "one score"
        return " and ".join(["labels"] * self.has_decisions + [scores] * bool(self.scored or self.confidence))


class ClassificationMerger(RowMerger):
    compares = True

    def task_of(self, cases: Any) -> ClassesSoFar:
        task = cases.task
        if task.settings.task is None and _are_amounts(task.classes):
            raise InputError(
                f"{cases.view.rows.truth.label} holds fractions, and the first rows were read as classes. "
                "Say which they are with --task regression or --task multiclass."
            )
        doubtful = task.classes if len(task.classes) == 2 and task.name != "multilabel" else [task.positive]
        unseen = [name for name in doubtful if name and not task.score_per_class and not _occurs(name, cases)]
        found = _so_far(task, tuple(name for name in task.classes if name not in unseen))
        if task.name == "binary" and any(map(_needs_many_classes, asked_in(task.settings))):
            found.name = "multiclass"  # the others are yet to come
        return found

    def build(self, tally: Tally, names: Sequence[str]) -> None:
        for name in names:
            self._build(tally, name)
        if len(tally.task.classes) > 1:
            tally_for_review(tally, names)

    def _build(self, tally: Tally, name: str) -> None:
        task: Any = tally.task
        metric_name = MetricName.parse(name)
        if metric_name.label is not None and find_label(metric_name.label, task.classes) is None:
            others = [label for label in task.classes if label not in task.seen and label != task.positive]
            if not others:
                return
            name = f"{name.partition('[')[0]}[{others[0]}]"
        if len(task.classes) > 1 or ((found := metric_name.lookup(task.name)) and found[0].own):
            super().build(tally, [name])
        if task.confidence and metric_name.word == "ece":  # a third class may yet turn up
            tally.state(calibration, None, int(metric_name.bind(task).parameter or BINS))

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
        task = _so_far(task_for(seen, first.settings, first.asked, SOURCE, partial=True), seen)
        task.labelled, task.scored, task.score_per_class = first.labelled, first.scored, first.score_per_class
        task.probabilities = first.probabilities and second.probabilities
        task.left_out = first.left_out + second.left_out
        _read_alike(task, first, second)
        if task.scored:
            settle_labels(task, first.has_decisions)
        task.notes, task.has_decisions = first.notes, first.has_decisions
        return task

    def recoded(self, states: States, part: ClassesSoFar, whole: ClassesSoFar) -> States:
        if part.classes == whole.classes:
            return states
        names: dict[Any, Any] = {name: _successor(name, part, whole) for name in part.classes}
        codes = _codes(part, whole)
        found = {
            (key[0], *(names.get(each, each) for each in key[1:])): _recoded(state, codes, len(whole.classes))
            for key, state in states.items()
            if all(names.get(each, True) for each in key[1:])
        }
        return {key: state for key, state in found.items() if state is not None}

    def as_part_of(self, cases: Classified, whole: ClassesSoFar) -> Classified:
        part: Any = cases.task
        if part.classes == whole.classes:
            return replace(cases, task=whole)
        codes, classes = _codes(part, whole), len(whole.classes)
        answers: dict[str, Any] = {
            name: relabelled(labels, codes, classes) if labels.ndim == 2 else codes.astype(np.int32)[labels]
            for name, labels in (("truth", cases.truth), ("pred", cases.pred))
            if labels is not None
        }
        if cases.truth.ndim == 2:
            answers = dict(zip(answers, alike(list(answers.values())), strict=True))
        if cases.score is not None and part.score_per_class:
            answers["score"] = cases.score[:, np.argsort(codes)]
        return replace(cases, task=whole, **answers)

    def finish(self, task: ClassesSoFar) -> None:
        task_for(task.seen, task.settings, task.asked, SOURCE)
        if task.asked == "classification" and task.settings.task is None:
            joined_labels(task.seen, SOURCE)


MERGER = ClassificationMerger()

Layout(
    "classification",
    ClassesSoFar,
    ROW_TASK
    | dict.fromkeys(("classes", "seen", "score_columns"), tuple[str, ...])
    | dict.fromkeys(("labelled", "scored", "score_per_class", "probabilities", "has_decisions"), bool)
    | {"positive": str | None, "threshold": float | None}
    | {"confidence": bool | None, "is_settled": bool, "graded": bool, "by_margin": bool},
    lambda task, extent: (
        (task.seen or task.name == "multilabel") and {*task.seen, task.positive} <= {*task.classes, None}
    ),
)


def _so_far(task: Classification, seen: tuple[str, ...]) -> ClassesSoFar:
    return ClassesSoFar(**asdict(task), seen=seen)


def _read_alike(task: ClassesSoFar, first: ClassesSoFar, second: ClassesSoFar) -> None:
    """Give `task` the meaning that the scores have in both parts."""
    if {first.confidence, second.confidence} == {True, False}:
        raise InputError(
            "The score looks like the confidence of the predicted label in one part of the predictions, and "
            "like the positive class's score in another. Read all in one call, or give a score per class."
        )
    task.confidence = second.confidence if first.confidence is None else first.confidence
    task.is_settled, task.graded = first.is_settled or second.is_settled, first.graded and second.graded
    if first.by_margin != second.by_margin:
        raise InputError(
            "Two scores are read as logits in one part of the predictions, and each by itself in another. "
            "Read all in one call, or save probabilities."
        )
    task.score_columns, task.by_margin = first.score_columns, first.by_margin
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


def _occurs(name: str, cases: Classified) -> bool:
    rows, task = cases.view.rows, cases.task
    if (is_true := bool(cases.is_class(name).any())) or rows.pred is None:
        return is_true
    if task.threshold is not None:  # it has replaced the labels that were given
        return name in encode_labels(rows.truth, rows.pred).names
    assert cases.pred is not None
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


def _codes(part: ClassesSoFar, whole: ClassesSoFar) -> Ints:
    """The whole's number for each class of a part."""
    return np.array(
        [whole.index.get(_successor(name, part, whole) or "", 0) for name in part.classes], np.int64
    )


def _recoded(state: Any, codes: Ints, classes: int) -> Any:
    if isinstance(state, LabelSetCounts):
        truth, pred = alike([relabelled(each, codes, classes) for each in (state.truth, state.pred)])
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
