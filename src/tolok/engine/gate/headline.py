"""The decision in one sentence."""

from collections.abc import Collection, Sequence

from tolok.common.wording import amount, capitalised, plural
from tolok.core.categories import split_request
from tolok.core.findings import Finding
from tolok.core.metric import Metric
from tolok.core.targets import Target
from tolok.engine.gate.conditions import conditions
from tolok.engine.gate.judge import Judgement, Verdict, clearly_misses, ties_decide
from tolok.stats.estimate import Estimate
from tolok.tasks.catalogue import family

INVALID = "This test cannot support a verdict"
CAUSES = {
    "train_overlap": "the model had already seen cases of the test set",
    "no_better_than_trivial": "the model does no better than an answer that needs no model",
    "duplicate_rows": "too many of the test cases are copies of others",
    "too_good": "the predictions seem to be a copy of the truth",
    "incomplete_lists": "one model's lists were cut short",
}
BY_RULE = {
    "prove": "this test set shows that the model meets {}",
    "observed": "the model meets {} on these cases",
    "guard": "there is no clear sign that the model misses {}",
}


def headline(
    verdict: Verdict, judgements: Sequence[Judgement], findings: Sequence[Finding], behind: Collection[str]
) -> str:
    """`behind` names the metrics whose value is worse than the baseline's."""
    if verdict == Verdict.INVALID:
        return f"{INVALID}: {cause(next(each for each in findings if each.invalidates))}."
    if verdict == Verdict.PASS:
        return _passed(judgements)
    first, *alike = sorted(
        (each for each in judgements if each.status == verdict),
        key=lambda each: not clearly_misses(each.target, each.deciding.estimate),
    )
    target, ruling = first.target, first.deciding
    where = "" if ruling.slice is None else f" where {target.per} is {ruling.slice}"
    if ruling.estimate.value is None:
        sentence = f"{target.metric} cannot be measured{where}: {ruling.estimate.reason}."
    elif verdict == Verdict.FAIL:
        sentence = _failed(target, ruling.estimate, where, behind)
    elif first.lacks:
        sentence = f"There are too few {first.lacks} to be sure that {claim(target)}{where}."
    else:
        why = ": the order of tied scores decides it" * ties_decide(target, ruling.estimate)
        sentence = f"This test set cannot show that {claim(target)}{where}{why}."
    if not alike:
        return sentence
    state = "missed" if verdict == Verdict.FAIL else "in doubt"
    return f"{sentence} {plural(len(alike), 'more target')} {'is' if len(alike) == 1 else 'are'} {state}."


def cause(finding: Finding) -> str:
    """Why a finding makes a test invalid, in a few plain words."""
    model = finding.evidence.get("model")
    whose = "" if model is None else " of the baseline" if model == "baseline" else f" of {model}"
    return CAUSES.get(finding.code, f"the predictions{whose} were probably misread")


def _failed(target: Target, estimate: Estimate, where: str, behind: Collection[str]) -> str:
    """What the model does wrong, and by how much."""
    value, measure = estimate.value, estimate.measure
    assert value is not None and measure is not None
    as_percent = measure.metric.percent or target.percent
    gap = amount(abs(value - target.limit), as_percent).replace("%", " points")
    if target.factor is not None:
        is_worse = _is_worse(target, value, measure.metric, behind)
        fault = "is worse than the baseline" if is_worse else "does not do well enough against the baseline"
        return f"The model {fault}{where}: it misses the target {target.text} by {gap}."
    metric, is_past_zero = measure.metric, value < 0 if target.at_least else value > 0
    if measure.inner is not None:
        fault = f"does not do equally well for every {split_request(measure.by or '')[0]}"
    elif metric.better == "nearer zero" and is_past_zero and not metric.own:
        fault = f"is too {'low' if target.at_least else 'high'} on average"
    elif metric.better == ("higher" if target.at_least else "lower"):
        fault = family(measure.task.name).fault(measure)
    else:
        fault = "misses its target"
    side = "only at" if value == target.limit else f"{gap} {'below' if target.at_least else 'above'}"
    seen, limit = shown_against(target, value, as_percent), limit_of(target, as_percent)
    return f"The model {fault}{where}: {target.metric} is {seen}, {side} the target of {limit}."


def _is_worse(target: Target, difference: float, metric: Metric, behind: Collection[str]) -> bool:
    """Whether the model's value is worse than the baseline's. Of a slice, only the difference is known."""
    if target.per:
        side = "higher" if difference < 0 else "lower"
        return target.factor == 1 and difference != 0 and metric.better == side
    return target.metric in behind


def limit_of(target: Target, as_percent: bool = False) -> str:
    return f"{100 * target.limit:.12g}%" if target.percent or as_percent else f"{target.limit:.12g}"


def claim(target: Target) -> str:
    limit = limit_of(target)
    if target.factor is not None:
        times = "" if target.factor == 1 else f"{target.factor:g} times "
        margin = (
            "" if target.limit == 0 else f" {'minus' if target.limit < 0 else 'plus'} {limit.lstrip('-')}"
        )
        limit = f"{times}the baseline's{margin}"
    return f"{target.metric} is {target.relation} {limit}"


def shown_against(target: Target, value: float, percent: bool) -> str:
    """Write a value with enough digits that rounding does not carry it across the limit."""
    percent = percent or target.percent
    for extra in range(8):
        text = amount(value, percent, extra)
        rounded = float(text.replace(",", "").removesuffix("%")) / (100 if text.endswith("%") else 1)
        if target.met_by(rounded) == target.met_by(value):
            break
    return f"+{text}" if target.factor is not None and value > 0 else text


def _passed(judgements: Sequence[Judgement]) -> str:
    rules = {each.target.rule for each in judgements}
    provided = conditions(judgements)
    if len(judgements) == 1:
        target = judgements[0].target
        subject = claim(target) + (f" for every {_slice_name(judgements[0])}" if target.per else "")
        return {
            "prove": f"This test set shows that {subject}{provided}.",
            "observed": f"On these cases, {subject}{provided}. That is not proof for others.",
            "guard": f"There is no clear sign that the model misses {target.text}. That is not proof.",
        }[target.rule]
    pooled = dict.fromkeys(f"for every {_slice_name(each)}" for each in judgements if each.unit)
    scope = f" (judged {' and '.join(pooled)})" if pooled else ""
    clauses = [
        clause.format(_some_of(own, len(judgements), rule)) + (scope + provided) * (rule == "prove")
        for rule, clause in BY_RULE.items()
        if (own := [each.target.text for each in judgements if each.target.rule == rule])
    ]
    sentence = capitalised(", and ".join(clauses))
    return f"{sentence}." if "prove" in rules else f"{sentence}{scope}{provided}. That is not proof."


def _some_of(targets: list[str], among: int, rule: str) -> str:
    if len(targets) == among:
        return "a target" if rule == "guard" else "both targets" if among == 2 else f"all {among} targets"
    return targets[0] if len(targets) == 1 else f"{len(targets)} of the {among} targets"


def _slice_name(judgement: Judgement) -> str:
    """What one slice of a target is: 'store', 'bin of age', 'month of date'."""
    column = split_request(judgement.target.per or "")[0]
    return f"{judgement.unit} of {column}" if judgement.unit else column
