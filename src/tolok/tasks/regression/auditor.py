"""What the audits ask of a regressor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.chance import BEYOND_CHANCE
from tolok.common.wording import number
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import (
    FEW_CASES,
    SAMPLE,
    Answer,
    Content,
    Context,
    Performance,
    Profile,
    Review,
    some_of,
    too_few,
    too_good,
)
from tolok.core.tally import Tally
from tolok.tasks.regression.cases import Predicted, errors
from tolok.tasks.regression.metrics import truth_variance
from tolok.tasks.regression.units import other_unit
from tolok.tasks.rows.audits.auditor import RowAuditor

CLEAR_LEAD = 0.1  # of a constant's error: too much to call trivial, however few the cases
FLAWLESS = 0.9999
FROM_MOMENTS = frozenset({"mse", "rmse", "r2", "bias"})
BEATS_MEAN = "the model beats the mean"


class RegressionAuditor(RowAuditor):
    def review(
        self, tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
    ) -> Review:
        found = Review(findings=too_few(tally))
        if tally.cases is None and not tally.has(errors):
            found.not_checked.append(f"whether {BEATS_MEAN} (the rows were not kept)")
            return found
        only = FROM_MOMENTS if tally.cases is None else None
        found.answers.append(Answer("always the mean", _always_the_mean, "r2 >= 0.5", only, ("r2", "bias")))
        if not tally.has(errors) and not judged:
            tally = some_of(tally)
        weight, _, absolute, squared, offset, offset_squared = tally.state(errors).totals.tolist()
        mean, spread = offset / weight, offset_squared / weight
        variance = spread - mean * mean
        if not variance > 1e-15 * spread or not math.isfinite(squared):
            why = "the truth never varies" if math.isfinite(squared + spread) else "the numbers are too large"
            found.not_checked.append(f"whether {BEATS_MEAN} ({why})")
            return found
        r2 = 1 - squared / weight / variance
        # R² is at most the squared correlation, which for a guess is about 1 / n.
        if r2 >= min(CLEAR_LEAD, BEYOND_CHANCE**2 / tally.size) or _typically_closer(
            tally, absolute / weight
        ):
            found.checked.append(BEATS_MEAN)
        else:
            if r2 < 0 and tally.cases is not None:
                found.findings += other_unit(some_of(tally).rows())
            found.findings.append(_no_skill(r2, variance))
        if r2 >= FLAWLESS and tally.size >= FEW_CASES:
            found.findings.append(too_good(f"r2 is {r2:.5f} on {tally.size:,} rows.", r2=r2))
        return found

    def profile(self, tally: Tally) -> Profile:
        if tally.cases is None:
            return Profile({})
        truth = tally.rows().truth[:: tally.size // SAMPLE + 1]
        with np.errstate(all="ignore"):
            spread = float(np.abs(truth - truth.mean()).mean()), float(truth.std())
        return Profile({}, spread=spread if math.isfinite(spread[1]) else None)

    def performance(self, cases: Predicted) -> Performance:
        sizes = np.abs(cases.pred - cases.truth)
        return Performance("mae", float(sizes.mean()), float(sizes.var() / len(sizes)), is_error=True)

    def answers(self, cases: Predicted, order: Ints | slice) -> tuple[Content, Content]:
        return [cases.truth[order]], [cases.pred[order]]


def _always_the_mean(tally: Tally) -> Tally:
    """Without the rows, two that have their mean and variance stand for them."""
    cases: Any = tally.cases
    sums = tally.state(errors)
    mean = sums.centre + float(sums.mean("offset"))
    if cases is None:
        deviation = np.sqrt(np.nan_to_num(truth_variance(sums)))
        truth = mean + np.array([-deviation, deviation])
        view: Any = None
        return Tally.of(Predicted(task=tally.task, view=view, truth=truth, pred=np.full(2, mean)))
    return Tally.of(replace(cases, pred=np.full(len(cases), mean), group=None))


def _typically_closer(tally: Tally, mae: float) -> bool:
    """One wild error ruins R², though the model may be far better than any constant on the other cases."""
    if tally.cases is None:
        return False
    cases = some_of(tally).rows()
    middle = np.partition(cases.truth, len(cases) // 2)[len(cases) // 2]
    centres = [middle] if cases.weight is None else [middle, np.average(cases.truth, weights=cases.weight)]
    best = min(np.average(np.abs(cases.truth - centre), weights=cases.weight) for centre in centres)
    return bool(mae < (1 - CLEAR_LEAD) * best)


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
