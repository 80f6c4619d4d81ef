"""Choose the best cut-off among those at which the targets pass."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Rule
from tolok.core.evidence import Evidence
from tolok.core.metric import quotient
from tolok.core.names import MetricName
from tolok.core.states.outcomes import Ratio
from tolok.core.targets import Target, parse_target
from tolok.engine.assessment import Assessment
from tolok.engine.cutoffs import Cutoffs
from tolok.engine.gate.judge import Verdict

COUNTERPARTS = {"recall": "precision", "fnr": "precision", "npv": "specificity"}  # all others: recall

CONDITIONS = {
    "fpr": ("fpr", "<="),
    "top": ("selection_rate", "<="),
    "recall": ("recall", ">="),
    "precision": ("precision", ">="),
}


class ThresholdSearch(Struct, frozen=True):
    cutoffs: Cutoffs
    objective: str
    targets: list[Target]
    chosen: int | None  # a position among the cutoffs
    assessment: Assessment | None  # the full evaluation there
    verdict: Verdict  # pass, or why no threshold was chosen


def spelled_out(
    objective: tuple[str, ...], targets: list[Target], rule: Rule
) -> tuple[tuple[str, ...], list[Target]]:
    """An operating point as a plain metric with a target: recall@fpr=1% is recall, where fpr <= 1%."""
    conditions: list[Target] = []

    def plain(text: str, like: Target | None = None) -> str:
        name = MetricName.parse(text)
        if name.contrast or name.key not in CONDITIONS or name.parameter is None:
            return text
        if name.key == "top" and not (name.is_percent or name.parameter < 1):
            raise InputError(
                f"{quoted(text)}: a threshold keeps to a share of the cases. Write it like top=5%."
            )
        rate, sign = CONDITIONS[name.key]
        label = f"[{name.label}]" if name.label else ""
        condition = f"{rate}{label} {sign} {100 * name.parameter:.10g}%"
        conditions.append(parse_target(condition, like.rule if like else rule, like and like.per))
        return ("recall" if name.key == "top" and not like else name.word) + label

    targets = [
        parse_target(
            each.text.replace(each.metric, plain(each.metric, each), 1), each.rule, each.per, each.why
        )
        if each.factor is None and not each.metric.lower().startswith("lift")
        else each
        for each in targets
    ]
    objective = tuple(map(plain, objective))
    return objective, list(dict.fromkeys([*targets, *conditions]))


def search(
    evidence: Evidence, targets: list[Target], evaluate_at: Callable[[float, list[Target]], Assessment]
) -> ThresholdSearch:
    """Find a threshold that passes the targets.

    `evaluate_at` has the last word, so that groups, weights and slices count as they will in `check`.
    """
    cutoffs = Cutoffs.of(evidence.tally)
    targets = [
        target for target in targets if target.factor is None and cutoffs.depends_on_threshold(target.metric)
    ]
    objective = _objective(evidence, cutoffs, targets)
    gain = quotient(cutoffs.raw(objective)) * (
        1 if cutoffs.measure(objective).metric.better == "higher" else -1
    )
    if np.isnan(gain).all():
        raise InputError(
            f"{objective} is undefined at every threshold. The validation set needs both classes."
        )
    margin, promising = np.full(len(gain), np.inf), ~np.isnan(gain)
    for target in targets:
        target.check_against(cutoffs.measure(target.metric).metric)
        raw = cutoffs.raw(target.metric)
        margin = np.minimum(margin, (quotient(raw) - target.limit) * (1 if target.at_least else -1))
        promising &= target.met_by(quotient(raw))
    attainable = promising.any()
    for target in targets:
        promising &= _could_be_proved(target, cutoffs, promising, evidence)
    tried: dict[int, Assessment] = {}

    def passes(least_margin: float) -> int | None:
        gains = np.where(promising & (margin >= least_margin), gain, -np.inf)
        at = int(np.where(gains == gains.max(), margin, -np.inf).argmax())  # a tie goes to the safer one
        if at not in tried:
            tried[at] = evaluate_at(rounded(cutoffs.thresholds, at), targets)
        return at if all(each.status == Verdict.PASS for each in tried[at].targets) else None

    chosen = _first_passing(np.unique(margin[promising]), passes)
    verdict = Verdict.PASS if chosen is not None else Verdict.INCONCLUSIVE if attainable else Verdict.FAIL
    return ThresholdSearch(
        cutoffs, objective, targets, chosen, None if chosen is None else tried[chosen], verdict
    )


def rounded(thresholds: Floats, at: int) -> float:
    """A threshold of few digits that flags the same cases."""
    exact, below = float(thresholds[at]), thresholds[at + 1] if at + 1 < len(thresholds) else -np.inf
    for digits in range(4, 17):
        nearest = float(f"{exact:.{digits}g}")
        lower = float(f"{exact - abs(exact) * 10.0 ** (1 - digits) / 2:.{digits}g}")
        if fitting := [value for value in (nearest, lower) if below < value <= exact]:
            return fitting[0]
    return exact


def _objective(evidence: Evidence, cutoffs: Cutoffs, targets: list[Target]) -> str:
    asked = evidence.settings.metric
    if len(asked) > 1 or (asked and not cutoffs.depends_on_threshold(asked[0])):
        raise InputError(
            f"{quoted(', '.join(asked))} cannot be tuned by a threshold. Give one --metric that depends "
            "on it, such as f1, fbeta@2, precision or cost, and put the others in --require."
        )
    if asked:
        return asked[0]
    if evidence.settings.errors.costs:
        return "cost"
    if len(targets) != 1:
        return "f1"
    return COUNTERPARTS.get(cutoffs.measure(targets[0].metric).metric.name, "recall")


def _could_be_proved(target: Target, cutoffs: Cutoffs, among: Bools, evidence: Evidence) -> Bools:
    """The exact test for plain counts, at every threshold at once. Other bounds are left to `evaluate_at`."""
    from scipy.special import betainc

    raw, metric = cutoffs.raw(target.metric), cutoffs.measure(target.metric).metric
    if (
        target.rule != "prove"
        or not (isinstance(raw, Ratio) and metric.counted)
        or evidence.tally.rows().weight is not None
    ):
        return among
    hits, misses, limit = raw.part[among], (raw.whole - raw.part)[among], target.limit
    if not target.at_least:
        hits, misses, limit = misses, hits, 1 - limit
    proved = among.copy()
    proved[among] = betainc(hits, misses + 1, limit) <= (1 - evidence.settings.level) / 2 * (1 + 1e-9)
    return proved


def _first_passing(margins: Floats, passes: Callable[[float], int | None]) -> int | None:
    """Keep as little distance from the targets as their intervals allow. Usually the least will do."""
    if not len(margins):
        return None
    if (found := passes(margins[0])) is not None:
        return found
    failing, passing = 0, len(margins)
    while passing - failing > 1:
        middle = (failing + passing) // 2
        if (at := passes(margins[middle])) is None:
            failing = middle
        else:
            passing, found = middle, at
    return found
