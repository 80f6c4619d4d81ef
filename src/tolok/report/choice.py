"""Which of several compared models to choose."""

from collections import Counter
from collections.abc import Iterator

from tolok.common.errors import listing
from tolok.common.wording import plural
from tolok.engine.record import Comparison, Record
from tolok.report import figures
from tolok.report.naming import shortener

MOST_TOLD = 2  # rivals; with more, the tables say how each one differs


def between_models(record: Record) -> tuple[str, list[str], list[str]]:
    """The choice, the reasons for it, and what to do."""
    first = record.comparisons[0].first
    outcomes = {
        model: {_outcome(each) for each in record.comparisons if each.model == model}
        for model in record.rivals
    }
    useless = {
        each.evidence.get("model", first)
        for each in record.findings
        if each.code == "no_better_than_trivial" and each.accepted is None
    }
    ahead = [model for model, own in outcomes.items() if "better" in own and "worse" not in own]
    mixed = [model for model, own in outcomes.items() if {"better", "worse"} <= own]
    reasons = [record.headline or ""] * (len(record.rivals) <= MOST_TOLD)
    if useful := [model for model in ahead if model not in useless]:
        sentence, action = _winner(record, useful)
    elif ahead:
        sentence = f"{ahead[0]} scores better than {first}, but no better than an answer that needs no model."
        action = f"Do not switch to {ahead[0]} on this evidence. Compare the models on further metrics."
    elif mixed:
        sentence = f"No model is better on every metric: {mixed[0]} has gains and losses against {first}."
        action = "Decide by the metric that matters most to you."
    elif all(own == {"undefined"} for own in outcomes.values()):
        sentence, reasons = "The models cannot be compared.", [record.comparisons[0].sentence]
        action = "Compare them on another metric."
    elif not record.confidence:
        sentence = "These differences were not tested."
        action = "Turn the intervals on to see whether they could be chance."
    elif first in useless and not useless.issuperset(record.rivals):
        sentence = f"{first} is no better than an answer that needs no model, yet no model clearly beats it."
        action = "Compare the models on further metrics, or on more cases, before you choose."
    elif all("worse" in own for own in outcomes.values()):
        others = record.rivals[0] if len(outcomes) == 1 else "each of the others"
        sentence, action = f"{first} is better than {others}.", f"Keep {first}."
    else:
        sentence = f"No model is clearly better than {first}."
        action = f"Keep {first} for now. The models may still differ: a larger test set could show it."
    return sentence, reasons, [action]


def _outcome(compared: Comparison) -> str:
    """A rival loses on a metric that only the first model has, as precision is lost by flagging nothing."""
    return "worse" if compared.after is None and compared.before is not None else compared.outcome


def _winner(record: Record, ahead: list[str]) -> tuple[str, str]:
    """Of the models that beat the first and lose on nothing, the one that leads on most metrics."""
    first, metrics = (
        record.comparisons[0].first,
        list(dict.fromkeys(each.metric for each in record.comparisons)),
    )
    leaders = [_leaders([each for each in record.comparisons if each.metric == name]) for name in metrics]
    gains = Counter(each.model for each in record.comparisons if each.outcome == "better")
    best = max(ahead, key=lambda model: (sum(model in each for each in leaders), gains[model]))
    sentence = f"{best} is better than {first} on {_some_of(gains[best], metrics)}"
    sentence += ", and clearly worse on none." if gains[best] < len(metrics) else "."
    action = f"Check {best} against your targets, then switch to it."
    if others := [model for model in ahead if model != best]:
        if leads := leaders.count({best}):
            sentence += f" Of all the models, it scores best on {_some_of(leads, metrics)}."
        elif tied := [model for model in others if all({best, model} <= each for each in leaders)]:
            sentence += f" It ties with {_listed(record, tied)}."
        action += f" To see whether it also beats {_listed(record, others)}, put it first and compare again."
    return sentence, action


def _listed(record: Record, models: list[str]) -> str:
    return listing(list(map(shortener(record), models)), 3)  # `listing` alone may cut what differs


def _leaders(compared: list[Comparison]) -> set[str]:
    """The models that share the best value of one metric. There are none if no direction is better."""
    better = compared[0].better
    values = {compared[0].first: compared[0].before} | {each.model: each.after for each in compared}
    least = min(figures.badness(value, better) for value in values.values())
    return {
        model
        for model, value in values.items()
        if better != "neither" and figures.badness(value, better) == least
    }


def _some_of(part: int, metrics: list[str]) -> str:
    if part == len(metrics):
        return metrics[0] if part == 1 else "both metrics" if part == 2 else f"all {part} metrics"
    return f"{part} of {plural(len(metrics), 'metric')}"


def worse_slices(record: Record) -> Iterator[str]:
    """The slice in which a rival loses most clearly to the first model, though it does not on the whole."""
    on_whole = {(each.model, each.metric) for each in record.comparisons if each.outcome == "worse"}
    for each in record.slice_comparisons:
        if each.outcome == "worse" and (each.model, each.metric) not in on_whole:
            own, other = (figures.figure(value, each.estimate) for value in (each.after, each.before))
            yield (
                f"Where {each.column} is {each.slice}, {each.model} is worse than {each.first}: "
                f"{each.metric} is {own} against {other}."
            )
            return
