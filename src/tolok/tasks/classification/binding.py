"""Which metrics a classifier's answers can support, and which class a bare name is about."""

from msgspec.structs import replace

from tolok.common.errors import InputError, listing, quoted
from tolok.core.metric import BoundMetric
from tolok.tasks.classification.task import Classification, classification_of

TASKS = ("binary", "multiclass", "multilabel")
OVER_ALL_CLASSES = {"accuracy"}  # metrics that need no class to be named


def bind(measure: BoundMetric) -> BoundMetric:
    task, label = measure.task, measure.label
    assert isinstance(task, Classification)
    name, on_labels = measure.metric.name, measure.metric.on_decisions
    if on_labels and not task.labelled:
        raise InputError(
            f"{measure} needs labels, and these scores are not probabilities, so 0.5 is no natural "
            "cut-off. Give --threshold, or ask for roc_auc or average_precision."
        )
    if not on_labels and task.confidence and not task.scored:
        return _on_confidence(task, measure, label)
    if not on_labels and not task.scored:
        raise InputError(f"{measure} needs scores, and there are only labels. Name them with --score-col.")
    if name == "cost" and task.costs is None:
        raise InputError(
            "cost needs the cost of each error. In tolok.toml, under [errors], write "
            "false-negative = { cost = 20 } and false-positive = { cost = 1 } with your own figures."
        )
    if label is None and measure.average is None and not _answers_for_all(task, measure):
        label = _bare_class(task, measure)
    if not on_labels and not task.score_per_class:
        positive = task.require_positive(f"{measure} from one score")
        if len(task.classes) > 2 and label != positive:
            raise InputError(f"{measure} needs one score per class, and there is only {quoted(positive)}'s.")
    return replace(measure, label=label)


def _on_confidence(task: Classification, measure: BoundMetric, label: str | None) -> BoundMetric:
    if measure.metric.name == "ece" and label is None:
        return measure
    if len(task.classes) <= 2:
        task.require_positive(f"{measure} from one score")
    raise InputError(
        f"{measure} needs one score per class, and the only score is the confidence of the predicted "
        "label, which supports ece alone. Save every class's probability, and repeat --score-col."
    )


def _answers_for_all(task: Classification, measure: BoundMetric) -> bool:
    if measure.metric.on_decisions:
        whole = measure.metric.name in OVER_ALL_CLASSES
        return whole and (task.name != "multilabel" or measure.metric.name == "accuracy")
    two_columns = task.score_per_class and len(task.classes) == 2 and task.name != "multilabel"
    return not measure.metric.averages and task.score_per_class and not two_columns


def _bare_class(task: Classification, measure: BoundMetric) -> str:
    if (
        task.positive is None
        and task.name == "binary"
        and not measure.metric.averages
        and task.score_per_class
    ):
        return task.classes[-1]  # these losses are the same for either class
    return one_class(measure)


def one_class(measure: BoundMetric) -> str:
    """The class that a name without one is about."""
    task = classification_of(measure)
    if task.positive is not None:
        return task.positive
    if task.name == "binary":
        return task.require_positive(str(measure))
    averages = "".join(
        f"{each}_{measure}, " for each in ("macro", "weighted", "micro") if each in measure.metric.averages
    )
    raise InputError(
        f"With the classes {listing(task.classes)}, {measure} has several meanings. "
        f"Ask for {averages}{measure}[{task.classes[0]}], or name a class with --positive."
    )
