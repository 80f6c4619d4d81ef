"""What an evaluation found, as plain data.

This is also the layout of a JSON result, which is a stored format: add to it, never change it.
"""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from tolok.common.families import TaskName
from tolok.common.settings import Rule
from tolok.core.family import Columns
from tolok.core.findings import Finding
from tolok.core.metric import Better
from tolok.core.targets import Target, parse_target
from tolok.engine.gate.judge import Verdict
from tolok.engine.history.runs import PastCheck
from tolok.stats.estimate import Estimate, Guarantee

FORMAT: Literal[1] = 1
Status = Literal["pass", "inconclusive", "fail", "skipped"]


class Interval(Struct, kw_only=True, omit_defaults=True, gc=False):
    """The bounds of a value, and how they were found.

    In JSON a bound is null if it is infinite, or was not computed.
    """

    low: float | None
    high: float | None
    method: str | None = None
    guarantee: Guarantee | None = None
    standard_error: float | None = None
    cap: float | None = None  # of a loss without a limit: the size up to which the interval counts an error
    threshold: float | None = None  # where the scores were cut, if the metric found that itself
    between: tuple[str, str] | None = None  # of a gap or a ratio: the lowest slice, and the highest
    reason: str | None = None  # why the value is undefined
    caution: str | None = None  # why the interval is wide or open
    hits: int | None = None  # for a proportion of plain counts
    total: int | None = None
    error: float | None = None  # the most that rounding of the scores can have moved the value
    percent: bool = False  # it is shown as a percentage
    better: Better | None = None

    @property
    def interval(self) -> tuple[float, float]:
        assert self.low is not None and self.high is not None
        return self.low, self.high


class MetricValue(Interval, kw_only=True):
    """A metric's value with its interval.

    `value` is null where the metric is undefined, and `reason` says why.
    """

    value: float | None

    def __float__(self) -> float:
        if self.value is None:
            raise ValueError(f"The metric is undefined: {self.reason}.")
        return self.value


class SliceStatus(MetricValue, kw_only=True):
    """A target on one slice, with the interval that was judged."""

    slice: str
    status: Status


class TargetResult(MetricValue, kw_only=True):
    """A target with its verdict.

    With `per`, the figures are the deciding slice's; against a baseline, those of the difference.
    """

    require: str
    status: Verdict
    rule: Rule
    metric: str
    why: str | None
    per: str | None
    slices: list[SliceStatus]
    advice: str | None

    @property
    def target(self) -> Target:
        return parse_target(self.require, self.rule, self.per, self.why)

    @property
    def deciding_slice(self) -> str | None:
        alike = (each for each in self.slices if (each.status, each.value) == (self.status, self.value))
        return next((each.slice for each in (*alike, *self.slices)), None)


class SliceResult(Struct, omit_defaults=True):
    column: str
    value: str
    n: int
    metrics: dict[str, MetricValue]
    for_target: bool = False  # no `by` asks for it


class Comparison(Interval, kw_only=True):
    """Two models on one metric.

    `difference` is `model` minus `first`. `p_value` is Holm-corrected across the models.
    """

    model: str
    first: str
    metric: str
    before: float | None
    after: float | None
    difference: float | None
    p_value: float | None
    p_unadjusted: float | None
    test: str | None
    outcome: str  # "better", "worse", "could be chance", ...
    sentence: str

    @property
    def estimate(self) -> MetricValue:
        """The difference with its interval."""
        return MetricValue(
            value=self.difference, **{name: getattr(self, name) for name in Interval.__struct_fields__}
        )


class SliceComparison(Comparison, kw_only=True):
    """Two models on one metric, within one slice.

    The interval and `p_value` are Holm-corrected across the models and the slices of the column.
    """

    column: str
    slice: str
    n: int


class Trivial(Struct):
    """What an answer that needs no model scores on the same cases."""

    answer: str
    values: dict[str, float | None]


class ChecklistItem(Struct, frozen=True):
    question: str
    answer: str | None  # null while it is open
    hint: str  # how to answer it


class ShownTable:
    """A table that the result holds. It is kept by column, and is a list of rows in JSON."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns


class Record(Struct, kw_only=True):
    """What `tolok eval`, `check` and `compare` found. Later versions may add keys."""

    format: Literal[1]
    version: str
    task: TaskName
    n: int
    unit: str
    confidence: float | None
    goal: str | None
    verdict: Verdict | None
    headline: str | None
    metrics: dict[str, MetricValue]
    targets: list[TargetResult]
    slices: list[SliceResult]
    comparisons: list[Comparison]
    findings: list[Finding]
    checked: list[str]
    not_checked: list[str]
    notes: list[str]
    model: str | None
    trivial: Trivial | None
    checklist: list[ChecklistItem]
    history: list[PastCheck]
    tables: dict[str, ShownTable]
    # What 0.1.0 did not write.
    story: list[str] = []  # what the model did, in a sentence or two
    tries: int = 1  # over which `confidence` is shared
    positive: str | None = None
    weighted: bool = False
    on_decisions: bool = True  # counts at a threshold bear on what was asked
    tallied: bool = False  # the rows were not kept
    asked: list[str] = []  # the metrics that were asked for by name
    shown: list[str] = []  # and the tables, with "checklist" among them
    slice_comparisons: list[SliceComparison] = []  # with `by`, and another model

    @property
    def units(self) -> str:
        return f"{self.unit[:-1]}ies" if self.unit.endswith("y") else f"{self.unit}s"

    @property
    def rivals(self) -> list[str]:
        """The models that `compare` set against the first."""
        is_comparison = self.verdict is None and self.headline is not None
        return list(dict.fromkeys(each.model for each in self.comparisons)) if is_comparison else []


def interval_of(estimate: Estimate) -> dict[str, Any]:
    """The fields of an `Interval`."""
    assert estimate.measure is not None
    metric = estimate.measure.metric
    return {
        "low": estimate.low,
        "high": estimate.high,
        "method": estimate.method,
        "guarantee": estimate.guarantee,
        "standard_error": estimate.standard_error,
        "cap": estimate.cap,
        "threshold": estimate.threshold,
        "between": estimate.between,
        "reason": estimate.reason,
        "caution": estimate.caution,
        "hits": estimate.hits,
        "total": estimate.total,
        "error": estimate.error,
        "percent": metric.percent,
        "better": metric.better,
    }


def value_of(estimate: Estimate) -> MetricValue:
    return MetricValue(value=estimate.value, **interval_of(estimate))
