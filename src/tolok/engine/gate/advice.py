"""Why a test set leaves a target open, and what can be done about it."""

import math

from msgspec.structs import replace

from tolok.common.chance import normal_quantile
from tolok.core.caps import can_be_capped
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.core.targets import Target
from tolok.engine.gate.judge import Judgement, ties_decide
from tolok.engine.gate.sizing import size_from_pilot, units_to_add
from tolok.stats.estimate import Estimate
from tolok.stats.planning import POWER
from tolok.tasks.catalogue import family

NO_TRUTH = "none of its rows has a truth yet"
MOST_GROWTH = 1000  # times the test set; more is of no practical use


def advised(judgement: Judgement, tally: Tally) -> Judgement:
    """An inconclusive judgement with its advice. `tally` holds the cases of its deciding ruling."""
    target, ruling = judgement.target, judgement.deciding
    estimate, measure = ruling.estimate, ruling.estimate.measure
    assert measure is not None
    where = "" if ruling.slice is None else f" where {target.per} is {ruling.slice}"
    if estimate.value is None:
        return replace(judgement, advice=_to_define(estimate, measure, where))
    size = size_from_pilot(target, estimate, tally)
    if size is not None and ties_decide(target, estimate):
        return replace(judgement, advice=size.sentence)
    if target.rule != "prove":  # nothing else leaves these open
        return replace(judgement, advice="Save scores that do not tie, then check again.")
    if size is None:
        seen, of = units_to_add(tally, measure)
        needed = _roughly_needed(target, estimate, seen, tally.task.settings.level)
    else:
        seen, of, needed = size.seen or 0, size.of, size.needed
    if needed is None:
        return replace(judgement, advice=_beyond_reach(target, measure) + _of_caps(estimate, measure))
    if math.isinf(needed):
        advice = f"Test more {of}{where}, then check again."
    else:
        advice = (
            f"Test about {_rounded_up(max(1, int(needed) - seen)):,} more {of}{where}, then check again. If "
            f"{target.metric} stays as it is, that gives an {POWER:.0%} chance of a pass."
        )
    advice += f" So many are needed because {estimate.caution}." * bool(estimate.caution)
    if tally.design and any(each.kind == "groups" and not each.is_declared for each in tally.design.levels):
        advice += " If the model will meet no other groups than these, give --independent instead."
    return replace(judgement, advice=advice + _of_caps(estimate, measure), lacks=of)


def _to_define(estimate: Estimate, measure: BoundMetric, where: str) -> str:
    if estimate.reason == NO_TRUTH:
        return f"Label some of the cases{where}, then check again."
    usual = f"Add test cases{where} on which {measure} can be measured, then check again."
    return family(measure.task.name).remedies.get((measure.inner or measure).metric.name, usual)


def _roughly_needed(target: Target, estimate: Estimate, seen: int, confidence: float) -> float | None:
    """The size at which an interval that narrows as the root of it would do.

    Infinite while the interval is still open, and None if no practical size will do.
    """
    assert estimate.value is not None and estimate.measure is not None
    lead = abs(estimate.value - target.limit)
    margin = abs(estimate.value - estimate.interval[not target.at_least])
    if estimate.measure.metric.interval == "maximum" or not lead:
        return None
    z = normal_quantile
    growth = (margin / lead * (1 + z(POWER) / z(0.5 + confidence / 2))) ** 2
    return None if MOST_GROWTH < growth < math.inf else seen * growth


def _beyond_reach(target: Target, measure: BoundMetric) -> str:
    if measure.metric.interval == "maximum":
        return (
            f"No test set can prove this, since one more {measure.task.unit} could always change "
            f"{target.metric}. Set the target on another metric, or use --rule observed."
        )
    if target.factor is None and target.limit in measure.metric.range:
        return "No test set can prove that the model never errs. Set a target that allows some error."
    return (
        f"{target.metric} is so close to its target that no test set of a practical size will settle it. "
        "Improve the model, or ease the target if the work allows."
    )


def _of_caps(estimate: Estimate, measure: BoundMetric) -> str:
    if estimate.cap is None or not can_be_capped(measure):
        return ""
    return (
        f" If errors beyond some size do no more harm, a target on {measure.metric.name}@cap=SIZE is easier "
        "to prove."
    )


def _rounded_up(count: int) -> int:
    """To two digits, since the value that it rests on is no surer."""
    step = 10 ** max(0, len(str(count)) - 2)
    return -(-count // step) * step
