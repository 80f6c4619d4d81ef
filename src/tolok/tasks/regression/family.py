"""Regression, as the rest of Tolok sees it."""

import numpy as np

from tolok.common.wording import number
from tolok.core.design import MIX, CaseErrors
from tolok.core.family import Family
from tolok.core.guide import Advice, Guide, Problem
from tolok.core.tally import Tally
from tolok.tasks.regression import audits, capped, forecast_metrics, mase, metrics, tables  # noqa: F401 (most only register the metrics)
from tolok.tasks.regression.cases import Predicted, errors
from tolok.tasks.regression.reading import read, with_past
from tolok.tasks.rows.cases import ROW_OPTIONS
from tolok.tasks.rows.repeats import repeats

FAULTS = {
    "interval_coverage": "gives prediction intervals that miss the truth too often",
    "interval_width": "gives prediction intervals that are too wide",
    "max_error": "makes an error that is too large",
    "within": "is too seldom close to the truth",
}
REMEDIES = {
    "mape": "No error is a percentage of 0. Set the target on wape or mae instead.",
    "rmsle": "Such values have no logarithm. Set the target on rmse instead.",
    "mase": "Set the target on mae or wape instead, or leave such series out.",
}


def story(tally: Tally) -> list[str]:
    sums = tally.state(errors)
    typical, worst = number(float(sums.mean("absolute")), 3), number(sums.peak("absolute"), 3)
    return [f"Predictions are off by {typical} on average, and by {worst} at worst."]


def case_errors(cases: Predicted) -> CaseErrors:
    """The root of an error's size, so that one wild error does not hide the rest, and its side."""
    with np.errstate(over="ignore"):
        error = np.subtract(cases.pred, cases.truth, dtype=np.float64)
    return {"size": (np.sqrt(np.abs(error)), None), "side": (np.sign(error), None), MIX: (cases.truth, None)}


def recommend(problem: Problem) -> list[Advice]:
    mae, rmse = (number(each / 2, 2).replace(",", "") if each else None for each in problem.spread or (0, 0))
    if problem.costly == "large-errors":
        return [Advice("rmse", "<=", rmse, "Large errors hurt more, and RMSE weighs them the most")]
    return [Advice("mae", "<=", mae, "MAE is the typical error, in the target's own unit")]


GUIDE = Guide(
    predicts="a number, such as a price",
    false_negative="a prediction is too low",
    false_positive="a prediction is too high",
    worries=("large-errors",),
    layout="a row per test case, with the columns truth and pred",
    recommend=recommend,
    alternatives=lambda problem: (
        "mae is the typical error; rmse is for when large errors hurt more. For many series, wape and mase@7 "
        "put them on one scale; pinball@0.9 judges a quantile, and within@5 counts the errors that will do."
    ),
)

FAMILY = Family(
    read=read,
    options=ROW_OPTIONS | {"lower_col", "upper_col"},
    complete=with_past,
    guides={"regression": GUIDE},
    errors=case_errors,
    story=story,
    fault=lambda measure: FAULTS.get(measure.metric.name, "makes errors that are too large"),
    remedies=REMEDIES,
    tables=lambda task: tables.available(),
    profile=audits.profile,
    review=audits.review,
    repeats=repeats,
    answers=lambda cases: (cases.pred, cases.truth),
    beside=audits.beside,
    changed_cases=lambda first, other, measure: tables.changed_cases(first, other),
)
