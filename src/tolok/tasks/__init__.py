"""Choose the task, and let it read the inputs.

Each family of tasks is a package with `read(inputs, settings, name) -> Cases`. Importing it registers its
metrics. Detection and ranking also have `claims(inputs, settings) -> bool`, a quick look at the inputs.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from msgspec import structs

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings, options
from tolok.core.metric import METRICS, BoundMetric, MetricName, metrics_of
from tolok.core.tally import Cases
from tolok.core.task import Task
from tolok.io.columns.labels import encode_keys, holds_label_sets
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of

FAMILIES = {
    "binary": "classification",
    "multiclass": "classification",
    "multilabel": "classification",
    "regression": "regression",
    "ranking": "ranking",
    "detection": "detection",
}
TASK_OPTIONS = {
    *(
        "positive",
        "threshold",
        "classes",
        "ignore_label",
        "unlabelled",
        "pred_col",
        "score_col",
        "weight_col",
    ),
    *(option.name for option in options().values() if option.group in ("Ranking", "Detection")),
}


def family(task: str) -> ModuleType:
    return import_module(f"tolok.tasks.{FAMILIES.get(task, task)}")


def register_all() -> None:
    for task in FAMILIES:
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
    cases: Cases = family(name).read(inputs, settings, name)
    foreign = sorted(TASK_OPTIONS - cases.task.options)
    for option in foreign + ["baseline_threshold"] * ("threshold" in foreign):
        if getattr(settings, option) != options()[option].default:
            key = options()[option].key
            raise InputError(f"--{key} does not apply to {cases.task.name}. Leave it out, or set --task.")
    if not len(cases):
        raise InputError(f"The truth holds no {cases.task.unit} to evaluate.")
    if not inputs.partial and cases.weight is not None and not cases.weight.any():
        raise InputError("Every weight is 0, so nothing is left to evaluate.")
    return _grouped(cases, inputs, settings)


def measures(task: Task, names: Iterable[str]) -> list[BoundMetric]:
    """The metrics of these names, each once, checked against the task and its data."""
    found = []
    for metric_name in map(MetricName.parse, dict.fromkeys(name.strip() for name in names)):
        if metric_name.lookup(task.name) is None:
            raise InputError(_unknown_metric(metric_name, task.name))
        found.append(task.bind(metric_name.measure(task)))
    return found


def tasks_with(metric_name: MetricName) -> list[str]:
    register_all()
    return [task for task in FAMILIES if metric_name.lookup(task)]


def _infer(inputs: Inputs, settings: Settings, asked: list[MetricName]) -> str:
    if not all(hasattr(source.value, "dtype") and len(source.value.shape) == 1 for source in inputs.sources):
        for name in ("detection", "ranking"):
            if family(name).claims(inputs, settings):
                return name
    from tolok.tasks.rows.inference import infer_from_rows

    by_rows = ("binary", "multiclass", "multilabel", "regression")
    possible = [name for name in by_rows if family(name) and all(each.fits(name) for each in asked)]
    if not possible:
        register_all()
        is_mistyped = not all(map(tasks_with, asked))  # then the name says nothing about the task
        if is_mistyped and family("ranking").claims(inputs, structs.replace(settings, metric=())):
            return "ranking"
        others = [name for name in ("ranking", "detection") if all(each.fits(name) for each in asked)]
        if others and not _is_flat(inputs):  # detection has had its chance to claim them
            return others[0]
    return infer_from_rows(inputs, settings, possible or by_rows)


def _is_flat(inputs: Inputs) -> bool:
    """Whether the inputs are plain columns, which hold no lists of items."""
    return not any(
        each.is_tabular
        or isinstance(each.value, Mapping)
        or holds_label_sets(column_of(each.value, each.role))
        for each in inputs.sources
    )


def _grouped(cases: Cases, inputs: Inputs, settings: Settings) -> Cases:
    if "group" in inputs.arrays:
        column = cases.per_case(column_of(inputs.arrays["group"], "group"), "group")
    elif settings.group_col:
        column = cases.attribute(settings.group_col, "--group-col")
    else:
        return cases
    if len(column) != len(cases):
        raise InputError(f"group has {len(column):,} values for {len(cases):,} {cases.task.units}.")
    (groups,) = encode_keys(column)
    cases.task.notes.append(f"The units of evidence are the {len(groups.names):,} groups in {column.label}.")
    return replace(cases, group=groups.codes)


def _unknown_metric(metric_name: MetricName, task: str) -> str:
    names = [metric.name for metric in metrics_of(task)]
    fitting = f"Metrics for {task}: {', '.join(names)}."
    if owners := tasks_with(metric_name):
        return (
            f"{quoted(metric_name.text)} is a metric for {' and '.join(owners)} tasks, and this data is read as "
            f"{task}. {fitting} If the task is wrong, set --task."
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
