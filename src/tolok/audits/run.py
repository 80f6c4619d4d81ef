"""Run every audit that applies."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from tolok.audits.acceptance import accepted
from tolok.audits.other_models import findings_of_others
from tolok.audits.outcome import Audit, TrivialAnswer
from tolok.audits.repeats import with_repeats
from tolok.audits.trivial import backwards_targets, values_of, weak_targets
from tolok.common.errors import RowsNotKept
from tolok.core.evidence import Evidence
from tolok.core.review import Context, Review
from tolok.stats.estimate import Estimate
from tolok.tasks.catalogue import family

CONTEXTS = {"train": "leaks from the training data", "reference": "drift"}


def run_audits(
    evidence: Evidence, metrics: Mapping[str, Estimate], would_pass: bool, holds: Callable[[float], bool]
) -> Audit:
    """`holds` says whether the targets would still be proved if variances were so many times as large."""
    tally = evidence.tally
    measures = {name: each.measure for name, each in metrics.items() if each.measure is not None}
    shown, judged = list(measures.values()), [measures[target.metric] for target in evidence.targets]
    train, reference = _context(evidence, "train"), _context(evidence, "reference")
    read, weighed = ([each.inner or each for each in own] for own in (shown, judged))
    review = family(evidence.task.name).review(tally, read, weighed, train)
    if review.findings and not would_pass:
        # A useless model spoils only a pass. Any other verdict on it stands.
        review.findings = [
            replace(each, severity="warning") if each.code == "no_better_than_trivial" else each
            for each in review.findings
        ]
    if judged:
        review.findings += weak_targets(evidence, review.answers, judged)
        review.findings += backwards_targets(evidence.targets, judged)

    if evidence.other_models:
        review.findings += list(findings_of_others(evidence, review.findings))

    audit = Audit(apart=train.apart, checked=list(evidence.checked), not_checked=list(evidence.not_checked))
    parts: tuple[Review, ...] = (train, review, reference)
    for part in parts:
        audit.findings += part.findings
        audit.checked += part.checked
        audit.not_checked += part.not_checked
    if would_pass:
        audit.findings = with_repeats(audit.findings, evidence, holds)
    audit.findings = accepted(audit.findings, evidence.settings)
    if review.answers:
        audit.trivial = TrivialAnswer(
            review.answers[0].name, partial(values_of, review.answers[0], tally, shown)
        )
    return audit


def _context(evidence: Evidence, role: str) -> Context:
    if (source := getattr(evidence.inputs, role)) is None:
        own = family(evidence.task.name)
        if own.beside is None or role not in own.contexts:  # the option does not apply
            return Context()
        in_time = " and the order in time" * bool(role == "train" and evidence.settings.time_col)
        return Context(not_checked=[f"{CONTEXTS[role]}{in_time} (no --{role})"])
    from tolok.audits.contexts import compared

    try:
        return compared(evidence, source, role == "train")
    except RowsNotKept:
        from tolok.audits.keys import refuse_without_rows, shared_keys

        if role == "train":
            return shared_keys(evidence, source)
        raise refuse_without_rows(f"--{role}") from None
