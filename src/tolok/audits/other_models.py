"""Audit the baseline and each compared model, since a misread one scores badly and any model beats it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tolok.evidence import Evidence
from tolok.findings import Finding
from tolok.tally.tally import Tally
from tolok.tasks import measures
from tolok.tasks.auditor import Context

OF_THE_TEST_SET = {"too_few", "imbalanced", "class_without_truth", "empty_boxes", "no_relevant_items"}


def findings_of_others(evidence: Evidence, own: Sequence[Finding]) -> Iterator[Finding]:
    """What the audits find in the other models, less what the first model's findings (`own`) say already."""
    said = {each.message for each in own}
    for name, tally in evidence.other_models.items():
        called = name if evidence.rivals else "the baseline" + f", {name}" * (name != "baseline")
        for each in _findings(tally, evidence.compared):
            if each.severity != "note" and each.code not in OF_THE_TEST_SET and each.message not in said:
                yield replace(
                    each,
                    message=f"In {called}: {each.message}",
                    # A constant answer is an honest baseline, if an easy one.
                    severity=each.severity if each.means_misread else "warning",
                    evidence=each.evidence | {"model": name},
                )


def _findings(tally: Tally, compared: Sequence[str]) -> list[Finding]:
    task, asked = tally.task, measures(tally.task, compared)
    return task.auditor().review(tally, asked, asked, Context()).findings + task.findings(tally)
