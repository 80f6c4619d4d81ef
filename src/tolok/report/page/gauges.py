"""Where an interval, and the line that it must clear, fall along a strip of the page."""

import math
from collections.abc import Sequence

from msgspec import Struct

from tolok.engine.record import MetricValue


class Gauge(Struct, frozen=True):
    """An interval, drawn on a strip.

    Places are percentages of the strip's width. An infinite bound lies at its edge.
    """

    value: float
    low: float
    high: float
    line: float | None


def against_zero(estimate: MetricValue) -> Gauge | None:
    """A difference, with no change in the middle."""
    value, low, high = (each and -each for each in (estimate.value, estimate.high, estimate.low))
    return gauges([estimate, MetricValue(value=value, low=low, high=high)], 0)[0]


def gauges(
    estimates: Sequence[MetricValue], line: float | None = None, margin: float = 6
) -> list[Gauge | None]:
    """Draw the estimates on one scale, so that they can be read together. An undefined one has no gauge."""
    marks = [line, *(mark for each in estimates for mark in (each.value, each.low, each.high))]
    finite = [mark for mark in marks if mark is not None and math.isfinite(mark)]
    least, most = min(finite, default=0), max(finite, default=0)

    def place(mark: float) -> float:
        if math.isinf(mark):
            return 0 if mark < 0 else 100
        return round(
            margin + (100 - 2 * margin) * ((mark - least) / (most - least) if most > least else 0.5), 1
        )

    def gauge(value: float, estimate: MetricValue) -> Gauge:
        low, high = (value, value) if estimate.low is None else estimate.interval
        return Gauge(place(value), place(low), place(high), None if line is None else place(line))

    return [None if each.value is None else gauge(each.value, each) for each in estimates]
