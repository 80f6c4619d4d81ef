"""A judge's grades, corrected by trusted grades for a random part of the answers.

The answers are stratified by the judge's grade. The judge gives the size of each stratum, and the trusted
grades give its mean.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.chance import FAR_BEYOND_CHANCE
from tolok.common.errors import InputError
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric, metric
from tolok.core.spread import Influence, size_of, unit_weights
from tolok.core.states.outcomes import Outcomes, Ratio, one_each, sum_by
from tolok.core.states.values import Values, values_of
from tolok.core.tuning import MOST_STRATA, PER_STRATUM
from tolok.tasks.graded.binding import task_of, with_grade
from tolok.tasks.graded.cases import Grades, Questions

UNCHECKED = "none of these answers has a trusted grade"
FEWEST_CORRECTIONS = 10  # that a guessing judge would need one time in a thousand
CLEARLY_PLACED = 4  # standard errors; random draws lie so, in either way that is tested, one time in 8,000


class Strata(NamedTuple):
    share: Floats  # of all the answers
    checked: Floats  # the weight of those with a trusted grade
    mean: Floats  # of their trusted grades; the judge's, if there are none


class Judged(Outcomes, frozen=True, kw_only=True):
    """An outcome is an answer."""

    stratum: Ints
    is_checked: Bools
    grade: Floats  # the trusted one where it is checked, and otherwise the judge's

    def strata(self) -> Strata:
        parts = 1.0, self.grade, self.is_checked, self.is_checked * self.grade
        weight, total, checked, trusted = (
            sum_by(self.stratum, self.weight * each, MOST_STRATA) for each in parts
        )
        mean = np.where(checked > 0, trusted / checked, np.nan_to_num(total / weight))
        return Strata(weight / weight.sum(axis=-1, keepdims=True), checked, mean)

    def sizes(self) -> Floats:
        """How many independent checked answers each stratum is worth."""
        at = np.flatnonzero(self.is_checked)
        return self.strata().checked / unit_weights(self, self.stratum[at], MOST_STRATA, at)


def judged(cases: Questions, grade: str, mark: float | None) -> Judged:
    grades = cases.grades[grade]
    is_checked = ~np.isnan(checks := cast(Floats, grades.trusted))
    best = np.where(is_checked, checks, grades.values)
    return Judged(
        stratum=_strata(grades.values, int(is_checked.sum())),
        is_checked=is_checked,
        grade=best if mark is None else cases.task.scales[grade].reaches(best, mark),
        **one_each(len(best), *cases.per_answer(grade)),
    )


def _strata(grades: Floats, checked: int) -> Ints:
    """Cut the judge's grades into strata of like size. Which answers were checked plays no part."""
    strata = int(np.clip(checked // PER_STRATUM, 2, MOST_STRATA))
    _, codes, counts = np.unique(grades, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(grades) * strata).astype(np.int64)[codes]


def corrected(measure: BoundMetric, mark: float | None) -> BoundMetric:
    """The mean, or the share that reach a mark, as the trusted grades correct it, if there are any."""
    if not task_of(measure).has_trusted:
        return measure
    return with_grade(
        measure,
        needs=lambda tally, own: tally.state(judged, own.label, mark),
        compute=_mean,
        influence=_influence,
        support=_support,
        extreme=_extremes,
        undefined=UNCHECKED,
        counted=None,
        paired_test=None,
    )


def _mean(state: Judged, measure: BoundMetric) -> Floats:
    share, checked, mean = state.strata()
    return np.where(checked.any(axis=-1), (share * mean).sum(axis=-1), np.nan)


def _influence(state: Judged, measure: BoundMetric) -> Influence:
    """A stratum without a trusted grade may lie anywhere on the scale."""
    (share, checked, mean), (low, high), at = state.strata(), measure.metric.range, state.stratum
    of_sizes = (mean[at] - _mean(state, measure)) / state.total()
    of_means = np.where(
        state.is_checked & (checked[at] > 0), (share / checked)[at] * (state.grade - mean[at]), 0.0
    )
    unknown = share * (checked == 0)
    return Influence(of_sizes + of_means, (unknown * (mean - low)).sum(), (unknown * (high - mean)).sum())


def _support(state: Judged, measure: BoundMetric) -> float:
    return min(float(state.sizes().sum()), size_of(state))


def _extremes(state: Judged, measure: BoundMetric) -> tuple[float, float]:
    """The one more checked answer that an interval assumes falls in the stratum where it moves most."""
    (share, checked, mean), sizes = state.strata(), state.sizes()
    pull = (checked > 0) * share * (_support(state, measure) + 1) / (sizes + 1)
    (low, high), value = measure.metric.range, _mean(state, measure)
    return value - (pull * (mean - low)).max(), value + (pull * (high - mean)).max()


def required(measure: BoundMetric) -> BoundMetric:
    if not task_of(measure).has_trusted:
        raise InputError(f"{measure} needs trusted grades beside the judge's. Name them with --trusted-col.")
    return with_grade(measure)


def agrees(grades: Grades) -> Floats:
    """1 where the judge agrees, 0 where not, NaN where unchecked. Beside whole grades, others are rounded."""
    checks = cast(Floats, grades.trusted)
    are_whole = not (np.nan_to_num(checks) % 1).any()
    return np.where(np.isnan(checks), np.nan, np.abs(grades.values - checks) < (0.5 if are_whole else 1e-9))


def agreements(cases: Questions, grade: str) -> Values:
    return values_of(agrees(cases.grades[grade]), *cases.per_answer(grade))


@metric(
    "agreement",
    tasks=("graded",),
    needs=lambda tally, measure: tally.state(agreements, measure.label),
    bind=required,
    per_class=True,
    percent=True,
    counted="checked answers",
    undefined=UNCHECKED,
)
def agreement(values: Values, measure: BoundMetric) -> Ratio:
    """The share of the checked answers to which the judge gave the trusted grade."""
    return values.mean_of_known()


def not_random(grades: Grades, is_binary: bool) -> Iterator[Finding]:
    """Find signs that the checked answers were picked, which no correction can undo."""
    is_checked = ~np.isnan(cast(Floats, grades.trusted))
    placed, where = _placement(grades, is_checked)
    signs = [f"they come {where} than chance allows"] * (placed > FAR_BEYOND_CHANCE)
    if abs(errors := _standard_errors(grades.values, is_checked, grades)) > FAR_BEYOND_CHANCE:
        signs.append(f"the judge graded them {'higher' if errors > 0 else 'lower'} than chance allows")
    # Between pass and fail even a guess agrees half the time. On a finer scale a judge may never hit.
    fewest = FEWEST_CORRECTIONS if is_binary else PER_STRATUM
    if all_differ := is_checked.sum() >= fewest and not np.nansum(agrees(grades)):
        signs.append("each differs from the judge's, as if only corrections were written down")
    is_placed = placed > CLEARLY_PLACED
    if signs:
        yield Finding(
            "trusted_not_random",
            f"The answers with a trusted grade do not look like a random part: {'; '.join(signs)}.",
            "Draw the answers to check at random, and write down every trusted grade."
            + " If you did, and the file is shuffled or was sorted since, accept this finding." * is_placed,
            "invalid" if is_placed or (all_differ and is_binary) else "warning",
            {"checked": int(is_checked.sum()), "answers": len(is_checked)},
        )


def _placement(grades: Grades, is_checked: Bools) -> tuple[float, str]:
    """By how many standard errors the checked answers crowd into a part of the file, and where.

    The correction allows each stratum a share of checked answers of its own, so each is compared within.
    """
    stratum = _strata(grades.values, int(is_checked.sum()))

    def in_stratum(values: Floats | Ints | Bools) -> Floats:
        return np.bincount(stratum, values)[stratum] / np.bincount(stratum)[stratum]

    share, place = in_stratum(is_checked), grades.rows - in_stratum(grades.rows)
    found = []
    for offset, words in (
        (place, ("earlier in the file", "later in the file")),
        (abs(place) - in_stratum(abs(place)), ("nearer the middle of the file", "nearer the file's ends")),
    ):
        pulls = offset * np.sqrt(share * (1 - share))
        variance = max((pulls**2).sum(), (grades.totals(pulls) ** 2).sum())  # or whole questions are drawn
        errors = float((offset * (is_checked - share)).sum()) / math.sqrt(max(variance, 1e-300))
        found.append((abs(errors), words[errors > 0]))
    return max(found)


def _standard_errors(values: Floats, is_checked: Bools, grades: Grades) -> float:
    """How far the checked answers' mean lies from that of all. A question's answers may be drawn together."""
    pulls = grades.totals((values - values.mean()) * (is_checked - is_checked.mean()))
    by_answer = values.var() * is_checked.var() * len(values)
    by_question = float(((pulls - pulls.mean()) ** 2).sum())
    return float(pulls.sum()) / math.sqrt(max(by_answer, by_question, 1e-300))
