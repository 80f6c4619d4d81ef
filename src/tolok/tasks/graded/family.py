"""Graded answers, as the rest of Tolok sees them."""

from collections.abc import Sequence

import numpy as np

from tolok.common.errors import quoted
from tolok.common.wording import count, plural
from tolok.core.design import CaseErrors
from tolok.core.family import Family
from tolok.core.findings import Finding
from tolok.core.guide import Advice, Guide
from tolok.core.metric import BoundMetric
from tolok.core.review import Profile, Review
from tolok.core.shared_findings import too_few
from tolok.core.tally import Tally
from tolok.tasks.graded import metrics, tables, trusted  # noqa: F401 (it registers the metrics)
from tolok.tasks.graded.binding import scale_of
from tolok.tasks.graded.cases import Questions
from tolok.tasks.graded.reading import read

MOST_TOLD = 3  # grades


def case_errors(cases: Questions) -> CaseErrors:
    """Ranks, so that one wild latency does not hide the rest."""
    means = {name: each.means for name, each in cases.grades.items()}
    return {
        name: (
            np.unique(own, return_inverse=True)[1].astype(np.float64),
            ~np.isnan(own) if np.isnan(own).any() else None,
        )
        for name, own in means.items()
    }


def story(tally: Tally) -> list[str]:
    cases: Questions = tally.rows()
    sentences = []
    for name, grades in list(cases.grades.items())[:MOST_TOLD]:
        scale, values = cases.task.scales[name], grades.values
        answers = plural(len(values), "answer")
        answers += f" to {plural((grades.counts > 0).sum(), 'question')}" * cases.task.has_samples
        by_whom = " by the judge" * cases.task.has_trusted
        if scale.is_binary:
            passes = (values == scale.best).sum()
            told = f"{count(passes)} of {answers} {'was' if passes == 1 else 'were'} passed{by_whom}."
        else:
            low, middle, high = (f"{each:.4g}" for each in np.quantile(values, [0, 0.5, 1]))
            told = (
                f"The grades{by_whom} for {answers} run from {low} to {high}, and half are {middle} or less."
            )
        if grades.trusted is not None and (checked := np.count_nonzero(~np.isnan(grades.trusted))):
            higher, lower = (count((sign * (values - grades.trusted) > 0).sum()) for sign in (1, -1))
            told += f" Of {checked:,} that were checked, it graded {higher} too high and {lower} too low."
        sentences.append(f"{name}: {told}" if len(cases.grades) > 1 else told)
    gaps = (cases.task.failed, "as the worst"), (cases.task.skipped, "for nothing")
    return sentences + [f"{plural(n, 'missing grade')} count{'s' * (n == 1)} {how}." for n, how in gaps if n]


def fault(measure: BoundMetric) -> str:
    if measure.metric.name == "agreement":
        return "was graded by a judge that is wrong too often"
    if measure.metric.name.startswith("pass") or scale_of(measure).is_binary:
        return "gives too many answers that fail"
    return f"scores too {'high' if scale_of(measure).better == 'lower' else 'low'} on {quoted(measure.label)}"


def review(tally: Tally, *_: object) -> Review:
    found = Review(findings=too_few(tally))
    cases: Questions = tally.rows()
    if cases.task.has_trusted:
        doubts = [
            each
            for name, grades in cases.grades.items()
            if len(grades.values)
            for each in trusted.not_random(grades, cases.task.scales[name].is_binary)
        ]
        found.findings += doubts[:1]
        found.checked += ["the checked answers look like a random part"] * (not doubts)
    else:
        found.not_checked.append("whether the grades are right (no --trusted-col)")
    return found


def handicaps(tally: Tally, rival: Tally, measures: Sequence[BoundMetric]) -> list[Finding]:
    """A model that fails to answer the hard questions would win on the easy ones."""
    ours, theirs = tally.rows().grades, rival.rows().grades
    names = {each.label for each in measures} & ours.keys() & theirs.keys()
    gaps = [((ours[name].counts > 0) != (theirs[name].counts > 0)).sum() for name in map(str, names)]
    if not (unpaired := int(max(gaps, default=0))):
        return []
    message = f"Only one of the two models has a grade for {plural(unpaired, 'question')}."
    advice = "Use --ungraded fail, or remove those questions for both."
    return [Finding("unpaired_questions", message, advice, "invalid", {"questions": unpaired})]


def changes(first: Tally, other: Tally) -> str | None:
    if (name := first.task.classes[0]) not in other.task.classes:
        return None
    old, new = (each.rows().grades[name].means for each in (first, other))
    rose, fell = ((sign * (new - old) > 1e-12).sum() for sign in (1, -1))
    subject = name if len(first.task.classes) > 1 else "the grade"
    return f"{subject} rose for {plural(rose, 'question')} and fell for {count(fell)}"


def profile(tally: Tally) -> Profile:
    """A target to start from for each grade: most of the way along its scale, or else where it is now."""
    cases: Questions = tally.rows()
    advice = []
    for name, scale in cases.task.scales.items():
        if scale.is_bounded:
            limit = scale.best - scale.sign * 0.2 * (scale.high - scale.low)
        else:
            limit = float(f"{np.nanmean(cases.grades[name].means):.2g}")
        is_share = scale.ends == (0, 1)
        advice.append(
            Advice(
                f"mean[{name}]" if len(cases.grades) > 1 else "mean",
                "<=" if scale.better == "lower" else ">=",
                f"{limit:.0%}" if is_share else f"{limit:g}",
                "It is the mean grade",
                has_unit=not is_share,
            )
        )
    return Profile({}, advice=advice)


GUIDE = Guide(
    predicts="an answer that is graded, as a language model's",
    false_negative="a question gets a wrong answer",
    false_positive="a bad answer gets a good grade",
    worries=(),
    layout="a row per answer, with the columns id and grade",
    recommend=lambda problem: [Advice("mean", ">=", "80%", "It is the share of answers that pass")],
    alternatives=lambda problem: (
        "pass_rate@4 suits a scale of 1 to 5, and pass@4 a model that may try four times."
    ),
)

FAMILY = Family(
    read=read,
    options=frozenset(
        {"grade_col", "grade_range", "ungraded", "trusted_col", "lower_is_better", "weight_col", "pred_col"}
    ),
    guides={"graded": GUIDE},
    errors=case_errors,
    story=story,
    fault=fault,
    remedies=dict.fromkeys(("pass", "pass_all"), "Sample each question more often, or lower k."),
    profile=profile,
    tables=tables.available,
    review=review,
    handicaps=handicaps,
    changes=changes,
    changed_cases=tables.changed_cases,
)
