"""The p-value of a difference between two models. It is for records; the interval decides."""

import math

import numpy as np

from tolok.core.spread import size_of
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.stats import deviations
from tolok.stats.estimate import Estimate
from tolok.stats.pairing import Model, by_unit


def paired_test(first: Model, other: Model, factor: float, difference: Estimate) -> tuple[float, str]:
    """The p-value, and the name of its test. All but McNemar's use the standard error of the interval."""
    from scipy import special

    (measure, tally), value = other, difference.value or 0.0
    state, variance = measure.state(tally), (difference.standard_error or 0.0) ** 2
    test, named = "paired t", None if difference.method == "paired-bootstrap" else measure.metric.paired_test
    if design := tally.design and tally.design.of(measure.metric.on_mix):
        size = min(each.effective_size for each in design.partitions)
    else:
        size = getattr(difference.uncertainty, "size", None) or size_of(state)
        if named == "mcnemar" and factor == 1 and _is_plain(other) and (counts := discordant(first, other)):
            return min(1.0, 2 * float(special.bdtr(min(counts), sum(counts), 0.5))), "exact McNemar"
        if named == "delong":
            test = "DeLong"
        elif named is None and isinstance(state, Outcomes) and difference.method != "paired-moments":
            test = "shared resamples"
    if variance <= 1e-24 * value**2 or size < 2:
        # Every unit moved alike, so only the signs are evidence.
        return (1.0 if value == 0 else min(1.0, 2 ** (1 - size))), test
    score = abs(value) / math.sqrt(variance)
    if test == "DeLong" and not tally.has_groups:
        return 2 * float(special.ndtr(-score)), test
    return 2 * float(special.stdtr(size - 1, -score * math.sqrt((size - 1) / size))), test


def holm(p_values: list[float]) -> list[float]:
    """Each p-value, raised so that the chance of any false claim stays at its level."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return raised[np.argsort(order)].tolist()


def _is_plain(model: Model) -> bool:
    """Whether the cases are independent, and weigh alike."""
    measure, tally = model
    if tally.has_groups:
        return False
    if tally.cases is None:
        return math.isclose(size_of(measure.state(tally)), tally.size)
    return tally.cases.weight is None or bool(np.ptp(tally.cases.weight) == 0)


def discordant(*models: Model) -> tuple[int, int] | None:
    """How many rows only the first model hit, and how many only the second, if each is a hit or a miss."""
    if found := models[1][1].paired:
        return found.discordant.get(models[1][0].text)
    hits = []
    for measure, tally in models:
        state = measure.state(tally.state(by_unit))
        if not isinstance(measure.raw(state), Ratio):
            return None
        hits.append(np.bincount(state.unit, deviations.per_outcome(measure, state).part))
    if not np.isin(hits, (0, 1)).all():
        return None
    return int((hits[0] > hits[1]).sum()), int((hits[1] > hits[0]).sum())
