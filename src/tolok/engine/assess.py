"""Estimate, judge, audit."""

from collections.abc import Mapping
from itertools import groupby

from msgspec.structs import replace

from tolok.audits.run import run_audits
from tolok.common.errors import InputError, quoted
from tolok.common.wording import amount
from tolok.core.design import fold_slicings
from tolok.core.evidence import Evidence
from tolok.core.metric import BoundMetric
from tolok.core.slices import is_judged
from tolok.core.targets import Target, asked_in, shown_for
from tolok.engine.assessment import Assessment
from tolok.engine.gate.advice import NO_TRUTH, advised
from tolok.engine.gate.headline import headline
from tolok.engine.gate.judge import Judgement, Verdict, judge, worst
from tolok.engine.record import Comparison, SliceResult, value_of
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import estimate_all
from tolok.stats.slices import estimate_slices
from tolok.tasks.catalogue import measures


def assess(evidence: Evidence) -> Assessment:
    asked = {measure.text: measure for measure in measures(evidence.task, shown_for(evidence.task))}
    for target in evidence.targets:
        _check(target, asked[target.metric], evidence)
    metrics = estimate_all(evidence.tally, list(asked.values()))
    slices = _sliced(evidence, list(asked.values())) if evidence.slices else []
    evidence.notes += _spread_of_folds(evidence, slices)
    judgements = [_judged(target, evidence, metrics, slices) for target in evidence.targets]
    would_pass = bool(judgements) and all(each.status == Verdict.PASS for each in judgements)
    assessment = Assessment(
        evidence,
        metrics,
        run_audits(
            evidence, metrics, would_pass, lambda effect: all(each.holds(effect) for each in judgements)
        ),
        targets=judgements,
        slices=_slice_results(evidence, slices),
    )
    if evidence.baseline is not None:
        from tolok.engine.comparison import against_baseline

        assessment.comparisons, assessment.slice_comparisons = against_baseline(evidence)
    if evidence.settings.find_slices:
        from tolok.engine.slice_search import add_weak_slices

        add_weak_slices(assessment)
    if judgements:
        _decide(assessment, asked)
    return assessment


def _decide(assessment: Assessment, asked: Mapping[str, BoundMetric]) -> None:
    """Add the verdict, and its sentence."""
    judgements, findings = assessment.targets, assessment.findings
    is_invalid = any(each.invalidates for each in findings)
    assessment.verdict = Verdict.INVALID if is_invalid else worst(each.status for each in judgements)
    behind = [each.metric for each in assessment.comparisons if _is_behind(each, asked.get(each.metric))]
    sentences = [headline(assessment.verdict, judgements, findings, behind)]
    if assessment.verdict == Verdict.PASS and assessment.slice_comparisons:
        from tolok.engine.comparison import left_open

        sentences += left_open(assessment.slice_comparisons, assessment.evidence.targets)
    assessment.headline = " ".join(sentences)


def _is_behind(compared: Comparison, measure: BoundMetric | None) -> bool:
    """Whether the model's value is worse than the baseline's, be it by chance or not."""
    if measure is None or compared.better == "neither" or compared.after is None or compared.before is None:
        return False
    return bool(measure.metric.badness(compared.after) > measure.metric.badness(compared.before))


def _check(target: Target, measure: BoundMetric, evidence: Evidence) -> None:
    target.check_against(measure.metric)
    if target.rule != "observed" and not evidence.settings.intervals:
        raise InputError(f"The rule {target.rule} judges intervals. Turn them on, or use --rule observed.")
    if target.factor is not None and evidence.baseline is None:
        raise InputError(
            f"{quoted(target.text)} needs the predictions of the model to beat. Give them with --baseline."
        )


def _sliced(evidence: Evidence, asked: list[BoundMetric]) -> list[dict[str, Estimate]]:
    found = []
    for by, slices in groupby(evidence.slices, lambda each: each.by):
        judged = {target.metric for target in evidence.targets if target.per == by}
        found += estimate_slices(evidence.tally, list(slices), asked, judged)
    return found


def _spread_of_folds(evidence: Evidence, estimates: list[dict[str, Estimate]]) -> list[str]:
    """A sentence for each metric that was asked for, or else for the first."""
    design, sentences = evidence.tally.design, []
    for by in fold_slicings(design.levels if design else ()):
        folds = [own for each, own in zip(evidence.slices, estimates, strict=True) if each.by == by]
        for name in asked_in(evidence.settings) or list(folds[0])[:1]:
            values = [value for each in folds if (value := each[name].value) is not None]
            if len(values) > 1 and (measure := folds[0][name].measure):
                from statistics import stdev

                low, high, spread = (
                    amount(each, measure.metric.percent) for each in (min(values), max(values), stdev(values))
                )
                sentences.append(
                    f"Over {len(values):,} folds, {name} runs from {low} to {high}, with a standard "
                    f"deviation of {spread}."
                )
    return sentences


def _slice_results(evidence: Evidence, estimates: list[dict[str, Estimate]]) -> list[SliceResult]:
    settings = evidence.settings
    return [
        SliceResult(
            each.column,
            each.value,
            each.size,
            {name: value_of(estimate) for name, estimate in own.items()},
            for_target=each.by not in settings.by and is_judged(settings, each.by),
        )
        for each, own in zip(evidence.slices, estimates, strict=True)
    ]


def estimates_for(target: Target, evidence: Evidence) -> list[tuple[str | None, Estimate]]:
    """What a target on the whole test set, or one against the baseline, is judged on."""
    (measure,) = measures(evidence.task, [target.metric])
    _check(target, measure, evidence)
    if target.factor is None:
        return [(None, estimate_all(evidence.tally, [measure])[target.metric])]
    from tolok.engine.comparison import differences_for

    return differences_for(target, evidence)


def _judged(
    target: Target, evidence: Evidence, metrics: dict[str, Estimate], slices: list[dict[str, Estimate]]
) -> Judgement:
    estimates: list[tuple[str | None, Estimate]] = [(None, metrics[target.metric])]
    if target.factor is not None:
        estimates = estimates_for(target, evidence)
    elif target.per is not None:
        pairs = zip(evidence.slices, slices, strict=True)
        estimates = [(each.value, own[target.metric]) for each, own in pairs if each.by == target.per]
    unit = None
    if first := next((each for each in evidence.slices if each.by == target.per), None):
        unit, judged = first.unit, dict(estimates)
        unknown = Estimate(target.metric, None, reason=NO_TRUTH, measure=metrics[target.metric].measure)
        lost = evidence.task.unlabelled_slices(first.by, first.cut)
        estimates += [(name, unknown) for name in lost if name not in judged]
    judgement = replace(judge(target, estimates, evidence.settings.level), unit=unit)
    if judgement.status != Verdict.INCONCLUSIVE:
        return judgement
    ruling = judgement.deciding
    within = (each.tally for each in evidence.slices if (each.by, each.value) == (target.per, ruling.slice))
    return advised(judgement, next(within, evidence.tally))
