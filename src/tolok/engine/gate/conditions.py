"""The conditions that a proof needs, as clauses for the sentence that states it."""

import math
from collections.abc import Sequence

from tolok.common.wording import amount
from tolok.engine.gate.judge import Judgement


def conditions(judgements: Sequence[Judgement]) -> str:
    """Such as ', counting errors up to 48.2'. Where there are several targets, each names its metric."""
    clauses: list[str] = []
    for each in judgements:
        which = f" for {each.target.metric}" if len(judgements) > 1 else ""
        clauses += [clause + which for clause in (_cap(each), _classes(each)) if clause]
        if (measure := each.deciding.estimate.measure) and measure.task.proviso:
            clauses.append(measure.task.proviso)
    proved = (ruling for each in judgements if each.target.rule == "prove" for ruling in each.rulings)
    if any(each.estimate.in_time for each in proved):
        clauses.append("in periods like the one tested")
    if any(map(_hinges_on_cap, judgements)):
        clauses.append("though a rare larger error could undo that")
    return "".join(f", {each}" for each in dict.fromkeys(clauses))


def _cap(judgement: Judgement) -> str | None:
    """No sample can rule out a rare, huge error, so a proof holds up to the size that was assumed."""
    target, estimate = judgement.target, judgement.deciding.estimate
    measure = estimate.measure
    caps = [each.estimate.cap for each in judgement.rulings if each.estimate.cap is not None]
    if target.rule != "prove" or measure is None:
        return None
    unit = "group" if estimate.in_groups else measure.task.unit
    if not caps:
        goes_by_seen = estimate.guarantee == "heuristic" and str(estimate.method).startswith("paired")
        return (
            f"if no {unit} differs from the baseline by much more than those seen" if goes_by_seen else None
        )
    larger_errors_help = math.isfinite(measure.metric.range[not target.at_least])
    if larger_errors_help and target.factor is None and not measure.inner:
        return None
    loss = measure.task.loss
    one = f"{'an' if loss[0] in 'aeiou' else 'a'} {loss}"
    size = amount(min(caps), (measure.inner or measure).metric.name == "mape")
    if target.factor is not None:
        size += " in each case" * estimate.in_groups
        return f"if no {unit} loses more to the baseline than {one} of {size}"
    return (
        f"counting a group's typical {loss} up to {size}"
        if estimate.in_groups
        else f"counting {loss}s up to {size}"
    )


def _hinges_on_cap(judgement: Judgement) -> bool:
    """Squared errors are so uneven that one beyond the cap can outweigh all that were seen."""
    measure = judgement.deciding.estimate.measure
    is_counted_up_to_cap = judgement.target.factor is None and _cap(judgement) is not None
    return is_counted_up_to_cap and measure is not None and (measure.inner or measure).metric.squares


def _classes(judgement: Judgement) -> str | None:
    counts = {each.estimate.classes for each in judgement.rulings} - {None}
    if not counts:
        return None
    if len(judgement.rulings) > 1:
        return "averaged over the classes seen in each"
    (count,) = counts
    return "averaged over the one class seen" if count == 1 else f"averaged over the {count:,} classes seen"
