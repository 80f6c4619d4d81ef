"""Write an assessment down as a record."""

from contextlib import suppress

from tolok.audits.outcome import Audit
from tolok.common.errors import RowsNotKept
from tolok.common.version import VERSION
from tolok.core.evidence import Evidence
from tolok.engine.assessment import Assessment
from tolok.engine.gate.judge import Judgement
from tolok.engine.paths import shorten_paths
from tolok.engine.record import (
    FORMAT,
    Record,
    ShownTable,
    SliceStatus,
    TargetResult,
    Trivial,
    interval_of,
    value_of,
)
from tolok.tasks.catalogue import family


def record_of(assessment: Assessment) -> Record:
    """The assessment as plain data, without what `describe` adds, which only a reader needs."""
    evidence, audit = assessment.evidence, assessment.audit
    task, settings = evidence.task, evidence.settings
    record = Record(
        format=FORMAT,
        version=VERSION,
        task=task.name,
        n=evidence.tally.size,
        unit=task.unit,
        confidence=settings.confidence if settings.intervals else None,
        goal=settings.goal,
        verdict=assessment.verdict,
        headline=assessment.headline,
        metrics={name: value_of(each) for name, each in assessment.metrics.items()},
        targets=list(map(_target, assessment.targets)),
        slices=assessment.slices,
        comparisons=assessment.comparisons,
        slice_comparisons=assessment.slice_comparisons,
        findings=audit.findings,
        checked=audit.checked,
        not_checked=audit.not_checked,
        notes=list(dict.fromkeys(note.rstrip(".") + "." for note in (*evidence.notes, *task.notes))),
        model=settings.model,
        trivial=None,
        checklist=[],
        history=assessment.history,
        tables={},
        tries=settings.tries,
        positive=task.positive,
        weighted=bool(settings.weight_col or "weight" in evidence.inputs.arrays),
        tallied=evidence.tally.cases is None,
        asked=[name.strip() for name in settings.metric],
        shown=[*settings.show, *["checklist"] * settings.checklist],
    )
    shorten_paths(record, evidence)
    return record


def describe(record: Record, evidence: Evidence, audit: Audit) -> None:
    """Add the story, the trivial answer's values, the checklist and the small tables."""
    from tolok.engine.checklist import checklist

    own, tally = family(record.task), evidence.tally
    with suppress(RowsNotKept):
        record.on_decisions = own.shows_counts(tally)
        record.story = own.story(tally)
    if audit.trivial is not None:
        lost_rows = tally.cases is None and not record.tallied  # the audit counted on them
        record.trivial = Trivial(audit.trivial.answer, {} if lost_rows else audit.trivial.work_out())
    record.checklist = checklist(evidence, record.findings, audit.apart)
    makers = own.tables(tally.task)
    for name in (name for name in own.summaries if name in makers):
        with suppress(RowsNotKept):
            record.tables[name] = ShownTable(makers[name](tally))


def _target(judgement: Judgement) -> TargetResult:
    target, deciding = judgement.target, judgement.deciding.estimate
    slices = [
        SliceStatus(
            slice=each.slice,
            status=each.status.value if each.status else "skipped",  # type: ignore[arg-type]
            value=each.estimate.value,
            **interval_of(each.estimate),
        )
        for each in judgement.rulings
        if each.slice is not None
    ]
    return TargetResult(
        require=target.text,
        status=judgement.status,
        rule=target.rule,
        metric=target.metric,
        why=target.why,
        per=target.per,
        slices=slices,
        advice=judgement.advice,
        value=deciding.value,
        **interval_of(deciding),
    )
