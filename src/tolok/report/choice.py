"""Which of several compared models to choose."""

from collections.abc import Iterator

from tolok.common.errors import listing
from tolok.common.wording import plural
from tolok.engine.record import Comparison, Record
from tolok.report import figures

MOST_TOLD = 2  # rivals; with more, the tables say how each one differs


def between_models(record: Record) -> tuple[str, list[str], list[str]]:
    """The choice, the reasons for it, and what to do."""
    first = record.comparisons[0].first
    outcomes = {
        model: {each.outcome for each in record.comparisons if each.model == model} for model in record.rivals
    }
    ahead = [model for model, own in outcomes.items() if "better" in own and "worse" not in own]
    mixed = [model for model, own in outcomes.items() if {"better", "worse"} <= own]
    reasons = [record.headline or ""] * (len(record.rivals) <= MOST_TOLD)
    if ahead:
        sentence, action = _winner(record, ahead)
    elif mixed:
        sentence = f"No model is better on every metric: {mixed[0]} has gains and losses against {first}."
        action = "Decide by the metric that matters most to you."
    elif not record.confidence:
        sentence = "These differences were not tested."
        action = "Turn the intervals on to see whether they could be chance."
    elif all("worse" in own for own in outcomes.values()):
        others = record.rivals[0] if len(outcomes) == 1 else "each of the others"
        sentence, action = f"{first} is better than {others}.", f"Keep {first}."
    else:
        sentence = f"No model is clearly better than {first}."
        action = f"Keep {first} for now. The models may still differ: a larger test set could show it."
    return sentence, reasons, [action]


def _winner(record: Record, ahead: list[str]) -> tuple[str, str]:
    """Of the models that beat the first and lose on nothing, the one that leads on most metrics."""
    first, metrics = (
        record.comparisons[0].first,
        list(dict.fromkeys(each.metric for each in record.comparisons)),
    )
    leaders = [_leader([each for each in record.comparisons if each.metric == name]) for name in metrics]
    best = max(ahead, key=leaders.count)
    gains = sum(each.outcome == "better" for each in record.comparisons if each.model == best)
    sentence = f"{best} is better than {first} on {_some_of(gains, metrics)}"
    sentence += ", and worse on none." if gains < len(metrics) else "."
    action = f"Check {best} against your targets, then switch to it."
    if others := [model for model in ahead if model != best]:
        sentence += f" Of all the models, it scores best on {_some_of(leaders.count(best), metrics)}."
        action += (
            f" To be sure that it also beats {listing(others, 3)}, compare them with it first in the list."
        )
    return sentence, action


def _leader(compared: list[Comparison]) -> str:
    """The rival with the best value of one metric."""
    return min(compared, key=lambda each: figures.badness(each.after, each.better)).model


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
