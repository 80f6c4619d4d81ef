"""Compare models on the same cases, and say it plainly."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from msgspec import structs

from tolok.common.wording import amount, plural
from tolok.core.categories import split_request
from tolok.core.evidence import Evidence
from tolok.core.metric import BoundMetric
from tolok.core.slices import Slice, for_slices, slice_of
from tolok.core.tally import Tally
from tolok.core.targets import Target, asked_in
from tolok.engine.gate.judge import step_down
from tolok.engine.record import Comparison, SliceComparison, interval_of
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import point_estimate
from tolok.stats.paired import Difference, difference
from tolok.stats.paired_tests import holm
from tolok.stats.pairing import Model
from tolok.tasks.catalogue import family, measures

CHANCE = "could be chance"


class Pairing(NamedTuple):
    """Two models' tallies of the same cases."""

    name: str  # of the other model
    first: Tally
    other: Tally


def compare_tallies(
    first_name: str, first: Tally, others: Mapping[str, Tally], names: list[str]
) -> list[Comparison]:
    """Each other model against the first, on each metric. Holm's correction is across the models."""
    return _compared(first_name, [Pairing(model, first, tally) for model, tally in others.items()], names)


def compare_slices(first_name: str, evidence: Evidence) -> list[SliceComparison]:
    """Each other model against the first, within each slice. Holm's correction is across the slices too."""
    found = []
    for slices in _asked_slices(evidence).values():
        members = [each.rows for each in slices if each.rows is not None]
        pairs = []
        for model, tally in evidence.rivals.items():
            cases = for_slices(tally.rows(), members)
            pairs += [
                (each, Pairing(model, each.tally, slice_of(cases, rows)))
                for each, rows in zip(slices, members, strict=True)
            ]
        found += _within(first_name, pairs, evidence.compared)
    return found


def against_baseline(evidence: Evidence) -> tuple[list[Comparison], list[SliceComparison]]:
    """The model against its baseline: on the whole test set, and within the slices of `by`."""
    assert evidence.baseline is not None and evidence.inputs.baseline is not None
    source, baseline = evidence.inputs.pred, evidence.inputs.baseline.name
    name = source.name if source is not None and source.path and source.name != "-" else "model"
    within = []
    for by, slices in _asked_slices(evidence).items():
        tallies = evidence.beside_baseline(by)
        pairs = [(each, Pairing(name, *tallies[each.value])) for each in slices]
        within += _within(baseline, pairs, compared_within_slices(evidence))
    return compare_tallies(baseline, evidence.baseline, {name: evidence.tally}, evidence.compared), within


def compared_within_slices(evidence: Evidence) -> list[str]:
    """The metrics that were judged or asked for, or else the first. A slice is not cut again for a gap."""
    shared = [each.text for each in measures(evidence.task, evidence.compared) if each.inner is None]
    return [name for name in shared if name in asked_in(evidence.settings)] or shared[:1]


def _asked_slices(evidence: Evidence) -> dict[str, list[Slice]]:
    return {by: [each for each in evidence.slices if each.by == by] for by in evidence.settings.by}


def _within(first_name: str, pairs: list[tuple[Slice, Pairing]], names: list[str]) -> list[SliceComparison]:
    compared = _compared(first_name, [pair for _, pair in pairs], names)
    return [
        SliceComparison(column=each.column, slice=each.value, n=each.size, **structs.asdict(own))
        for ((each, _), _), own in zip(product(pairs, names), compared, strict=True)
    ]


def _compared(first_name: str, pairs: list[Pairing], names: list[str]) -> list[Comparison]:
    """Each pair on each metric, corrected across the pairs."""
    confidence = pairs[0].first.task.settings.level
    found = {}
    for name in names:
        models = [(model, _model(first, name), _model(other, name)) for model, first, other in pairs]
        differences = [difference(base, own) for _, base, own in models]
        shown = step_down([each.estimate for each in differences], _excludes_zero, confidence)
        adjusted = iter(holm([each.p_value for each in differences if each.p_value is not None]))
        for at, ((model, base, own), raw) in enumerate(zip(models, differences, strict=True)):
            p_value = None if raw.p_value is None else next(adjusted)
            found[at, name] = _described(first_name, base, model, own, raw, shown[at], p_value)
    return [found[at, name] for at in range(len(pairs)) for name in names]


def summary(comparisons: list[Comparison], first: Tally, others: Mapping[str, Tally]) -> str:
    """A sentence per model: what changed in counts, and which differences are more than chance."""
    sentences = []
    for name, tally in others.items():
        own = [each for each in comparisons if each.model == name]
        sides = {
            side: [each.metric for each in own if each.outcome == side]
            for side in ("better", "worse", "higher", "lower")
        }
        shown = [f"{side} on {_some(names, len(own))}" for side, names in sides.items() if names]
        rest = CHANCE if any(each.outcome == CHANCE for each in own) else own[0].outcome
        parts = [
            family(first.task.name).changes(first, tally),
            *(shown or [rest if rest != CHANCE else f"the difference {rest}"]),
        ]
        sentences.append(f"{name} against {own[0].first}: {'; '.join(filter(None, parts))}.")
    return " ".join(sentences)


def left_open(compared: Sequence[SliceComparison], targets: Sequence[Target]) -> list[str]:
    """What a pass does not prove of the slices in which the model was set against its baseline."""
    relative = [each for each in targets if each.factor is not None]
    judged = {(split_request(each.per)[0], each.metric) for each in relative if each.per}
    left = [each for each in compared if (each.column, each.metric) not in judged]
    if worse := list(dict.fromkeys((each.column, each.slice) for each in left if each.outcome == "worse")):
        others = f", and in {plural(len(worse) - 1, 'more slice')}" * (len(worse) > 1)
        return ["But the model is worse than the baseline where {} is {}{}.".format(*worse[0], others)]
    if left and any(each.per is None for each in relative):
        return [f"That holds on the whole, and was not judged for each {left[0].column}."]
    return []


def differences_for(target: Target, evidence: Evidence) -> list[tuple[str | None, Estimate]]:
    """The model minus the baseline, on the whole test set or on each slice."""
    assert target.factor is not None
    return [
        (value, difference(_model(old, target.metric), _model(new, target.metric), target.factor).estimate)
        for value, (old, new) in evidence.beside_baseline(target.per).items()
    ]


def _some(names: list[str], among: int) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} of {among} metrics"


def _model(tally: Tally, name: str) -> Model:
    return measures(tally.task, [name])[0], tally


def _excludes_zero(low: float, high: float) -> bool:
    return low > 0 or high < 0


def _described(
    first_name: str,
    first: Model,
    name: str,
    model: Model,
    raw: Difference,
    estimate: Estimate,
    p_value: float | None,
) -> Comparison:
    measure = model[0]
    before, after = (point_estimate(each, each.state(tally)).value for each, tally in (first, model))
    outcome = _outcome(measure, estimate, before, after)
    if before is None or after is None:
        sentence = f"{measure} cannot be compared: {estimate.reason}."
    else:
        old, new = (amount(value, measure.metric.percent) for value in (before, after))
        sentence = f"{measure} goes from {old} to {new}; {outcome}."
    return Comparison(
        model=name,
        first=first_name,
        metric=measure.text,
        before=before,
        after=after,
        difference=estimate.value,
        p_value=p_value,
        p_unadjusted=raw.p_value,
        test=raw.test,
        outcome=outcome,
        sentence=sentence,
        **interval_of(estimate),
    )


def _outcome(measure: BoundMetric, estimate: Estimate, before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return "undefined"
    if estimate.low is None:
        return "not tested"
    if not _excludes_zero(*estimate.interval):
        return CHANCE
    if measure.metric.better == "neither":
        return "higher" if after > before else "lower"
    return "better" if measure.metric.badness(after) < measure.metric.badness(before) else "worse"
