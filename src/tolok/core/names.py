"""The one spelling that asks for a metric: `macro_name@parameter[class]`, or `name@key=value`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.core.metric import METRICS, BoundMetric, Metric, Parameter
from tolok.core.misspellings import ELSEWHERE, meant
from tolok.core.task import Task

SPELLING = re.compile(
    r"(\w+)\s*(?:@\s*(?:([a-z]+)\s*=\s*)?(\d+\.?\d*|\.\d+)\s*(%?))?\s*(?:\[(.+)\])?",
    re.DOTALL | re.ASCII | re.IGNORECASE,
)
CONTRAST = re.compile(r"(gap|ratio)\s*\(([^,\[]+(?:\[.*?\])?\s*),(.+)\)", re.DOTALL | re.IGNORECASE)
TOP_K = ("precision", "recall")  # a classifier's metrics that are also asked of its highest scores


class Contrast(NamedTuple):
    kind: str  # gap or ratio
    metric: str
    by: str


class MetricName(Struct, frozen=True):
    """A metric's name taken apart, before a task gives it meaning."""

    text: str
    word: str
    parameter: float | None
    label: str | None
    key: str | None = None  # the parameter's, if it was named
    is_percent: bool = False  # the parameter was written as one
    contrast: Contrast | None = None  # of a gap or a ratio, whose other fields are those of its metric

    @property
    def inner(self) -> str:
        """The name without any gap or ratio round it."""
        return self.text if self.contrast is None else self.contrast.metric

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> MetricName:
        text = text.strip()
        if len(text) < 1000 and (both := CONTRAST.fullmatch(text)):
            kind, inner, by = (each.strip() for each in both.groups())
            if CONTRAST.fullmatch(inner) is None:
                contrast = Contrast(kind.lower(), inner, by.strip("'\""))
                return replace(MetricName.parse(inner), text=text, contrast=contrast)
        if re.match(r"(?i)(gap|ratio)\b", text):
            raise InputError(f"{quoted(text)} takes a metric and a column, as in gap(recall, sex).")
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
        word, key, parameter, percent, label = match.groups()
        if parameter is None and (short := re.fullmatch(r"(?i)m?ap_?(50|75)", word)):  # as detectors print it
            word, parameter = "map", f"0.{short[1]}"
        value = None if parameter is None else float(parameter + "e-2" * bool(percent))
        return MetricName(
            text, word.lower(), value, label and label.strip(), key and key.lower(), bool(percent)
        )

    def lookup(self, task: str) -> tuple[Metric, str | None] | None:
        """The task's metric of this name, and the average that the name chooses."""
        if found := self._registered(task, self.word):
            return found, None
        average, _, rest = self.word.partition("_")
        found = self._registered(task, rest)
        return (found, average) if found and average in found.averages else None

    def _registered(self, task: str, word: str) -> Metric | None:
        if self.parameter is not None:
            keyed = METRICS.get((task, f"{word}@{self.key or 'k'}"))
            if keyed and keyed.parameter and (self.key or keyed.parameter.is_default):
                return keyed
        return METRICS.get((task, word)) or next(iter(_variants(task, word)), None)

    def fits(self, task: str) -> bool:
        found = self.lookup(task)
        return found is not None and self._misfit(*found) is None

    def bind(self, task: Task) -> BoundMetric:
        """The metric as it applies to this task's data, which must be able to answer it.

        Of a gap or a ratio, this is the metric within.
        """
        found = self.lookup(task.name)
        assert found is not None
        if problem := self._misfit(*found):
            raise InputError(f"{quoted(self.text)}: {problem}.")
        (metric, average), label = found, self.label and task.find_class(self.label)
        measure = BoundMetric(self.inner, metric, task, average, self.parameter, label)
        return metric.bind(measure) if metric.bind else measure

    def _misfit(self, metric: Metric, average: str | None) -> str | None:
        """What is wrong with this way of asking for the metric, if anything is."""
        if self.label is not None and (average or not metric.per_class):
            return f"{self.word} is over all classes, so it takes no [class]"
        if self.parameter is not None and (problem := self._unkeyed(metric, self.parameter)):
            return problem
        if metric.parameter is None:
            return None if self.parameter is None else f"{self.word} takes nothing after @"
        return self._bad_parameter(metric.parameter)

    def _unkeyed(self, metric: Metric, given: float) -> str | None:
        """The problem with a number after @ that only a key would give a meaning, as in recall@0.01."""
        wanted = metric.parameter
        if wanted and (self.key or wanted.is_default or not wanted.selects):
            return None
        if not wanted and given >= 1 and not self.key and self.word in TOP_K and "binary" in metric.tasks:
            return (
                "after @ comes the length of each user's list, and this data has no lists. For the "
                f"{given:g} highest scores, write {self.word}@top={given:g}"
            )
        written = f"{100 * given:g}%" if self.is_percent else f"{given:g}"
        parameters = filter(None, (each.parameter for each in _variants(metric.tasks[0], metric.name)))
        forms = [f"{self.word}@{each.key}={written}" for each in parameters]
        return f"say what {written} is: write {' or '.join(forms)}" if forms else None

    def _bad_parameter(self, wanted: Parameter) -> str | None:
        given, example = self.parameter, f"as in {self.word}@{wanted.written}"
        if self.key not in (None, wanted.key):
            return f"{self.word} has no parameter {self.key}; {wanted.meaning} is {wanted.key}, {example}"
        if given is None:
            return f"give {wanted.meaning} after @, {example}" if wanted.required else None
        is_in_range = 0 < given <= wanted.most or (given == 0 and wanted.takes_zero)
        if is_in_range and (given.is_integer() or not wanted.whole):
            return None
        least = "from 0" if wanted.takes_zero else "above 0"
        kind = "whole number" if wanted.whole else "number"
        return f"{wanted.meaning} is a {kind} {least} and at most {wanted.most:,.10g}, {example}"


def _variants(task: str, word: str) -> list[Metric]:
    """The metrics of this name that a key selects: recall@fpr, recall@top."""
    return [each for (owner, name), each in METRICS.items() if owner == task and name.startswith(f"{word}@")]


def _without_punctuation(text: str) -> str:
    """The suggestion for a name as reports print it: ROC-AUC, F1 score."""
    word = re.sub(r"[\s-]+", "_", text[:100].lower())
    found = meant(word, {*ELSEWHERE, *(name for _, name in METRICS)})
    return f" Did you mean {found!r}?" if found and word.isidentifier() else ""
