"""What the order of tied scores does to an estimate. The data cannot settle it, so the interval spans it."""

from __future__ import annotations

from msgspec.structs import replace

from tolok.common.errors import RowsNotKept
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.core.ties import in_both_orders
from tolok.stats import cautions
from tolok.stats.bounds import Moments
from tolok.stats.estimate import Estimate
from tolok.stats.widening import Spanning

SLIGHT = 0.1  # of an interval's width: ties that move the value by less leave its variance alone
ROUNDING = 1e-12


def tie_orders(measure: BoundMetric, tally: Tally) -> list[tuple[BoundMetric, float]]:
    """The measure and its value under the worst and the best order of ties. Empty if they change nothing."""
    settings = tally.task.settings
    if not (settings.intervals or settings.target_entries):
        return []
    try:
        ends = [(each, float(each.value(each.state(tally)))) for each in in_both_orders(measure, tally)]
    except RowsNotKept:  # a tally that 0.1.0 saved, as its audit says
        return []
    return ends if ends and abs(ends[1][1] - ends[0][1]) > ROUNDING else []


def moved(estimate: Estimate, value: float) -> Estimate | None:
    """The estimate at a value so near its own that resampling again would only repeat the variance."""
    if not (isinstance(estimate.uncertainty, Moments) and str(estimate.method).endswith("bootstrap")):
        return None
    assert estimate.value is not None
    if abs(value - estimate.value) > SLIGHT * _width(estimate):
        return None
    return replace(estimate, value=value, uncertainty=replace(estimate.uncertainty, value=value))


def spanning(estimate: Estimate, ends: list[Estimate], confidence: float) -> Estimate:
    """Widen an estimate's interval to take in those of the two extreme orders."""
    lowest, highest = sorted(ends, key=lambda each: each.value or 0.0)
    tied = replace(estimate, tie_ends=(lowest, highest))
    known = [each.uncertainty for each in (estimate, *ends) if each.uncertainty is not None]
    if not known:
        return tied
    tied = replace(tied, uncertainty=Spanning(tuple(known))).at(confidence)
    is_notable = _width(tied) > (1 + 2 * SLIGHT) * _width(estimate)
    return replace(tied, caution=cautions.TIED_SCORES) if is_notable else tied


def _width(estimate: Estimate) -> float:
    low, high = estimate.interval
    return high - low
