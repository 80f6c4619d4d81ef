"""Graded answers, as the rest of Tolok sees them."""

import numpy as np

from tolok.common.wording import count, plural
from tolok.core.design import CaseErrors
from tolok.core.family import Family
from tolok.core.guide import Advice, Guide
from tolok.core.review import Review, too_few
from tolok.core.tally import Tally
from tolok.tasks.graded import metrics, tables, trusted  # noqa: F401 (it registers the metrics)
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
            passes = (values != cases.task.settings.lower_is_better).sum()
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


def review(tally: Tally, *_: object) -> Review:
    found = Review(findings=too_few(tally))
    if tally.rows().task.has_trusted:
        doubts = [
            each
            for grades in tally.rows().grades.values()
            if len(grades.values)
            for each in trusted.not_random(grades)
        ]
        found.findings += doubts[:1]
        found.checked += ["the checked answers look like a random part"] * (not doubts)
    else:
        found.not_checked.append("whether the grades are right (no --trusted-col)")
    return found


def changes(first: Tally, other: Tally) -> str | None:
    if (name := first.task.classes[0]) not in other.task.classes:
        return None
    old, new = (each.rows().grades[name].means for each in (first, other))
    rose, fell = ((sign * (new - old) > 1e-12).sum() for sign in (1, -1))
    subject = name if len(first.task.classes) > 1 else "the grade"
    return f"{subject} rose for {plural(rose, 'question')} and fell for {count(fell)}"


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
    tables=tables.available,
    review=review,
    changes=changes,
    changed_cases=tables.changed_cases,
)
