"""Metrics of grades. Each is over questions, which weigh the same however many answers they have."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.elementwise import PerSlice
from tolok.common.wording import plural
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.spread import PseudoObservation, furthest
from tolok.core.states.outcomes import Ratio
from tolok.core.states.sums import Sums, sums_of
from tolok.core.states.values import Values, sorted_values_of, values_of
from tolok.core.tally import Tally
from tolok.tasks.graded import trusted
from tolok.tasks.graded.binding import as_grade, as_share, scale_of, uncorrected
from tolok.tasks.graded.cases import Questions

GRADED: dict[str, Any] = {"tasks": ("graded",), "per_class": True, "undefined": "no answer has this grade"}
SHARE = GRADED | {"percent": True, "paired_test": "mcnemar"}
K = Parameter("k", "the number of tries", 4, required=True, whole=True, most=1e6)


def per_question(cases: Questions, grade: str, mark: float | None) -> Values:
    """Each question's mean grade, or its share of answers that reach a mark. NaN if it has none."""
    grades = cases.grades[grade]
    values = grades.values if mark is None else cases.task.scales[grade].reaches(grades.values, mark)
    return values_of(grades.means_of(values), cases.weight, cases.unit)


def distances(cases: Questions, grade: str) -> Sums:
    """How far the questions lie above and below the centre of a scale that has no limit."""
    offset = cases.grades[grade].means - cases.task.scales[grade].centre
    terms = np.nan_to_num([offset, -offset]).clip(0)
    weight = ~np.isnan(offset) * (1.0 if cases.weight is None else cases.weight)
    return sums_of(["above", "below"], lambda rows: terms[:, rows], len(cases), weight, cases.unit, True)


def _unbounded_mean(sums: Sums, measure: BoundMetric) -> PerSlice:
    return scale_of(measure).centre + sums.mean("above") - sums.mean("below")


def _unseen_grades(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    centre = scale_of(measure).centre
    return PseudoObservation(centre - furthest(sums, "below"), centre + furthest(sums, "above"))


def _bind_mean(measure: BoundMetric) -> BoundMetric:
    measure = as_grade(measure)
    if scale_of(measure).is_bounded:
        return trusted.corrected(measure, None)
    unbounded = replace(
        measure.metric,
        needs=lambda tally, own: tally.state(distances, own.label),
        compute=_unbounded_mean,
        extreme=_unseen_grades,
        error_size=lambda sums, extreme, _: abs(extreme),
        paired_test="t",
    )
    return replace(measure, metric=unbounded)


def _means(tally: Tally, measure: BoundMetric) -> Values:
    return tally.state(per_question, measure.label, None)


@metric("mean", needs=_means, bind=_bind_mean, takes_scale=True, counted="questions", **SHARE)
def mean(values: Values, measure: BoundMetric) -> Ratio:
    """The mean grade. Where grades are pass or fail, it is the share that pass."""
    return values.mean_of_known()


@metric(
    "judge_mean",
    needs=_means,
    bind=lambda measure: as_grade(trusted.required(measure)),
    takes_scale=True,
    **SHARE,
)
def judge_mean(values: Values, measure: BoundMetric) -> Ratio:
    """The mean of the judge's grades, before the trusted ones correct it."""
    return values.mean_of_known()


def _mark(measure: BoundMetric) -> float:
    return scale_of(measure).best if measure.parameter is None else measure.parameter


@metric(
    "pass_rate",
    needs=lambda tally, measure: tally.state(per_question, measure.label, _mark(measure)),
    bind=lambda measure: trusted.corrected(share := as_share(measure), _mark(share)),
    parameter=Parameter("grade", "the grade that passes", 1, takes_zero=True, most=1e15),
    counted="questions",
    **SHARE,
)
def pass_rate(values: Values, measure: BoundMetric) -> Ratio:
    """The share of answers that reach a grade: at or above it, or at or below it if lower is better."""
    return values.mean_of_known()


def chances(cases: Questions, grade: str, k: int, of_all: bool) -> Values:
    """For each question, the chance that any, or all, of k answers pass (Chen et al., 2021).

    The k are drawn from its samples without replacement. A question with fewer makes the chance infinite.
    """
    grades = cases.grades[grade]
    passes = grades.totals(grades.values == cases.task.scales[grade].best)
    alike, chance = passes if of_all else grades.counts - passes, np.ones(len(cases))
    for drawn in range(min(k, grades.counts.max())):
        chance *= (alike - drawn).clip(0) / (grades.counts - drawn).clip(1)
    chance = np.select(
        [grades.counts == 0, grades.counts < k], [np.nan, np.inf], chance if of_all else 1 - chance
    )
    return values_of(chance, cases.weight, cases.unit)


def _chance(values: Values) -> Ratio | float:
    return np.nan if np.isinf(values.value).any() else values.mean_of_known()


def _why_no_chance(values: Values, measure: BoundMetric) -> str:
    if not (short := int(np.isinf(values.value).sum())):
        return GRADED["undefined"]
    return (
        f"{plural(short, 'question')} {'has' if short == 1 else 'have'} fewer than {measure.parameter:g}"
        " graded answers with one id (--id-col)"
    )


def _tries(of_all: bool) -> dict[str, Any]:
    return SHARE | {
        "needs": lambda tally, measure: tally.state(chances, measure.label, int(measure.parameter), of_all),
        "bind": lambda measure: as_share(uncorrected(measure)),
        "parameter": K,
        "undefined": _why_no_chance,
    }


@metric("pass", **_tries(of_all=False))
def pass_any(values: Values, measure: BoundMetric) -> Ratio | float:
    """The chance that at least one of k answers to a question passes."""
    return _chance(values)


@metric("pass_all", **_tries(of_all=True))
def pass_all(values: Values, measure: BoundMetric) -> Ratio | float:
    """The chance that all of k answers to a question pass."""
    return _chance(values)


def sorted_grades(cases: Questions, grade: str) -> Values:
    return sorted_values_of(cases.grades[grade].values, *cases.per_answer(grade))


QUANTILE = GRADED | {
    "needs": lambda tally, measure: tally.state(sorted_grades, measure.label),
    "bind": lambda measure: as_grade(uncorrected(measure)),
    "interval": "quantile",
    "takes_scale": True,
}


@metric("median", **QUANTILE)
def median(values: Values, measure: BoundMetric) -> PerSlice:
    """Half of the answers have this grade or less."""
    return quantile(values, measure)


@metric(
    "quantile",
    parameter=Parameter("share", "the share of answers", 0.95, required=True, most=0.999999),
    **QUANTILE,
)
def quantile(values: Values, measure: BoundMetric) -> PerSlice:
    """A share of the answers has this grade or less, such as the latency that 95% stay within."""
    return values.quantile(measure.parameter or 0.5) if len(values) else np.nan
