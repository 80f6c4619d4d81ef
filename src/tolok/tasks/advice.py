"""Which metric suits a problem, and why. It needs no data, so that success is defined before any model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tolok.common.settings import TaskName
from tolok.common.wording import number

Costly = Literal["false-negative", "false-positive", "large-errors", "neither"]


class Kind(NamedTuple):
    """A task as a newcomer would describe it."""

    predicts: str
    false_negative: str
    false_positive: str
    worries: tuple[Costly, ...]  # what may be the costly error
    layout: str  # what the predictions look like
    has_classes: bool = False
    has_positive: bool = False
    has_lists: bool = False
    truth_apart: bool = False  # the truth comes in a file of its own
    file: str = "predictions.csv"


EITHER: tuple[Costly, ...] = ("false-negative", "false-positive")
LABELS = "a row per test case, with the columns truth and pred"
KINDS: dict[TaskName, Kind] = {
    "binary": Kind(
        "yes or no, such as fraud or not",
        "a miss",
        "a false alarm",
        EITHER,
        LABELS,
        has_classes=True,
        has_positive=True,
    ),
    "multiclass": Kind(
        "one of several classes",
        "a class is missed",
        "a class is wrongly given",
        EITHER,
        LABELS,
        has_classes=True,
    ),
    "multilabel": Kind(
        "several labels at once",
        "a label is missed",
        "a label is wrongly given",
        EITHER,
        f"{LABELS} (cat;dog)",
        has_classes=True,
    ),
    "regression": Kind(
        "a number, such as a price",
        "a prediction is too low",
        "a prediction is too high",
        ("large-errors",),
        LABELS,
    ),
    "ranking": Kind(
        "a top-K list, as in search",
        "a good item is left out",
        "a bad item is shown",
        (),
        "a row per listed item, with the columns user, item and score",
        has_lists=True,
        truth_apart=True,
    ),
    "detection": Kind(
        "boxes around objects in images",
        "an object is missed",
        "a box holds nothing",
        (),
        "COCO results, or a folder of YOLO or VOC files",
        truth_apart=True,
        file="detections.json",
    ),
}


@dataclass(frozen=True)
class Problem:
    task: TaskName
    costly: Costly = "neither"
    is_rare: bool = False  # some class is
    positive: str | None = None
    rarest: str | None = None
    is_one_sided: bool = True  # of two classes, one is the positive one
    k: int = 10
    spread: tuple[float, float] | None = None  # the MAE and RMSE of a constant answer


class Advice(NamedTuple):
    metric: str
    sign: str
    limit: str | None  # a value to start from, if there is any basis for one
    why: str


def recommend(problem: Problem) -> list[Advice]:
    """The main target, then any that keeps it honest."""
    if problem.task == "regression":
        return _for_numbers(problem)
    if problem.task == "ranking":
        why = f"People see only the top {problem.k}, and this is the share of those that are relevant"
        return [Advice(f"precision@{problem.k}", ">=", "20%", why)]
    if problem.task == "detection":
        why = (
            "It rewards finding each object with a tight box and few false ones, and every class counts alike"
        )
        return [Advice("map", ">=", "0.4", why)]
    return _for_classes(problem)


def _for_numbers(problem: Problem) -> list[Advice]:
    mae, rmse = (number(each / 2, 2).replace(",", "") if each else None for each in problem.spread or (0, 0))
    if problem.costly == "large-errors":
        return [Advice("rmse", "<=", rmse, "Large errors hurt more, and RMSE weighs them the most")]
    return [Advice("mae", "<=", mae, "MAE is the typical error, in the target's own unit")]


def _for_classes(problem: Problem) -> list[Advice]:
    is_binary = problem.task == "binary" and problem.is_one_sided

    def of(metric: str) -> str:
        if is_binary:
            return metric
        average = "micro" if problem.task == "multilabel" and not problem.is_rare else "macro"
        return f"{metric}[{problem.positive}]" if problem.positive else f"{average}_{metric}"

    if problem.costly == "false-negative":
        counter = "Flagging every case would have perfect recall, so false alarms need a limit too"
        return [
            Advice(
                of("recall"), ">=", "90%", "A miss is the costly error, and recall is the share that is found"
            ),
            Advice("specificity", ">=", "80%", counter)
            if is_binary and not problem.is_rare
            else Advice(of("precision"), ">=", "50%", counter),
        ]
    if problem.costly == "false-positive":
        why = "A false alarm is the costly error, and precision is the share of alarms that are right"
        counter = "Flagging almost no case would have high precision, so misses need a limit too"
        return [Advice(of("precision"), ">=", "90%", why), Advice(of("recall"), ">=", "50%", counter)]
    if problem.is_rare:
        why = (
            "Accuracy would hide a rare class, and F1 is high only when both misses and false alarms are few"
        )
        advice = [Advice(of("f1"), ">=", "0.7", why)]
        if problem.rarest and not is_binary:
            why = "The rarest class could still fail behind an average"
            advice.append(Advice(f"recall[{problem.rarest}]", ">=", "70%", why))
        return advice
    if problem.task == "multilabel":
        return [
            Advice(
                "micro_f1", ">=", "0.8", "It counts each label, where accuracy wants all of a case's right"
            )
        ]
    why = "The classes are balanced and the errors cost alike, so the share of right answers says it all"
    return [Advice("accuracy", ">=", "90%", why)]


def alternatives(problem: Problem) -> str | None:
    """Other metrics that would suit."""
    if problem.is_rare and KINDS[problem.task].has_classes:
        return "With scores, average_precision judges a rare class at every threshold at once."
    return {
        "regression": "mae is the typical error; rmse is for when large errors hurt more.",
        "ranking": f"ndcg@{problem.k} also rewards putting the best items first.",
        "detection": "map@0.5 forgives loose boxes; recall[CLASS] guards a class that must not be missed.",
    }.get(problem.task)
