"""What a classifier did, in plain words."""

from __future__ import annotations

from tolok.common.short_names import short_names
from tolok.common.wording import count, plural
from tolok.core.metric import BoundMetric
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.tally import Tally
from tolok.core.targets import judges_decisions
from tolok.core.task import Task
from tolok.tasks.classification.cases import confusion_counts
from tolok.tasks.classification.task import classification_of

LONGEST_NAME = 40

FAULTS = {
    name: fault
    for names, fault in {
        "recall fnr": "misses too many {cases}",
        "precision specificity fpr": "raises too many false alarms{of_class}",
        "npv": "clears too many {cases}",
        "f1 fbeta": "makes too many misses and false alarms{of_class}",
        "cost": "makes mistakes that cost too much",
        "roc_auc gini ks average_precision lift": "does not separate the classes well enough",
        "log_loss brier ece": "gives probabilities that are too far from the truth",
    }.items()
    for name in names.split()
}
_ON_SCORES = "Give probabilities as the scores, or set the target on roc_auc, which takes any score."
REMEDIES = dict.fromkeys(("log_loss", "brier", "ece"), _ON_SCORES) | dict.fromkeys(
    ("precision", "npv", "mcc"),
    "The model never gives one of the answers. Check its threshold, and that the test set has every class.",
)


def fault(measure: BoundMetric) -> str:
    task, label = measure.task, measure.label
    of_class = "" if label is None or len(task.classes) <= 2 else f" for {_short(task, label)}"
    return FAULTS.get(measure.metric.name, "gets too many cases wrong").format(
        cases="cases of some classes" if label is None else f"{case_noun(task, label)}s", of_class=of_class
    )


def _short(task: Task, label: str) -> str:
    return short_names(task.classes, LONGEST_NAME)[label]


def case_noun(task: Task, label: str | None = None) -> str:
    """'malignant case', but 'positive case' where the label would read oddly."""
    label = label or task.positive
    label = label and _short(task, label)
    odd = label is None or label.casefold() in ("true", "yes", "1")
    return (
        "positive case" if odd else f"class {label} case" if label and label[0].isdigit() else f"{label} case"
    )


def story(tally: Tally) -> list[str]:
    task = classification_of(tally)
    if not (task.labelled and judges_decisions(task)):
        return []
    state = _unweighted(tally)
    if not task.one_sided:
        right = count(state.total(state.correct))
        return [f"The model got {right} of {plural(state.total(), 'case')} right."]
    found = _of_positive(tally)
    alarms = plural(found.fp, "false alarm") if found.fp else "no false alarm"
    if not found.actual:
        return [f"The test set has no {case_noun(task)} to find, and the model raised {alarms}."]
    wanted = plural(found.actual, case_noun(task))
    return [f"The model found {count(found.tp)} of {wanted} and raised {alarms}."]


def changes(first: Tally, other: Tally) -> str | None:
    task, others = classification_of(first), classification_of(other)
    if not (task.labelled and others.labelled and judges_decisions(task)):
        return None
    if task.one_sided and others.one_sided:
        old, new = _of_positive(first), _of_positive(other)
        missed = _more(new.fn - old.fn, case_noun(task))
        return f"{missed} missed, {_more(new.fp - old.fp, 'false alarm')}"
    before, after = (state.total(state.correct) for state in map(_unweighted, (first, other)))
    return f"{_more(after - before, 'case')} right"


def _more(change: float, noun: str) -> str:
    if change == 0:
        return f"as many {noun}s"
    return plural(abs(change), f"{'more' if change > 0 else 'fewer'} {noun}")


def _unweighted(tally: Tally) -> ConfusionCounts:
    state = tally.state(confusion_counts)
    return state.under(state.count)


def _of_positive(tally: Tally) -> Counts:
    return _unweighted(tally).of_class(classification_of(tally).index[str(tally.task.positive)])
