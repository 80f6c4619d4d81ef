"""What was decided, why, and what to do: the top of every report, for a reader with no statistics."""

from collections.abc import Iterator

from msgspec import Struct, field

from tolok.common.errors import listing
from tolok.common.wording import count, plural
from tolok.core.findings import Finding
from tolok.engine.gate.judge import Verdict, clearly_misses
from tolok.engine.record import Record, TargetResult
from tolok.report import choice, figures, slices
from tolok.report.naming import shortener

MOST_ACTIONS = MOST_CAUTIONS = 3
GRAVEST = ("target_leak", "too_good", "no_better_than_trivial", "backwards_target")  # of the warnings
UNRELIABLE = "Do not rely on the scores in this report."


class Decision(Struct, frozen=True):
    word: str  # the verdict, or COMPARED or MEASURED where there is none
    sentence: str
    reasons: list[str]
    actions: list[str]
    cautions: list[str] = field(default_factory=list)  # what the verdict does not cover


def decision(record: Record) -> Decision:
    whole, short = _in_full(record), shortener(record)
    lines = (list(map(short, each)) for each in (whole.reasons, whole.actions, whole.cautions))
    return Decision(whole.word, short(whole.sentence), *lines)


def _in_full(record: Record) -> Decision:
    word = record.verdict.upper() if record.verdict else "COMPARED" if record.rivals else "MEASURED"
    if causes := [each for each in record.findings if each.invalidates]:
        sentence = record.headline or "These scores cannot be trusted."
        return Decision(word, sentence, [_evidence(causes[0]), UNRELIABLE], _to_mend(causes))
    if record.rivals:
        cautions = [*choice.worse_slices(record), *_warnings(record.findings)]
        return Decision(word, *choice.between_models(record), cautions)
    of_slices = list(slices.cautions(record))
    behind = [*_against_baseline(record), *choice.worse_slices(record)]
    cautions = [*behind, *_within_chance(record), *of_slices][:MOST_CAUTIONS]
    warnings = _warnings([each for each in record.findings if not (of_slices and each.code == "weak_slice")])
    if record.verdict is None:
        sentence, *reasons = record.story or [_first_metric(record)]
        action = (
            "Set a target to get a verdict: `tolok init` helps to choose one, and `tolok check` judges it."
        )
        return Decision(word, sentence, reasons, [action], cautions + warnings)
    deciding = [each for each in record.targets if each.status == record.verdict]
    deciding.sort(key=lambda each: not clearly_misses(each.target, each))  # as the headline does
    reasons = [*_standing(record, deciding[0]), *record.story[:1]]
    if record.verdict == Verdict.PASS:
        cautions += warnings
        actions = [_after_pass(record, bool(cautions))]
    elif record.verdict == Verdict.FAIL:
        actions = [f"Do not use the model yet. {_after_fail(record)}"]
    else:
        actions = [deciding[0].advice or f"Test more {record.units}, then check again."]
        if len(deciding) > 1:
            actions.append("That settles only this target. What the others need is said below.")
    return Decision(word, record.headline or "", reasons, actions, cautions)


def _evidence(cause: Finding) -> str:
    """A cause in figures, without the places that only an engineer needs."""
    if cause.code != "train_overlap" or "kind" not in cause.evidence:
        return cause.message
    shared, total, kind = (cause.evidence[name] for name in ("shared", "total", "kind"))
    return (
        f"{count(shared)} of the {count(total)} test {'cases' if kind == 'ids' else kind} "
        f"{'was' if shared == 1 else 'were'} in its training data, so it may just remember the answers."
    )


def _to_mend(causes: list[Finding]) -> list[str]:
    """Each kind of cause is mended once, however many findings show it."""
    advice = {each.code: each.advice for each in reversed(causes) if each.advice}
    return _some(list(advice.values())[::-1]) or ["Remove the cause, then check again."]


def _some(actions: list[str]) -> list[str]:
    actions = list(dict.fromkeys(actions))
    rest = len(actions) - MOST_ACTIONS
    return actions[:MOST_ACTIONS] + [f"Findings has {plural(rest, 'more step')}."] * (rest > 0)


def _first_metric(record: Record) -> str:
    cases = plural(record.n, record.unit)
    for name, estimate in record.metrics.items():
        return f"On {cases}, {name} is {figures.figure(estimate.value, estimate)}."
    return f"The model was scored on {cases}."


def _standing(record: Record, judged: TargetResult) -> Iterator[str]:
    """Where the model stands against the target that decided, beyond what the headline says."""
    target = judged.target
    if judged.value is None:
        return
    compared = [each for each in record.comparisons if each.metric == target.metric]
    if target.factor is not None and not target.per and compared:
        own, other = (figures.figure(each, judged) for each in (compared[0].after, compared[0].before))
        yield f"{target.metric} is {own}, and the baseline's is {other}."
    if (missed := sum(each.status == Verdict.FAIL for each in judged.slices)) > 1:
        yield f"It misses the target in {missed:,} of the {len(judged.slices):,} slices."
    if judged.low is None:
        return
    if judged.status == Verdict.FAIL:
        parts = ((each.target, part) for each in record.targets for part in (each, *each.slices))
        if not any(clearly_misses(*each) for each in parts):
            yield "The gap is small enough to be bad luck."
    elif judged.status == Verdict.INCONCLUSIVE and target.factor is None and target.met_by(judged.value):
        seen = figures.figure(judged.value, judged, target)
        yield f"It is {seen} here, which meets the target, but that could be luck."


def _against_baseline(record: Record) -> Iterator[str]:
    """The metrics on which the model is clearly worse than its baseline."""
    failed = {each.metric for each in record.targets if each.status == Verdict.FAIL and each.target.factor}
    worse = [each.metric for each in record.comparisons if each.outcome == "worse"]
    if set(worse) - failed:
        among = f"{len(worse)} of {plural(len(record.comparisons), 'metric')}: " * (len(worse) > 1)
        yield f"The model is worse than the baseline on {among}{listing(worse, 3)}."


def _within_chance(record: Record) -> Iterator[str]:
    """The targets that are missed as observed, and pass because they are only guarded."""
    for each in record.targets:
        target = each.target
        if each.status == Verdict.PASS and each.value is not None and not target.met_by(each.value):
            where = f" where {target.per} is {each.deciding_slice}" * bool(target.per)
            seen = "" if target.factor is not None else f" at {figures.figure(each.value, each, target)}"
            yield f"The model misses {target.text}{where}{seen}, though that could be bad luck."


def _warnings(findings: list[Finding]) -> list[str]:
    """The gravest warning, and how many more there are."""
    found = [each for each in findings if each.severity == "warning" and each.accepted is None]
    found.sort(key=lambda each: GRAVEST.index(each.code) if each.code in GRAVEST else len(GRAVEST))
    more = f" Findings has {plural(len(found) - 1, 'more warning')}." * (len(found) > 1)
    return [each.message + more for each in found[:1]]


def _after_fail(record: Record) -> str:
    for each in record.findings:
        is_own = each.accepted is None and "model" not in each.evidence
        if is_own and each.code in ("no_better_than_trivial", "poor_threshold"):
            return f"As it stands, it does no better than an answer that needs no model. {each.advice}"
    return "Improve it, then check again." + " --show mistakes lists its worst errors." * (not record.tallied)


def _after_pass(record: Record, has_cautions: bool) -> str:
    if has_cautions:
        return "Look into what the targets do not cover, below. If that is acceptable, go ahead."
    if any(each.rule != "prove" for each in record.targets):
        return "Go ahead, and watch the model in use, since this test does not prove every target."
    return (
        "Go ahead. This holds for data like the test set, so check again when the model or the data changes."
    )
