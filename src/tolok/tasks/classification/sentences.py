"""What a classifier did, in counts."""

from __future__ import annotations

from tolok.common.short_names import short_names
from tolok.common.wording import count, plural
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.tally import Tally
from tolok.tasks.classification.cases import confusion_counts
from tolok.tasks.classification.task import Classification, classification_of

LONGEST_NAME = 40


def case_noun(task: Classification) -> str:
    """'malignant case', but 'positive case' where the label would read oddly."""
    label = task.positive and short_names(task.classes, LONGEST_NAME)[task.positive]
    odd = label is None or label.casefold() in ("true", "yes", "1")
    return (
        "positive case" if odd else f"class {label} case" if label and label[0].isdigit() else f"{label} case"
    )


def story(tally: Tally) -> list[str]:
    task = classification_of(tally)
    if not task.labelled:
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
    if not (task.labelled and others.labelled):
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
