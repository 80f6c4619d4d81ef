"""What the audits ask of a regressor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.chance import BEYOND_CHANCE
from tolok.common.wording import number
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import SAMPLE, Answer, Context, Performance, Profile, Review
from tolok.core.shared_findings import FEW_CASES, rows_per_unit, too_few, too_good
from tolok.core.tally import Tally
from tolok.io.inputs import Inputs, Source
from tolok.tasks.regression.cases import Predicted, errors, joint_moments, truth_sketch
from tolok.tasks.regression.forecast_metrics import pinball_losses
from tolok.tasks.regression.metrics import truth_variance
from tolok.tasks.regression.reading import read
from tolok.tasks.regression.units import other_unit

CLEAR_LEAD = 0.1  # of a constant's error: too much to call trivial, however few the cases
FLAWLESS = 0.9999
FROM_MOMENTS = frozenset({"mse", "rmse", "r2", "bias"})
BEATS_MEAN = "the model beats the mean"


def review(
    tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
) -> Review:
    found = Review(findings=too_few(tally))
    if not tally.offers(errors):
        found.not_checked.append(f"whether {BEATS_MEAN} (the rows were not kept)")
        return found
    only = None if tally.offers(truth_sketch) else FROM_MOMENTS
    found.answers.append(Answer("always the mean", _always_the_mean, "r2 >= 0.5", only, ("r2", "bias")))
    weight, _, absolute, squared, offset, offset_squared = tally.state(errors).totals.tolist()
    mean, spread = offset / weight, offset_squared / weight
    variance = spread - mean * mean
    if not variance > 1e-15 * spread or not math.isfinite(squared):
        why = "the truth never varies" if math.isfinite(squared + spread) else "the numbers are too large"
        found.not_checked.append(f"whether {BEATS_MEAN} ({why})")
        return found
    r2 = 1 - squared / weight / variance
    # R² is at most the squared correlation, which for a guess is about 1 / n.
    if (
        r2 >= min(CLEAR_LEAD, BEYOND_CHANCE**2 / tally.size)
        or _typically_closer(tally, absolute / weight)
        or _is_a_quantile(tally, shown)
    ):
        found.checked.append(BEATS_MEAN)
    else:
        if r2 < 0 and tally.offers(joint_moments):
            found.findings += other_unit(tally.state(joint_moments), tally.size / rows_per_unit(tally))
        found.findings.append(_no_skill(r2, variance))
    if r2 >= FLAWLESS and tally.size >= FEW_CASES:
        found.findings.append(too_good(f"r2 is {r2:.5f} on {tally.size:,} rows.", r2=r2))
    return found


def profile(tally: Tally) -> Profile:
    if tally.cases is None:
        return Profile({})
    truth = tally.rows().truth[:: tally.size // SAMPLE + 1]
    with np.errstate(all="ignore"):
        spread = float(np.abs(truth - truth.mean()).mean()), float(truth.std())
    return Profile({}, None, spread if math.isfinite(spread[1]) else None, tally.rows().columns())


def performance(cases: Predicted) -> Performance:
    sizes = np.abs(cases.pred - cases.truth)
    return Performance("mae", float(sizes.mean()), float(sizes.var() / len(sizes)), is_error=True)


def beside(tally: Tally, source: Source, inputs: Inputs, is_training: bool) -> Context:
    from tolok.tasks.rows.audits.context import context_of

    return context_of(tally.rows(), source, inputs, is_training, read, performance)


def tally_for_review(tally: Tally) -> None:
    """Build what `review` may ask of a part whose rows will be dropped."""
    sums = tally.state(errors)
    tally.state(truth_sketch)
    if not float(sums.mean("squared")) < float(truth_variance(sums)) / 2:  # another unit spoils every part
        tally.state(joint_moments)


def _always_the_mean(tally: Tally) -> Tally:
    """Tally a baseline that always predicts the mean."""
    sums, cases = tally.state(errors), tally.cases
    mean = sums.centre + float(sums.mean("offset"))
    if isinstance(cases, Predicted):
        return Tally.of(replace(cases, pred=np.full(len(cases), mean), bounds=None, group=None))
    if tally.has(truth_sketch):
        truth, weight = tally.state(truth_sketch).value, tally.state(truth_sketch).weight
    else:  # two values with the truth's mean and variance
        deviation = np.sqrt(np.nan_to_num(truth_variance(sums)))
        truth, weight = mean + np.array([-deviation, deviation]), None
    stand_in: dict[str, Any] = {"task": tally.task, "view": None}
    return Tally.of(Predicted(truth=truth, pred=np.full(len(truth), mean), weight=weight, **stand_in))


def _typically_closer(tally: Tally, mae: float) -> bool:
    """Whether the model's typical error is well below the best constant's.

    One wild error ruins R², though the model may be far better than any constant on the other cases.
    """
    if not tally.offers(truth_sketch):
        return False
    sketch = tally.state(truth_sketch)
    # The largest error counts up to the truth's whole range, which no constant's exceeds.
    mae -= max(tally.state(errors).peak("absolute") - np.ptp(sketch.value), 0) / tally.size
    median = sketch.value[np.searchsorted(np.cumsum(sketch.weight), sketch.weight.sum() / 2)]
    return bool(mae < (1 - CLEAR_LEAD) * np.average(np.abs(sketch.value - median), weights=sketch.weight))


def _is_a_quantile(tally: Tally, shown: Sequence[BoundMetric]) -> bool:
    """Whether the pinball loss is well below the best constant's. A quantile is meant to miss the mean."""
    for measure in (each for each in shown if each.metric.name == "pinball" and tally.offers(truth_sketch)):
        sketch, share = tally.state(truth_sketch), measure.parameter or 0.5
        at = np.searchsorted(np.cumsum(sketch.weight), share * sketch.weight.sum() * (1 - 1e-12))
        losses = pinball_losses(sketch.value, sketch.value[at], share)
        if measure.value(measure.state(tally)) < (1 - CLEAR_LEAD) * np.average(losses, weights=sketch.weight):
            return True
    return False


def _no_skill(r2: float, variance: float) -> Finding:
    model, trivial = math.sqrt((1 - r2) * variance), math.sqrt(variance)
    within = ", which is within chance" if r2 > 1e-9 else ""
    return Finding(
        "no_better_than_trivial",
        f"The model is no better than always saying the mean: rmse is {number(model)} against "
        f"{number(trivial)}{within}.",
        "Check that the rows are paired rightly, and that predictions and truth are in one unit.",
        "invalid",
        {"rmse": {"model": model, "trivial": trivial}, "r2": r2},
    )
