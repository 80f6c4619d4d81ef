"""Run every audit that applies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from tolok.audits.acceptance import accepted
from tolok.audits.other_models import findings_of_others
from tolok.audits.outcome import Audit, Trivial
from tolok.audits.trivial import backwards_targets, values_of, weak_targets
from tolok.common.errors import RowsNotKept
from tolok.core.review import Auditor, Context, Review
from tolok.engine.gate.judge import Judgement, Verdict
from tolok.engine.gather import Evidence
from tolok.stats.estimate import Estimate

CONTEXTS = {"train": "leaks from the training data", "reference": "drift"}


def run_audits(evidence: Evidence, metrics: Mapping[str, Estimate], judgements: Sequence[Judgement]) -> Audit:
    tally, auditor = evidence.tally, evidence.task.auditor()
    measures = {name: each.measure for name, each in metrics.items() if each.measure is not None}
    shown, judged = list(measures.values()), [measures[target.metric] for target in evidence.targets]
    train, reference = _context(evidence, auditor, "train"), _context(evidence, auditor, "reference")
    review = auditor.review(tally, shown, judged, train)
    if review.findings and not (judgements and all(each.status == Verdict.PASS for each in judgements)):
        # A useless model spoils only a pass. Any other verdict on it stands.
        review.findings = [
            replace(each, severity="warning") if each.code == "no_better_than_trivial" else each
            for each in review.findings
        ]
    if judged:
        review.findings += weak_targets(evidence, review.answers, judged)
        review.findings += backwards_targets(evidence.targets, judged)

    try:
        review.findings += evidence.task.findings(tally)
    except RowsNotKept:
        review.not_checked.append(f"what is particular to {evidence.task.name} (the rows were not kept)")

    if evidence.other_models:
        review.findings += list(findings_of_others(evidence, review.findings))

    audit = Audit(apart=train.apart, not_checked=list(evidence.not_checked))
    parts: tuple[Review, ...] = (train, review, reference)
    for part in parts:
        audit.findings += part.findings
        audit.checked += part.checked
        audit.not_checked += part.not_checked
    audit.findings = accepted(audit.findings, evidence.settings)
    if review.answers:
        audit.trivial = Trivial(review.answers[0].name, partial(values_of, review.answers[0], tally, shown))
    return audit


def _context(evidence: Evidence, auditor: Auditor, role: str) -> Context:
    if (source := getattr(evidence.inputs, role)) is None:
        in_time = " and the order in time" * bool(role == "train" and evidence.settings.time_col)
        return Context(not_checked=[f"{CONTEXTS[role]}{in_time} (no --{role})"])
    from tolok.audits.contexts import compared

    try:
        return compared(evidence, auditor, source, role == "train")
    except RowsNotKept:
        return Context(not_checked=[f"{CONTEXTS[role]} (the test rows were not kept)"])
