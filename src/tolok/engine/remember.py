"""Set a check beside the earlier ones, and add it to the history."""

import math
from datetime import UTC, datetime

from tolok.audits.acceptance import accepted
from tolok.common.version import VERSION
from tolok.core.findings import Finding
from tolok.engine.assessment import Assessment
from tolok.engine.gate.judge import Judgement
from tolok.engine.history.changes import eased, tries, tries_used
from tolok.engine.history.fingerprints import fingerprints
from tolok.engine.history.growth import growth
from tolok.engine.history.runs import Goal, PastCheck, Value, append_run, read_runs
from tolok.stats.estimate import Estimate


def remember(assessment: Assessment) -> None:
    settings, audit = assessment.evidence.settings, assessment.audit
    assert settings.history
    past = read_runs(settings.history)
    run = _run(assessment, past.runs)
    append_run(settings.history, run)
    assessment.history = [*past.runs, run]
    found = list(eased(past.runs[-1], run)) if past.runs else []
    if past.runs and not found:
        audit.checked.append("no target was loosened since the last run")
    if run.test_set is None:
        audit.not_checked.append("how many models this test set has judged (the rows were not kept)")
    elif repeated := tries(assessment.history):
        found += repeated
    else:
        used = len(tries_used(assessment.history))
        within = f"this test set has used {used:,} of its {run.tries:,} tries"
        audit.checked.append(within if run.tries > 1 else "this test set has judged only 1 model")
    if lines := past.unreadable:
        message = (
            f"{len(lines):,} of the lines in {settings.history} cannot be read, first line {lines[0]:,}."
        )
        advice = "A run was cut short, or a later release wrote it. The other lines still count."
        found.append(Finding("history_damaged", message, advice, "note", {"lines": lines[:20]}))
    audit.findings = accepted([*audit.findings, *found], settings)


def _run(assessment: Assessment, past: list[PastCheck]) -> PastCheck:
    evidence, marks = assessment.evidence, fingerprints(assessment.evidence.tally)
    source = evidence.inputs.pred
    sample, grown_from = growth(evidence.tally.cases if marks.test_set else None, past)
    return PastCheck(
        time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        version=VERSION,
        model=evidence.settings.model or (source and source.path and source.path.name) or "unnamed",
        task=evidence.task.name,
        n=evidence.tally.size,
        test_set=marks.test_set,
        predictions=marks.predictions,
        confidence=evidence.settings.confidence,
        targets=[_goal(each, assessment.metrics[each.target.metric]) for each in assessment.targets],
        values={name: _value(each) for name, each in assessment.metrics.items()},
        verdict=str(assessment.verdict),
        accepted=sorted({each.code for each in assessment.findings if each.accepted}),
        tries=evidence.settings.tries,
        sample=sample,
        grown_from=grown_from,
    )


def _goal(judgement: Judgement, estimate: Estimate) -> Goal:
    target, measure = judgement.target, estimate.measure
    assert measure is not None
    contrast, measure = measure if measure.inner else None, measure.inner or measure
    name = "_".join(filter(None, [measure.average, measure.metric.key]))
    name += "" if measure.parameter is None else f"{'=' if '@' in name else '@'}{measure.parameter:g}"
    name += "" if measure.label is None else f"[{measure.label}]"
    name = f"{contrast.metric.name}({name}, {contrast.by})" if contrast else name
    return Goal(target.text, str(judgement.status), target.metric, name, target.rule, target.per)


def _value(estimate: Estimate) -> Value:
    value, low, high = (
        float(each) if each is not None and math.isfinite(each) else None
        for each in (estimate.value, estimate.low, estimate.high)
    )
    return Value(value, low, high, bool(estimate.measure and estimate.measure.metric.percent))
