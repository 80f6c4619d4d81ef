"""The decision in one sentence."""

from collections.abc import Sequence

from tolok.common.wording import amount
from tolok.core.findings import Finding
from tolok.core.slices import split_request
from tolok.core.targets import Target
from tolok.engine.gate.conditions import conditions
from tolok.engine.gate.judge import Judgement, Verdict, ties_decide


def headline(verdict: Verdict, judgements: Sequence[Judgement], findings: Sequence[Finding]) -> str:
    if verdict == Verdict.INVALID:
        cause = next(each for each in findings if each.invalidates)
        return f"This test cannot support a verdict. {cause.message}"
    if verdict == Verdict.PASS:
        return _passed(judgements)
    alike = [each for each in judgements if each.status == verdict]
    target, ruling = alike[0].target, alike[0].deciding
    others = (
        ""
        if len(alike) == 1
        else f" The same goes for {len(alike) - 1} more of the {len(judgements)} targets."
    )
    where = "" if ruling.slice is None else f" where {target.per} is {ruling.slice}"
    estimate = ruling.estimate
    if estimate.value is None:
        return f"{target.metric} cannot be measured{where}: {estimate.reason}.{others}"
    if verdict == Verdict.INCONCLUSIVE:
        why = ": the order of tied scores decides it" if ties_decide(target, estimate) else ""
        return f"This test set cannot show that {claim(target)}{where}{why}.{others}"
    seen = shown_against(target, estimate.value, bool(estimate.measure and estimate.measure.metric.percent))
    subject = target.metric if target.factor is None else f"Against the baseline, {target.metric}"
    return f"{subject} is {seen}{where}, which misses the target {target.text}.{others}"


def claim(target: Target) -> str:
    limit = f"{100 * target.limit:.12g}%" if target.percent else f"{target.limit:.12g}"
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
            "observed": f"As observed, {subject}{provided}. That is not proof.",
            "guard": f"The model is not shown to miss {target.text}. That is not proof that it meets it.",
        }[target.rule]
    every = "both" if len(judgements) == 2 else f"all {len(judgements)}"
    pooled = dict.fromkeys(f"for every {_slice_name(each)}" for each in judgements if each.unit)
    scope = f" (judged {' and '.join(pooled)})" if pooled else ""
    if rules == {"prove"}:
        return f"This test set shows that the model meets {every} targets{scope}{provided}."
    phrases = {
        "prove": "proved",
        "observed": "met as observed, which is not proof",
        "guard": "not shown to be missed",
    }
    counts = [
        (sum(each.target.rule == rule for each in judgements), phrase) for rule, phrase in phrases.items()
    ]
    how = "; ".join(f"{n} {phrase}" for n, phrase in counts if n)
    return f"{every.capitalize()} targets pass{scope}{provided}: {how}."


def _slice_name(judgement: Judgement) -> str:
    """What one slice of a target is: 'store', 'bin of age', 'month of date'."""
    column = split_request(judgement.target.per or "")[0]
    return f"{judgement.unit} of {column}" if judgement.unit else column
