"""Estimates and table cells as text. Every format shows the same digits."""

import math
from typing import Any

from tolok.common.wording import amount, count, number, percent, score
from tolok.core import metric
from tolok.core.metric import Better
from tolok.core.targets import Target
from tolok.engine.gate.headline import shown_against
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import MetricValue

UNDEFINED = "undefined"
PERCENT_COLUMNS = {"precision", "recall", "fpr", "tpr", "gain"}
COUNT_COLUMNS = {"cases", "support", "tp", "fp", "fn", "tn"}
EXACT_COLUMNS = {"row", "id", "threshold", "confidence", "truth", "predicted", "before", "after"}


def figure(value: float | None, of: MetricValue, target: Target | None = None, signed: bool = False) -> str:
    """A value on the scale of an estimate. Rounding never carries it across the target."""
    if value is None:
        return UNDEFINED
    as_percent = of.percent
    if target is not None:
        return shown_against(target, value, as_percent)
    return ("+" if signed and value > 0 else "") + amount(value + 0.0, as_percent)


def observed(estimate: MetricValue, target: Target | None = None, signed: bool = False) -> str:
    """96.2% (51/53)"""
    value = figure(estimate.value, estimate, target, signed)
    return value if estimate.total is None else f"{value} ({estimate.hits:,}/{estimate.total:,})"


def interval(estimate: MetricValue, target: Target | None = None, signed: bool = False) -> str:
    """87.0 - 99.5%"""
    if estimate.low is None or estimate.high is None:
        return ""
    # A bound that is nothing beside the other would otherwise show as 2.5e-30.
    negligible = 0 if target or math.isinf(estimate.high) else 1e-6 * estimate.high
    bounds = (0.0 if 0 < estimate.low < negligible else estimate.low, estimate.high)
    low, high = (figure(each, estimate, target, signed) for each in bounds)
    if math.isinf(estimate.low):
        return "unbounded" if math.isinf(estimate.high) else f"{high} or less"
    if math.isinf(estimate.high):
        return f"{low} or more"
    return f"{low.removesuffix('%')} {'to' if low[0] in '+-' or high[0] == '+' else '-'} {high}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}% interval"


def status(verdict: str, target: Target) -> str:
    """What the rule established, and no more."""
    qualified: dict[tuple[str, str], str] = {
        ("observed", Verdict.PASS): "pass: as observed, not proof",
        ("guard", Verdict.PASS): "pass: not shown to miss it",
        ("guard", Verdict.FAIL): "fail: shown to miss it",
    }
    return qualified.get((target.rule, verdict), str(verdict))


def cell(column: str, value: Any) -> str:
    """One value of a task's table, written as its column's name suggests."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if math.isnan(value):
        return "" if column in ("confidence", "iou") else UNDEFINED
    if column in EXACT_COLUMNS:
        return str(value) if isinstance(value, int) else score(value)
    if column in PERCENT_COLUMNS:
        return percent(value)
    is_count = isinstance(value, int) or (column in COUNT_COLUMNS and value >= 10)
    return count(value) if is_count else number(value)


def badness(value: float | None, better: Better | None) -> float:
    """A number that is higher for a worse value, and highest for an undefined one."""
    return math.inf if value is None else metric.badness(value, better)


def shortfall(estimate: MetricValue) -> float:
    """A key that puts first the estimates that are most surely poor, and last the undefined ones."""
    if estimate.value is None:
        return math.inf
    low, high = (estimate.value, estimate.value) if estimate.low is None else estimate.interval
    return {"lower": -low, "nearer zero": -max(low, -high)}.get(estimate.better or "", high)


def remark(estimate: MetricValue) -> str:
    """Why a value is undefined, or where it was found."""
    if estimate.between is not None:
        return "lowest: {}; highest: {}".format(*estimate.between)
    return estimate.reason or (
        "" if estimate.threshold is None else f"at a threshold of {score(estimate.threshold)}"
    )
