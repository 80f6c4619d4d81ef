"""Enter a team's metric in the registry."""

import inspect
import math
import re
from collections.abc import Sequence
from importlib import import_module

from tolok.common.errors import InputError, listing, quoted
from tolok.common.families import FOLDERS
from tolok.core.metric import Metric, register
from tolok.core.names import MetricName
from tolok.tasks.catalogue import register_all
from tolok.tasks.own import per_row, whole
from tolok.tasks.own.definition import DEFINITIONS, Definition


def enter(own: Definition) -> None:
    """Register a team's own metric.

    A name of the team's own may be defined again, as happens when a notebook's cell is run twice.
    """
    _check_name(own.name, own.tasks)
    kind = FOLDERS[own.tasks[0]]
    if own.scores and kind != "classification":
        raise InputError(f"scores=True is for classifiers, and {own.name} is for {kind}.")
    if kind == "ranking" and (own.per_row or not all(map(math.isfinite, own.range))):
        raise InputError(f"For ranking, {own.name} needs a finite range such as (0, 1), and no per_row.")
    if own.columns:
        _check_columns(own, kind)
    form = (
        import_module("tolok.tasks.own.per_user") if kind == "ranking" else per_row if own.per_row else whole
    )
    DEFINITIONS.update({(task, own.name): own for task in own.tasks})
    summary = (own.function.__doc__ or "").strip().split("\n\n")[0]
    register(
        Metric(
            name=own.name,
            tasks=own.tasks,
            meaning=" ".join(summary.split()) or "A metric of the team's own.",
            better=own.better,
            range=own.range,
            percent=own.percent,
            per_class=kind == "classification",
            on_decisions=kind == "classification" and not own.scores,
            on_mix=True,
            own=True,
            **form.traits(own),
        )
    )


def _check_columns(own: Definition, kind: str) -> None:
    if kind == "ranking":
        raise InputError(f"columns= is for classification and regression, and {own.name} is for ranking.")
    try:
        inspect.signature(own.function).bind_partial("truth", "pred", **dict.fromkeys(own.columns))
    except TypeError:
        raise InputError(
            f"{own.name} must take {listing(own.columns)} by name, after the truth and the predictions."
        ) from None


def _check_name(name: str, tasks: Sequence[str]) -> None:
    if not re.fullmatch("[a-z][a-z0-9_]*", name) or name == "baseline":
        raise InputError(
            f"{quoted(name)} cannot name a metric. Give name= in small letters, digits and _, as in my_cost."
        )
    register_all()
    for task in tasks:
        found = MetricName.parse(name).lookup(task)
        if found is not None and not found[0].own:
            raise InputError(f"{name} is a built-in metric, and cannot be replaced. Give another name=.")
