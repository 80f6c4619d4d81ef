"""The registry of metrics, and the one spelling that asks for them: `macro_name@parameter[class]`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.core.states.outcomes import Ratio
from tolok.core.tally import Tally

if TYPE_CHECKING:
    from tolok.core.task import Task

Function = TypeVar("Function", bound=Callable[..., Any])
OfState = Callable[[Any, "BoundMetric"], Any]

AVERAGES = ("macro", "micro", "weighted")
TOP_K = ("precision", "recall")  # a classifier's metrics that are also asked of its highest scores
SPELLING = re.compile(r"(\w+)\s*(?:@\s*(\d+\.?\d*|\.\d+))?\s*(?:\[(.+)\])?", re.DOTALL | re.ASCII)


@dataclass(frozen=True)
class Parameter:
    """What may follow `@`."""

    meaning: str
    example: float
    required: bool = False
    whole: bool = False
    most: float = 1e9


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Functions of a state take the state and the `BoundMetric` that asks."""

    name: str
    tasks: tuple[str, ...]
    meaning: str
    needs: Callable[[Tally, BoundMetric], Any]
    compute: OfState  # a `Ratio` or a number, NaN where undefined; one per resample under resampled weights
    better: Literal["higher", "lower", "nearer zero"] = "higher"
    range: tuple[float, float] = (0.0, 1.0)
    percent: bool = False  # shown as a percentage
    aliases: tuple[str, ...] = ()
    parameter: Parameter | None = None
    per_class: bool = False  # takes `[class]`
    averages: bool = False  # takes `macro_`, `micro_` and `weighted_`
    own: bool = False  # a team's own, from `tolok.metric`
    undefined: str | OfState = "there are no cases to measure it on"
    counted: str | OfState | None = None  # what a `Ratio` is a share of: "malignant cases"

    # How the interval is found; see `stats`.
    interval: Literal["moments", "median", "maximum"] = "moments"
    influence: OfState | None = None  # an `Influence`: the slope in each outcome's weight, and any bias
    support: OfState | None = None  # how many independent units it rests on, if not all of them
    extreme: OfState | None = None  # (low, high): its value if every unit were that extreme; see `Seen`
    power: int = 1  # the metric is this root of a mean
    paired_test: Literal["mcnemar", "delong", "t"] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled by name, since its functions may be closures."""
        return registered, (self.tasks[0], self.name)


@dataclass(frozen=True)
class BoundMetric:
    """A metric as the user asked for it. It prints as the text that parses back to it."""

    text: str
    metric: Metric
    task: Task = field(repr=False)
    average: str | None = None
    parameter: float | None = None
    label: str | None = None  # the class, as the task spells it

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


def quotient(raw: Any) -> Any:
    if not isinstance(raw, Ratio):
        return raw
    with np.errstate(all="ignore"):
        return np.divide(raw.part, raw.whole)


METRICS: dict[tuple[str, str], Metric] = {}


def register(metric: Metric) -> None:
    for task in metric.tasks:
        for name in (metric.name, *metric.aliases):
            METRICS[task, name] = metric


def metric(name: str, **traits: Any) -> Callable[[Function], Function]:
    """Register the decorated function as a metric. Its docstring is the plain-language meaning."""

    def decorate(compute: Function) -> Function:
        register(Metric(name=name, compute=compute, meaning=meaning_of(compute), **traits))
        return compute

    return decorate


def meaning_of(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").split())


def registered(task: str, name: str) -> Metric:
    import_module("tolok.tasks").family(task)  # a fresh process has yet to register it
    return METRICS[task, name]


def metrics_of(task: str) -> list[Metric]:
    return [metric for (owner, name), metric in METRICS.items() if owner == task and name == metric.name]


def _without_punctuation(text: str) -> str:
    """The suggestion for a name as reports print it: ROC-AUC, F1 score."""
    import_module("tolok.tasks").register_all()
    word = re.sub(r"[\s-]+", "_", text[:100].lower())
    found = import_module("tolok.core.misspellings").meant(word, {name for _, name in METRICS})
    return f" Did you mean {found!r}?" if found and word.isidentifier() else ""


@dataclass(frozen=True)
class MetricName:
    """A metric's name taken apart, before a task gives it meaning."""

    text: str
    word: str
    parameter: float | None
    label: str | None

    @classmethod
    def parse(cls, text: str) -> MetricName:
        text = text.strip()
        match = SPELLING.fullmatch(text) if len(text) < 1000 else None
        if match is None:
            if re.fullmatch(r"(?i)m?ap\W*0?\.?50?[-:].*95\W*", text[:100]):
                raise InputError(
                    f"{quoted(text)} is written map, which under the coco protocol is over IoU 0.50 to 0.95."
                )
            raise InputError(
                f"{quoted(text)} is not a metric's name.{_without_punctuation(text)} "
                "Write it like recall, precision@10 or recall[cat]; `tolok metrics` lists them."
            )
        word, parameter, label = match.groups()
        if parameter is None and (short := re.fullmatch(r"(?i)m?ap_?(50|75)", word)):  # as detectors print it
            word, parameter = "map", f"0.{short[1]}"
        return cls(
            text, word.lower(), None if parameter is None else float(parameter), label and label.strip()
        )

    def lookup(self, task: str) -> tuple[Metric, str | None] | None:
        """The task's metric of this name, and the average that the name chooses."""
        if found := METRICS.get((task, self.word)):
            return found, None
        average, _, rest = self.word.partition("_")
        found = METRICS.get((task, rest))
        return (found, average) if found and found.averages and average in AVERAGES else None

    def fits(self, task: str) -> bool:
        found = self.lookup(task)
        return found is not None and self._misfit(*found) is None

    def measure(self, task: Task) -> BoundMetric:
        found = self.lookup(task.name)
        assert found is not None
        if problem := self._misfit(*found):
            raise InputError(f"{quoted(self.text)}: {problem}.")
        return BoundMetric(self.text, found[0], task, found[1], self.parameter, self.label)

    def _misfit(self, metric: Metric, average: str | None) -> str | None:
        wanted, given = metric.parameter, self.parameter
        if self.label is not None and (average or not metric.per_class):
            return f"{self.word} is over all classes, so it takes no [class]"
        if wanted is None and given and given >= 1 and self.word in TOP_K and "binary" in metric.tasks:
            return (
                "after @ comes the length of each user's list, and this data has no lists. For the "
                f"{given:g} highest scores, ask for {self.word} with the lowest of them as --threshold"
            )
        if wanted is None:
            return None if given is None else f"{self.word} takes nothing after @"
        example = f"as in {self.word}@{wanted.example:g}"
        if given is None:
            return f"give {wanted.meaning} after @, {example}" if wanted.required else None
        if not 0 < given <= wanted.most or (wanted.whole and given != math.floor(given)):
            kind = "whole number" if wanted.whole else "number"
            return f"{wanted.meaning} is a {kind} above 0 and at most {wanted.most:,.0f}, {example}"
        return None
