"""`gap(metric, column)` and `ratio(metric, column)`: how far apart the slices of a metric are."""

from __future__ import annotations

import math
from typing import Any

from msgspec import Struct, field

from tolok.common.errors import InputError, quoted
from tolok.core.cases import Cases
from tolok.core.categories import split_request
from tolok.core.metric import BoundMetric, Metric
from tolok.core.slices import Slice, slices_of
from tolok.core.tally import Tally

MEANINGS = {
    "gap": "The highest value of a metric in any slice of a column, minus the lowest.",
    "ratio": "The lowest value of a metric in any slice of a column, over the highest.",
}


class Slices(Struct, frozen=True):
    """The state of a contrast: a tally for each slice."""

    column: str
    tallies: dict[str, Tally] = field(default_factory=dict)
    lacking: str | None = None  # why they cannot be compared
    cut: str = "each"  # as in `Slice`

    @classmethod
    def of(cls, slices: list[Slice], whole: Tally) -> Slices:
        first, tallies = slices[0], {each.value: each.tally for each in slices}
        lost = [each for each in whole.task.unlabelled_slices(first.by, first.cut) if each not in tallies]
        lacking = f"{first.column} has only one value" if len(tallies) < 2 else None
        if lost:
            lacking = f"no row has a truth yet where {first.column} is {lost[0]}"
        return cls(first.column, tallies, lacking, first.cut)


def slices_by(cases: Cases, by: str) -> Slices:
    return Slices.of(slices_of(cases, by)[0], Tally.of(cases))


def contrast_of(kind: str, inner: BoundMetric, by: str, text: str) -> BoundMetric:
    floor, ceiling = inner.metric.range
    if kind == "ratio" and floor < 0:
        raise InputError(f"{quoted(text)}: {inner} can be below 0, so a ratio says nothing. Use gap.")

    def needs(tally: Tally, _: BoundMetric) -> Slices:
        if tally.offers(slices_by, by):
            return tally.state(slices_by, by)
        return Slices(split_request(by)[0], lacking="the rows were not kept, so a slice cannot be cut again")

    def values(slices: Slices) -> dict[str, float]:
        return {name: float(inner.value(inner.state(each))) for name, each in slices.tallies.items()}

    def compute(slices: Slices, _: BoundMetric) -> Any:
        own = [] if slices.lacking else list(values(slices).values())
        if not own or not all(map(math.isfinite, own)):
            return math.nan
        return max(own) - min(own) if kind == "gap" else min(own) / (max(own) or math.nan)

    def reason(slices: Slices, _: BoundMetric) -> str:
        if slices.lacking:
            return slices.lacking
        for name in (name for name, value in values(slices).items() if not math.isfinite(value)):
            why = inner.phrase(inner.metric.undefined, inner.state(slices.tallies[name]))
            return f"where {slices.column} is {name}, {why}"
        return f"{inner} is 0 in every slice"

    metric = Metric(
        name=kind,
        tasks=inner.metric.tasks,
        meaning=MEANINGS[kind],
        needs=needs,
        compute=compute,
        better="lower" if kind == "gap" else "higher",
        range=(0.0, ceiling - floor if kind == "gap" else 1.0),
        percent=inner.metric.percent or kind == "ratio",
        on_decisions=inner.metric.on_decisions,
        undefined=reason,
    )
    return BoundMetric(text, metric, inner.task, inner=inner, by=by)
