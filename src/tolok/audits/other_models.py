"""Audit the baseline and each compared model, since a misread one scores badly and any model beats it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.review import Context
from tolok.core.tally import Tally
from tolok.tasks.catalogue import family, measures

OF_THE_TEST_SET = {"too_few", "imbalanced", "class_without_truth", "empty_boxes", "no_relevant_items"}
OF_THE_PAIR = {"unjudged_items", "unpaired_questions"}  # found from either side, and said once
PAIRING = (
    "Any model beats it. Unless it is meant to guess, check that its answers belong to these cases: without"
    " ids, rows are paired by position."
)


def findings_of_others(evidence: Evidence, own: Sequence[Finding]) -> Iterator[Finding]:
    """What the audits find in the other models, less what the first model's findings (`own`) say already."""
    said = {each.message for each in own}
    for name, tally in evidence.other_models.items():
        called = name if evidence.rivals else "the baseline" + f", {name}" * (name != "baseline")
        for each in _findings(tally, evidence.tally, evidence.compared):
            if each.severity != "note" and each.code not in OF_THE_TEST_SET and each.message not in said:
                yield replace(
                    each,
                    message=f"In {called}: {each.message}",
                    advice=PAIRING if each.code == "no_better_than_trivial" else each.advice,
                    # A constant answer is an honest baseline, if an easy one.
                    severity="invalid" if each.means_misread or _codes_otherwise(each, own) else "warning",
                    evidence=each.evidence | {"model": name},
                )
    # In `compare` the first model is the one to beat.
    task = evidence.task
    for name, rival in evidence.rivals.items():
        for each in family(task.name).handicaps(evidence.tally, rival, measures(task, evidence.compared)):
            if each.code not in OF_THE_PAIR:
                yield replace(each, message=f"In the first model, beside {name}: {each.message}")


def _codes_otherwise(finding: Finding, own: Sequence[Finding]) -> bool:
    """Whether only this model gives a class a name that the truth lacks, as -1 for 0."""
    return finding.code == "unknown_class" and all(each.code != finding.code for each in own)


def _findings(tally: Tally, rival: Tally, compared: Sequence[str]) -> list[Finding]:
    own, asked = family(tally.task.name), measures(tally.task, compared)
    return own.review(tally, asked, asked, Context()).findings + own.handicaps(tally, rival, asked)
