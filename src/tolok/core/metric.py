"""What a metric is, and the registry of them all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import numpy as np
from msgspec import Struct

from tolok.core.cases import TieOrder
from tolok.core.states.outcomes import Ratio
from tolok.core.tally import Tally
from tolok.core.task import Task

Function = TypeVar("Function", bound=Callable[..., Any])
OfState = Callable[[Any, "BoundMetric"], Any]
ErrorSize = Callable[[Any, Any, "BoundMetric"], Any]

Better = Literal["higher", "lower", "nearer zero", "neither"]
AVERAGES = ("macro", "micro", "weighted")


class Parameter(Struct, frozen=True):
    """What may follow `@`."""

    key: str  # as in name@key=value
    meaning: str
    example: float
    required: bool = False
    whole: bool = False
    most: float = 1e9
    selects: bool = False  # the key is required, and tells this metric from another of its name
    is_default: bool = False  # it selects this metric even without its key
    takes_zero: bool = False

    @property
    def written(self) -> str:
        """The example, as it follows `@`."""
        return f"{self.key}={self.example:g}" if self.selects and not self.is_default else f"{self.example:g}"


class Metric(Struct, frozen=True, kw_only=True):
    """Functions of a state take the state and the `BoundMetric` that asks."""

    name: str
    tasks: tuple[str, ...]
    meaning: str
    needs: Callable[[Tally, BoundMetric], Any]
    compute: OfState  # a `Ratio` or a number, NaN where undefined; one per resample under resampled weights
    better: Better = "higher"
    range: tuple[float, float] = (0.0, 1.0)
    percent: bool = False  # shown as a percentage
    aliases: tuple[str, ...] = ()
    parameter: Parameter | None = None
    per_class: bool = False  # takes `[class]`
    averages: tuple[str, ...] = ()  # those of `AVERAGES` that it takes before its name
    on_decisions: bool = False  # it judges what the model decided, and so depends on a threshold
    on_mix: bool = False  # it moves with the mix of the truth, even where errors do not
    has_ties: Callable[[Tally], bool] | None = None  # whether the order of tied scores may move it
    bind: Callable[[BoundMetric], BoundMetric] | None = None  # refuses data that cannot answer it
    takes_scale: bool = False  # `bind` gives it the range of the data; `range` is the usual one
    own: bool = False  # a team's own, from `tolok.metric`
    undefined: str | OfState = "there are no cases to measure it on"
    threshold: OfState | None = None  # where the scores were cut, if the metric finds that itself
    counted: str | OfState | None = None  # what a `Ratio` is a share of: "malignant cases"

    # How the interval is found; see `stats`.
    interval: Literal["moments", "quantile", "maximum"] = "moments"
    influence: OfState | None = None  # an `Influence`: the slope in each outcome's weight, and any bias
    support: OfState | None = None  # how many independent units it rests on, if not all of them
    extreme: OfState | None = None  # (low, high), its value if every unit were that extreme
    outermost: OfState | None = None  # if `extreme` leaves the range: where it tends as the test set grows
    error_size: ErrorSize | None = None  # of a loss without a limit: the error that an extreme stands for
    term: str | None = None  # of its `Sums`, if it is the mean of one that has limits
    averaged: OfState | None = None  # which classes it is the plain mean over, if it is one
    squares: bool = False  # it is made of squared errors, whose tail is the heaviest
    hinges: bool = False  # on rare confident mistakes, which a small comparison may not hold
    power: int = 1  # the metric is this root of a mean
    paired_test: Literal["mcnemar", "delong", "t"] | None = None

    def badness(self, value: float) -> float:
        return badness(value, self.better)

    @property
    def key(self) -> str:
        """Its name in the registry: recall, or rmse@cap."""
        return self.name + (f"@{self.parameter.key}" if self.parameter and self.parameter.selects else "")


class BoundMetric(Struct, frozen=True):
    """A metric as the user asked for it. It prints as the text that parses back to it."""

    text: str
    metric: Metric
    task: Task
    average: str | None = None
    parameter: float | None = None
    label: str | None = None  # the class, as the task spells it
    inner: BoundMetric | None = None  # of a gap or a ratio: the metric, and what it is sliced by
    by: str | None = None
    tie_order: TieOrder | None = None  # if ties between scores are broken against the model, or for it

    def __str__(self) -> str:
        return self.text

    def state(self, tally: Tally) -> Any:
        return self.metric.needs(tally, self)

    def raw(self, state: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.metric.compute(state, self)

    def value(self, state: Any) -> Any:
        return quotient(self.raw(state))

    def phrase(self, text: str | OfState, state: Any) -> str:
        """One of the metric's phrases, with `{label}` and `{unit}` filled in."""
        if callable(text):
            return str(text(state, self))
        return text.format(label=self.label, unit=self.task.unit)


def badness(value: float, better: Better | None) -> float:
    """A number that is higher for a worse value. Where neither is worse, for a lower one."""
    return {"lower": value, "nearer zero": abs(value)}.get(better or "neither", -value)


def quotient(raw: Any) -> Any:
    if not isinstance(raw, Ratio):
        return raw
    with np.errstate(all="ignore"):
        return np.divide(raw.part, raw.whole)


METRICS: dict[tuple[str, str], Metric] = {}


def register(metric: Metric) -> None:
    suffix = metric.key.removeprefix(metric.name)
    for task in metric.tasks:
        for name in (metric.name, *metric.aliases):
            METRICS[task, name + suffix] = metric


def metric(name: str, **traits: Any) -> Callable[[Function], Function]:
    """Register the decorated function as a metric. Its docstring is the plain-language meaning."""

    def decorate(compute: Function) -> Function:
        register(Metric(name=name, compute=compute, meaning=meaning_of(compute), **traits))
        return compute

    return decorate


def meaning_of(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").split())


def metrics_of(task: str) -> list[Metric]:
    return [metric for (owner, name), metric in METRICS.items() if owner == task and name == metric.key]
