"""Choose the task, and let it read the inputs.

A family's folder has a module `family` with its `FAMILY`, which registers its metrics when imported. The
package itself may have `detect(inputs, settings)`: a quick look at whether the inputs are its own.
"""

import copyreg
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Any

from msgspec import structs
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.common.families import FOLDERS
from tolok.common.settings import Option, Settings, options
from tolok.core.cases import Cases
from tolok.core.contrasts import contrast_of
from tolok.core.factors import group_columns
from tolok.core.family import Family
from tolok.core.guide import Guide
from tolok.core.metric import METRICS, BoundMetric, metrics_of
from tolok.core.names import MetricName
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.task import Task
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.inputs import Inputs, Source, source_of
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column

ROW_TASKS = ("binary", "multiclass", "multilabel", "regression")
# What only some tasks take. A task that does not list one among its options refuses it.
TASK_OPTIONS = (
    *("positive", "threshold", "classes", "ignore_label", "unlabelled", "lower_is_better"),
    *("pred_col", "score_col", "weight_col", "lower_col", "upper_col", "baseline_threshold"),
    *(each.name for each in options().values() if each.group.lower() in FOLDERS.values()),
)


@cache
def family(task: str) -> Family:
    """Load a family by the name of a task, or of its folder."""
    return import_module(f"tolok.tasks.{FOLDERS.get(task, task)}.family").FAMILY


def guide(task: str) -> Guide:
    return family(task).guides[task]


def register_all() -> None:
    for task in FOLDERS:
        family(task)


def read_cases(
    inputs: Inputs, settings: Settings, asked: Sequence[str] = (), like: Task | None = None
) -> Cases:
    """The metrics that are `asked` for may settle the task. So does another model's task, as `like`."""
    name = settings.task or (
        like.name if like else _infer(inputs, settings, list(map(MetricName.parse, asked)))
    )
    if like is not None and name in ("binary", "multiclass"):
        name = "classification"  # this model may predict a class that the other never does
    if not family(name).cases_are_rows:
        _refuse_columns_of_rows(inputs, settings, name)
    if name != "graded" and (given := inputs.arrays.keys() & {"grade", "trusted"}):
        raise InputError(f"{min(given)}= does not apply to {name}. Leave it out, or set the task.")
    cases = family(name).read(inputs, settings, name)
    for option in _foreign_options(name):
        if getattr(settings, option.name) != option.default:
            raise InputError(
                f"--{option.key} does not apply to {cases.task.name}. Leave it out, or set --task."
            )
    if not len(cases):
        raise InputError(f"The truth holds no {cases.task.unit} to evaluate.")
    if not inputs.partial and cases.weight is not None and not cases.weight.any():
        raise InputError("Every weight is 0, so nothing is left to evaluate.")
    if inputs.is_rival:  # it takes its groups, and all that follows from them, from the first model
        return cases
    return family(name).complete(_grouped(cases, inputs), inputs)


def _refuse_columns_of_rows(inputs: Inputs, settings: Settings, task: str) -> None:
    if len(settings.id_col) > 1:
        raise InputError(f"In {task} an id is one column. Give --id-col once, or set --task.")
    if inputs.model_columns or settings.baseline_col:
        option = "Models in columns of one table do" if inputs.model_columns else "--baseline-col does"
        raise InputError(f"{option} not apply to {task}. Give each model a file, or set --task.")


def measures(task: Task, names: Iterable[str]) -> list[BoundMetric]:
    """The metrics of these names, each once, checked against the task and its data."""
    family(task.name)
    found = []
    for metric_name in map(MetricName.parse, dict.fromkeys(name.strip() for name in names)):
        if metric_name.lookup(task.name) is None:
            raise InputError(_unknown_metric(metric_name, task.name))
        measure, contrast = metric_name.bind(task), metric_name.contrast
        found.append(
            contrast_of(contrast.kind, measure, contrast.by, metric_name.text) if contrast else measure
        )
    return found


def _measure(task: Task, text: str) -> BoundMetric:
    return measures(task, [text])[0]


# Pickled by its name, since a metric's functions may be closures.
copyreg.pickle(BoundMetric, lambda measure: (_measure, (measure.task, measure.text)))


def sweep(tally: Tally) -> tuple[Floats, Counts]:
    """Every threshold worth trying, highest first, with its counts. `tn` is NaN if there are none."""
    own = family(tally.task.name).sweep
    if own is None:
        raise InputError(
            f"A threshold is chosen for a binary classifier or a detector, and this is {tally.task.name}."
        )
    return own(tally)


def as_binary(task: Task) -> Task:
    """The choice between a task's positive class and all else, which a threshold makes."""
    from tolok.tasks.classification.task import Classification

    family("binary")
    positive = task.positive or "object"
    rest = [name for name in task.classes if name != positive]
    classes = (rest[0] if len(rest) == 1 else f"not {positive}", positive)
    return Classification(
        name="binary", settings=task.settings, classes=classes, positive=positive, labelled=True
    )


def tasks_with(metric_name: MetricName) -> list[str]:
    register_all()
    return [task for task in FOLDERS if metric_name.lookup(task)]


def detected(inputs: Inputs, settings: Settings) -> str | None:
    """The task that knows these inputs as its own. Later tasks go first, being the more particular."""
    if settings.metric:  # their names may tell
        family(ROW_TASKS[0])
    for task in reversed(FOLDERS):
        detect = getattr(import_module(f"tolok.tasks.{FOLDERS[task]}"), "detect", None)
        if detect and detect(inputs, settings):
            return task
    return None


def is_claimed(path: str, truth: Source | None) -> bool:
    """Whether a task reads this file or folder by itself, and not as the parts of a table."""
    return bool(ask_tasks("claims", path, truth))


def ask_tasks(question: str, *arguments: object) -> Any:
    """The first answer from the tasks whose package has a function of this name, or None."""
    packages = (import_module(f"tolok.tasks.{name}") for name in dict.fromkeys(FOLDERS.values()))
    answers = (getattr(each, question)(*arguments) for each in packages if hasattr(each, question))
    return next(filter(None, answers), None)


@cache
def _foreign_options(task: str) -> list[Option]:
    return [options()[name] for name in TASK_OPTIONS if name not in family(task).options]


def _infer(inputs: Inputs, settings: Settings, asked: list[MetricName]) -> str:
    given = [*(each.value for each in inputs.sources), *map(inputs.arrays.get, ("truth", "pred"))]
    given = [each for each in given if each is not None]
    if not (given and all(map(_is_plain_array, given))) and (name := detected(inputs, settings)):
        return name
    from tolok.tasks.rows.inference import infer_from_rows

    possible = [name for name in ROW_TASKS if family(name) and all(each.fits(name) for each in asked)]
    if not possible:
        register_all()
        is_mistyped = not all(map(tasks_with, asked))  # then the name says nothing about the task
        if is_mistyped and (name := detected(inputs, structs.replace(settings, metric=()))):
            return name
        others = [name for name in FOLDERS if all(each.fits(name) for each in asked)]
        if others and not _is_flat(inputs):
            return others[0]
    return infer_from_rows(inputs, settings, possible or ROW_TASKS)


def _is_plain_array(value: Any) -> bool:
    """Whether this is an array with one number or word in each row, which needs no closer look."""
    value = value.values if isinstance(value, Column) else value
    if not hasattr(value, "dtype") or len(value.shape) != 1:
        return False
    if getattr(value.dtype, "kind", "O") not in "OUT":
        return True
    return not any(  # an O may be the tag of a token
        " " in cell or cell == "O" if isinstance(cell, str) else isinstance(cell, Sized)
        for cell in islice(value, 20)
    )


def _is_flat(inputs: Inputs) -> bool:
    """Whether the inputs are plain columns, which hold no lists of items."""
    return not any(
        each.is_tabular
        or isinstance(each.value, Mapping)
        or holds_label_sets(column_of(each.value, each.role))
        for each in inputs.sources
    )


def _grouped(cases: Cases, inputs: Inputs) -> Cases:
    """The cases with their further columns, and in the first kind of group that was declared."""
    settings = cases.task.settings
    if source := inputs.described or source_of(settings.attributes, "attributes"):
        from tolok.core.attributes import with_attributes

        cases = with_attributes(cases, source)
    if not (settings.group_col or "group" in inputs.arrays):
        return cases
    (groups,) = encode_keys(next(group_columns(cases, inputs)))
    return replace(cases, group=groups.codes)


def _unknown_metric(metric_name: MetricName, task: str) -> str:
    names = dict.fromkeys(metric.name for metric in metrics_of(task))
    fitting = f"Metrics for {task}: {', '.join(names)}."
    if owners := tasks_with(metric_name):
        return (
            f"{quoted(metric_name.text)} is a metric for {' and '.join(owners)} tasks, and this data is "
            f"read as {task}. {fitting} If the task is wrong, set --task."
        )
    from tolok.core.misspellings import did_you_mean

    known = [name for owner, name in METRICS if owner == task]
    hint = _with_parameter(metric_name.word, task) or did_you_mean(metric_name.word, known)
    return f"There is no metric {quoted(metric_name.word)}.{hint or f' {fitting}'}"


def _with_parameter(word: str, task: str) -> str:
    """The suggestion for a name as other tools spell it: map50, ndcg_cut_10."""
    match = re.fullmatch(r"([a-z_]+?)_?(?:at_?|cut_)?(\d{1,6})", word)
    metric = match and METRICS.get((task, match[1]))
    if not match or not metric or not metric.parameter:
        return ""
    number = int(match[2])
    return f" Did you mean '{metric.name}@{number / 100 if number > metric.parameter.most else number}'?"
