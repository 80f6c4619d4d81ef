"""A record's slices, with the weakest first and those that fall short marked."""

from collections.abc import Iterator
from typing import NamedTuple

from tolok.common.short_names import short_names
from tolok.common.wording import count, plural
from tolok.core.targets import Target
from tolok.engine.record import MetricValue, Record, SliceResult
from tolok.report import figures, grids
from tolok.report.grids import Grid
from tolok.report.naming import LONGEST_NAME

USUAL_METRICS = 4
MISSES, MAY_MISS, WEAKER = "misses the target", "may miss the target", "weaker than the whole"


class Slicing(NamedTuple):
    """The slices of one column that are shown."""

    title: str
    column: str
    metrics: list[str]  # the first orders them
    slices: list[SliceResult]
    marks: list[str]
    notes: list[str]


def slicings(record: Record, most: int = grids.MOST_ROWS) -> list[Slicing]:
    return [_slicing(record, each, most) for each in _by_column(record)]


def _by_column(record: Record) -> list[list[SliceResult]]:
    """Group the slices by column, without those that exist only for a target, which shows them already."""
    columns: dict[str, list[SliceResult]] = {}
    for each in record.slices:
        if not each.for_target:
            columns.setdefault(each.column, []).append(each)
    return list(columns.values())


def _metrics(record: Record, known: SliceResult) -> list[str]:
    """Those that were judged or asked for, or else the first few."""
    wanted = dict.fromkeys([*(each.metric for each in record.targets), *record.asked])
    return [name for name in wanted if name in known.metrics] or list(known.metrics)[:USUAL_METRICS]


def _slicing(record: Record, slices: list[SliceResult], most: int) -> Slicing:
    column, names = slices[0].column, _metrics(record, slices[0])
    lead = names[0]
    # Of too many, those that are surely poor; a tiny slice is often the lowest by luck.
    shown = sorted(slices, key=lambda each: figures.shortfall(each.metrics[lead]))[:most]
    shown.sort(key=lambda each: _weakest_first(each.metrics[lead]))
    reasons = {name: reason for each in shown for name in names if (reason := each.metrics[name].reason)}
    notes = [f"{name} is undefined where {reason}." for name, reason in reasons.items()]
    if len(shown) < len(slices):
        notes.append(f"The {most} weakest by {lead} of {len(slices):,} slices. {grids.for_all('slices')}")
    title = f"By {column}, weakest first" + (f", for {record.comparisons[0].first}" if record.rivals else "")
    return Slicing(title, column, names, shown, [_mark(record, each, lead) for each in shown], notes)


def _weakest_first(estimate: MetricValue) -> tuple[bool, float]:
    return estimate.value is None, -figures.badness(estimate.value, estimate.better)


def _missed(record: Record, own: SliceResult) -> Iterator[tuple[Target, bool]]:
    """Each target that the slice's value misses, and whether it does so beyond chance."""
    for target in (each.target for each in record.targets):
        estimate = own.metrics.get(target.metric) if target.factor is None else None
        if estimate and estimate.value is not None and not target.met_by(estimate.value):
            yield target, estimate.low is None or target.refuted_by(*estimate.interval)


def _is_weaker(record: Record, own: SliceResult, name: str) -> bool:
    estimate, whole = own.metrics[name], record.metrics[name]
    if estimate.low is None or whole.value is None or estimate.better == "neither":
        return False
    return figures.shortfall(estimate) < -figures.badness(whole.value, whole.better)


def _mark(record: Record, own: SliceResult, lead: str) -> str:
    if missed := [is_clear for _, is_clear in _missed(record, own)]:
        return MISSES if any(missed) else MAY_MISS
    return WEAKER * _is_weaker(record, own, lead)


def grid(record: Record, slicing: Slicing) -> Grid:
    names = short_names((each.value for each in slicing.slices), grids.LONGEST_CLASS)
    rows = [
        [
            names[each.value],
            count(each.n),
            *(
                show(each.metrics[name])
                for name in slicing.metrics
                for show in (figures.observed, figures.interval)
            ),
            mark,
        ]
        for each, mark in zip(slicing.slices, slicing.marks, strict=True)
    ]
    header = [
        slicing.column,
        record.units,
        *(each for name in slicing.metrics for each in (name, grids.level(record))),
        "",
    ]
    return Grid(header, rows, (1,), slicing.title, slicing.notes).without_empty_columns()


def cautions(record: Record) -> Iterator[str]:
    """For each column, a sentence on its weakest slice, if that falls short where the whole does not."""
    has_limit = {each.metric for each in record.targets if each.target.factor is None}
    for slices in _by_column(record):
        lead = _metrics(record, slices[0])[0]
        if sentence := _of_targets(record, slices) or (
            lead not in has_limit and _of_whole(record, slices, lead)
        ):
            yield sentence


def _of_targets(record: Record, slices: list[SliceResult]) -> str | None:
    open_ones = {
        each.require for each in record.targets if each.status != "fail" and each.per != slices[0].column
    }
    missed = [
        (not is_clear, -abs((each.metrics[target.metric].value or 0) - target.limit), at, target)
        for at, each in enumerate(slices)
        for target, is_clear in _missed(record, each)
        if target.text in open_ones
    ]
    if not missed:
        return None
    may_be_luck, _, at, target = min(missed, key=lambda each: each[:3])
    others = len({each[2] for each in missed}) - 1
    return (
        f"{_state(record, slices[at], target.metric, target)}, which misses the target {target.text}"
        f"{', though that could be bad luck' * may_be_luck}."
        + f" {plural(others, 'more slice')} {'falls' if others == 1 else 'fall'} short."
        * (others > 0)
    )


def _of_whole(record: Record, slices: list[SliceResult], name: str) -> str | None:
    weakest, whole = min(slices, key=lambda each: figures.shortfall(each.metrics[name])), record.metrics[name]
    if not _is_weaker(record, weakest, name):
        return None
    return f"{_state(record, weakest, name)}, against {figures.figure(whole.value, whole)} on the whole."


def _state(record: Record, own: SliceResult, name: str, target: Target | None = None) -> str:
    value = figures.figure(own.metrics[name].value, own.metrics[name], target)
    short = short_names((each.value for each in record.slices if each.column == own.column), LONGEST_NAME)
    return f"Where {own.column} is {short[own.value]} ({plural(own.n, record.unit)}), {name} is {value}"
