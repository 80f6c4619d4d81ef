"""What follows from the classes and the kind of scores alone, whether one reading found them or many."""

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.common.settings import Settings
from tolok.io.columns.labels import find_label, label_name
from tolok.tasks.classification.task import Classification

CONVENTIONAL = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))  # negative, positive


def task_for(
    names: tuple[str, ...], settings: Settings, asked: str, source: str, partial: bool = False
) -> Classification:
    """Settle the task and its positive class.

    In a `partial` test set the positive class may be yet to come.
    """
    classes = names if len(names) > 1 or asked == "multilabel" else _with_second_class(names[0], settings)
    if asked == "binary" and len(classes) > 2:
        raise InputError(
            f"--task binary needs two classes, and {source} with its predictions holds {listing(classes)}."
        )
    if partial and settings.positive is not None and find_label(settings.positive, classes) is None:
        classes += (label_name(settings.positive),)
    name = asked if asked != "classification" else "binary" if len(classes) <= 2 else "multiclass"
    return Classification(
        name=name, settings=settings, classes=classes, positive=_positive(classes, settings, asked)
    )


def settle_labels(task: Classification, given: bool) -> None:
    """Where a scored task's labels come from: a threshold, the labels `given`, the top score, or nowhere."""
    multilabel = task.name == "multilabel"
    has_top = task.score_per_class and not multilabel
    task.threshold = task.settings.threshold
    if task.threshold is None and task.probabilities and not given and not has_top:
        task.threshold = 0.5
    task.labelled = task.threshold is not None or given or has_top
    if task.threshold is not None and not multilabel:
        if len(task.classes) > 2:
            raise InputError(
                f"A threshold or a single score cannot choose among the classes {listing(task.classes)}. "
                "Give predicted labels, or one score per class by repeating --score-col, and no --threshold."
            )
        task.require_positive("A score")
    elif not task.labelled and not task.score_per_class:
        task.require_positive("A single score")


def _with_second_class(only: str, settings: Settings) -> tuple[str, ...]:
    """Add the class that the sample lacks. A sample with one class is still of a two-class problem."""
    positive = settings.positive and label_name(settings.positive)
    if positive and find_label(positive, (only,)) is None:
        return only, positive
    for pair in CONVENTIONAL:
        if only.casefold() in pair:
            return tuple(only if name == only.casefold() else name for name in pair)
    return (f"not {only}", only) if positive else (only,)


def _positive(classes: tuple[str, ...], settings: Settings, task: str) -> str | None:
    if settings.positive is not None:
        found = find_label(settings.positive, classes)
        if found is None:
            raise InputError(
                f"There is no class {quoted(settings.positive)} (--positive)."
                f"{suggestion(settings.positive, classes[:5000])} The classes are {listing(classes)}."
            )
        return found
    if task != "multilabel" and len(classes) == 2:
        spelt = {name.casefold(): name for name in classes}
        return next((spelt[pair[1]] for pair in CONVENTIONAL if spelt.keys() == set(pair)), None)
    return None
