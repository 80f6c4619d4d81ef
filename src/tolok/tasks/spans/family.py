"""Entity spans, as the rest of Tolok sees them."""

from typing import Literal

import numpy as np

from tolok.common.errors import listing
from tolok.common.wording import count, plural
from tolok.core.design import CaseErrors
from tolok.core.family import Family
from tolok.core.findings import Finding
from tolok.core.guide import Advice, Guide, Problem
from tolok.core.review import Profile, Review
from tolok.core.shared_findings import FEW_OF_A_CLASS, small_classes, too_few, too_good
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.tasks.spans import metrics, tables  # noqa: F401 (it registers the metrics)
from tolok.tasks.spans.cases import Sentences, Spans, entity_counts
from tolok.tasks.spans.reading import read

FLAWLESS = 100  # entities; so many without one mistake are suspect
Severity = Literal["invalid", "warning"]


def counted(tally: Tally) -> Counts:
    """The counts of each class, without weights."""
    state = tally.state(entity_counts)
    return state.under(state.count).by_class


def has_tags(tally: Tally) -> bool:
    return isinstance(tally.task, Spans) and bool(tally.task.prefixes)


def story(tally: Tally) -> list[str]:
    found = counted(tally)
    wanted, wrong = plural(found.actual.sum(), "entity", "entities"), count(found.fp.sum())
    return [f"The model found {count(found.tp.sum())} of {wanted} exactly, and marked {wrong} wrongly."]


FAULTS = {
    "recall": "misses too many entities",
    "precision": "marks too many entities wrongly",
    "token_accuracy": "gives too many tokens the wrong tag",
}


def changes(first: Tally, other: Tally) -> str:
    old, new = counted(first), counted(other)
    return (
        f"entities found went from {count(old.tp.sum())} to {count(new.tp.sum())}, "
        f"and wrong ones from {count(old.fp.sum())} to {count(new.fp.sum())}"
    )


def case_errors(cases: Sentences) -> CaseErrors:
    """The share of each sentence's true and predicted entities that are mistakes."""
    size = np.bincount(cases.matches.sentence, minlength=len(cases))
    return {"wrong": (cases.mistakes / np.maximum(size, 1), size > 0)}


def unmatched(found: Counts, beside: str, severity: Severity) -> list[Finding]:
    predicted = int(found.predicted.sum())
    if found.tp.any() or min(found.actual.sum(), predicted) < FEW_OF_A_CLASS:
        return []
    message = f"Not one of the {predicted:,} predicted entities is right{beside}."
    advice = "Check that both sides name the types alike, and count starts and ends in the same way."
    return [Finding("unmatched_spans", message, advice, severity, {"predicted": predicted})]


def handicaps(tally: Tally, rival: Tally, _: object) -> list[Finding]:
    """Tags without one right entity may be misread, and beating them proves nothing."""
    return unmatched(counted(tally), ", so any model beats it", "invalid") if has_tags(tally) else []


def review(tally: Tally, *_: object) -> Review:
    found, names = counted(tally), np.array(tally.task.classes, object)
    actual, predicted, right = (int(each.sum()) for each in (found.actual, found.predicted, found.tp))
    sizes = dict(zip(names[found.actual > 0], found.actual[found.actual > 0], strict=True))
    findings = too_few(tally) or small_classes(sizes, "entities")
    # There are many ways to count offsets. Tags stand token by token, so such a model may just be wrong.
    findings += unmatched(found, "", "warning" if has_tags(tally) else "invalid")
    is_ignored = np.isin(tally.task.classes, tally.task.ignored_classes)
    if (foreign := (found.actual == 0) & (found.predicted > 0) & ~is_ignored).any():
        wrong = int(found.predicted[foreign].sum())
        message = (
            f"No true entity has the type {listing(names[foreign], 4)}, so {wrong:,} predicted are wrong."
        )
        advice = "If the truth has another name for it, spell them alike."
        # Where a type of the truth is never predicted either, the two are probably one.
        is_renamed = wrong >= FEW_OF_A_CLASS and (found.actual[found.predicted == 0] >= FEW_OF_A_CLASS).any()
        severity: Severity = "invalid" if is_renamed else "warning"
        findings.append(Finding("unknown_class", message, advice, severity, {"predicted": wrong}))
    if FLAWLESS <= right == actual == predicted:
        findings.append(too_good(f"All {actual:,} entities are right.", entities=actual))
    return Review([], findings, ["the entity types of both sides"])


def profile(tally: Tally) -> Profile:
    return Profile({}, columns={} if tally.cases is None else tally.rows().columns())


def recommend(problem: Problem) -> list[Advice]:
    recall = Advice("micro_recall", ">=", "90%", "It is the share of the true entities that are found")
    precision = Advice("micro_precision", ">=", "90%", "It is the share of marked entities that are right")
    f1 = Advice("micro_f1", ">=", "0.8", "It is high only if most entities are found, and few are made up")
    return {"false-negative": [recall, f1], "false-positive": [precision, f1]}.get(problem.costly, [f1])


GUIDE = Guide(
    predicts="the entities in a text, such as names",
    false_negative="an entity is missed",
    false_positive="words are wrongly marked as an entity",
    worries=("false-negative", "false-positive"),
    layout="a row per sentence, with a list of tags in each of the columns truth and pred",
    recommend=recommend,
    alternatives=lambda problem: "macro_f1 gives each type the same weight; recall[PER] is about one type.",
    file="predictions.jsonl",
)

FAMILY = Family(
    read=read,
    options=frozenset(
        {"pred_col", "weight_col", "time_col", "ignore_label", "classes", "names", "duplicates"}
    ),
    guides={"spans": GUIDE},
    errors=case_errors,
    story=story,
    fault=lambda measure: FAULTS.get(measure.metric.name, "gets too many entities wrong"),
    tables=lambda task: {"classes": tables.classes, "mistakes": tables.mistakes},
    summaries=("classes",),
    profile=profile,
    review=review,
    changes=changes,
    handicaps=handicaps,
    changed_cases=lambda first, other, measure: tables.changed_cases(first, other),
)
