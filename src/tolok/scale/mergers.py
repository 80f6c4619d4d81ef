"""Find how a task's parts merge."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from tolok.common.errors import InputError, quoted
from tolok.common.families import FOLDERS
from tolok.common.settings import Settings
from tolok.core.merging import Keeper, Merger
from tolok.core.metric import METRICS
from tolok.core.misspellings import did_you_mean
from tolok.core.names import MetricName
from tolok.core.task import Task
from tolok.io.inputs import Inputs
from tolok.tasks.catalogue import detected, family, tasks_with


def merger_of(task: str) -> Any:
    family(task)
    return import_module(f"tolok.tasks.{FOLDERS.get(task, task)}.merging").MERGER


def are_alike(first: Task, second: Task) -> bool:
    """Whether two parts can be of one test set. A part of multiclass data may hold only two classes."""
    return first.name == second.name or {first.name, second.name} == {"binary", "multiclass"}


def merger_for(inputs: Inputs, settings: Settings, asked: Sequence[str]) -> Merger | None:
    """The merger of the task that these inputs are of. None if only reading them as rows will tell."""
    name: str | None = settings.task
    if name is None and {getattr(source.value, "ndim", None) for source in inputs.sources} != {1}:
        name = detected(inputs, settings)
        fitting = set(FOLDERS).intersection(*(_fitting(MetricName.parse(each)) for each in asked))
        name = name or (fitting.pop() if len(fitting) == 1 else None)
    return merger_of(name) if name else None


def keeper_for(inputs: Inputs, settings: Settings, asked: Sequence[str]) -> Keeper | None:
    """The keeper of the task that these inputs are of. None where a case is a row."""
    merger = merger_for(inputs, settings, asked)
    return merger if isinstance(merger, Keeper) else None


def require_known(names: Sequence[str], task: str | None) -> None:
    """A mistyped metric should not wait for the end of an epoch."""
    for metric_name in map(MetricName.parse, names):
        owners = tasks_with(metric_name)
        if not owners or task not in (None, *owners):
            known = {name for owner, name in METRICS if task in (None, owner)}
            raise InputError(
                f"There is no metric {quoted(metric_name.word)}{f' for {task}' if task else ''}."
                f"{did_you_mean(metric_name.word, known)} `tolok metrics` lists them."
            )


def _fitting(metric_name: MetricName) -> list[str]:
    return [task for task in tasks_with(metric_name) if metric_name.fits(task)]
