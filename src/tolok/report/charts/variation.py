"""Charts of how a metric varies: over the cases, between groups, and from check to check."""

import math

from tolok.common import wording
from tolok.core.family import Columns
from tolok.report.charts.vega import (
    COLOURS,
    FREE,
    INK,
    LONGEST_TITLE,
    Chart,
    Spec,
    amount,
    down_the_side,
    height_of,
    labels,
    layer,
    lines,
)
from tolok.report.tables import Details, rows_of
from tolok.tasks.catalogue import measures

HISTOGRAMS = 4
GROUPS = 16
PAST_CHECKS = 30
INTERVAL = {"color": COLOURS[0], "opacity": 0.5, "strokeWidth": 3}


def spread(table: Columns, details: Details) -> Chart:
    """A histogram for each of the first few metrics."""
    names, units = list(dict.fromkeys(table["metric"]))[:HISTOGRAMS], details.record.units
    titles = labels(names, LONGEST_TITLE)
    y = amount("cases", axis={"tickCount": 2, "tickMinStep": 1})
    panels = [
        layer(
            (row for row in rows_of(table) if row["metric"] == name),
            "bar",
            x=amount("low", bin="binned", axis={"labels": name == names[-1]}),
            x2={"field": "high"},
            y=y,
        )
        | {"title": {"text": titles[name], "fontSize": 12, "frame": "group", "offset": 2}}
        for name in names
    ]
    caption = f"How many {units} have each value. A good mean can hide some that are served badly."
    return Chart(f"Spread over {units}", caption, panels, 200 // len(names), stacked=True)


def gaps(table: Columns, details: Details) -> Chart | None:
    """A metric in each group, lowest first, with the gap shaded."""
    every, short = rows_of(table), labels(table["slice"])
    known = sorted((row for row in every if row["value"] is not None), key=lambda row: row["value"])
    if len(known) < 2 or details.evidence is None:
        return None
    lowest, highest = known[0], known[-1]
    rows = known if len(known) <= GROUPS else known[: GROUPS // 2] + known[-GROUPS // 2 :]
    rows = [row | {"slice": short[row["slice"]]} for row in rows]
    as_percent = measures(details.evidence.task, [lowest["metric"]])[0].metric.percent
    x = amount(
        "value",
        lowest["metric"],
        axis={"format": "~%", "tickCount": 3} if as_percent else {"tickCount": 3},
        **FREE,
    )
    names = [row["slice"] for row in rows]
    y = down_the_side("slice", names, scale={"domain": names})
    spans, is_open = _closed([row for row in rows if row["low"] is not None])
    band = [{"value": lowest["value"], "high": highest["value"]}]
    layers = [
        layer(band, "rect", {"opacity": 0.12}, x=x, x2={"field": "high"}),
        layer(spans, "rule", INTERVAL, x=x | {"field": "low"}, x2={"field": "high"}, y=y),
        layer(rows, "circle", {"size": 70, "opacity": 1}, x=x, y=y),
    ]
    low, high = (
        f"{wording.amount(row['value'], as_percent)} for {short[row['slice']]} "
        f"({wording.plural(row['n'], details.record.unit)})"
        for row in (lowest, highest)
    )
    caption = f"The shaded gap runs from {low} to {high}."
    if spans:
        caption += " The lines are the groups' own intervals."
        caption += " Those that run furthest have no end." * is_open
    if len(rows) < len(known):
        caption += f" The {GROUPS // 2} lowest and highest of {len(known):,} groups are drawn."
    if undefined := len(every) - len(known):
        caption += f" The metric is undefined in {wording.plural(undefined, 'more group')}."
    return Chart(
        f"The gap in {lowest['metric']} by {lowest['column']}", caption, layers, height_of(len(rows))
    )


def _closed(rows: list[Spec]) -> tuple[list[Spec], bool]:
    """The intervals with their infinite ends brought to just beyond the rest, and whether there were any."""
    ends = [row[name] for row in rows for name in ("low", "value", "high")]
    finite = list(filter(math.isfinite, ends)) or [0.0]
    margin = (max(finite) - min(finite)) / 4
    low, high = min(finite) - margin, max(finite) + margin
    closed = [row | {"low": max(row["low"], low), "high": min(row["high"], high)} for row in rows]
    return closed, closed != rows


def history(_: Columns, details: Details) -> Chart | None:
    """The first target's metric over the last checks."""
    runs = details.record.history
    if len(runs) < 2:
        return None
    target = details.record.targets[0].target
    name = target.metric
    values = [(at + 1, run.values.get(name)) for at, run in enumerate(runs)][-PAST_CHECKS:]
    rows = [
        {"check": at, "metric": name, "value": each.value, "low": each.low, "high": each.high}
        for at, each in values
        if each is not None and each.value is not None and math.isfinite(each.value)
    ]
    axis = {"format": "~%"} if details.record.metrics[name].percent else {}
    x = {
        "field": "check",
        "type": "ordinal",
        "title": "Check",
        "axis": {"labelAngle": 0, "labelOverlap": True},
    }
    y = amount("value", name, axis=axis, **FREE)
    spans = [row for row in rows if None not in (row["low"], row["high"])]
    layers = [
        layer(
            spans,
            "rule",
            INTERVAL,
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        lines(rows, "metric", x, y),
        layer(rows, "circle", {"size": 60, "opacity": 1}, x=x, y=y),
    ]
    caption = "Each check with its interval; this one is last."
    if target.factor is None and target.per is None:
        layers.append(layer([{"value": target.limit}], "rule", {"color": INK}, y=y))
        caption += " The level line is today's target."
    return Chart(f"{name} over the checks", caption, layers)
