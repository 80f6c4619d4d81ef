"""Charts of where the cases fall, and of how classes and past checks differ."""

import math

import numpy as np

from tolok.common.wording import count, number
from tolok.core.family import Columns
from tolok.report import figures, grids
from tolok.report.charts.vega import (
    COLOURS,
    FREE,
    HEIGHT,
    INK,
    MUTED,
    Chart,
    amount,
    bars,
    guide,
    kind,
    label,
    layer,
    lines,
)
from tolok.report.tables import Details, length, rows_of

BARS, BAR_HEIGHT = 15, 26
HISTOGRAMS = 4
PAST_CHECKS = 30
DENSITY = amount("cases", scale={"type": "sqrt", "range": [8, 70]}, legend=None)


def _quantity(details: Details) -> str:
    """Name what is predicted by its column, which is all that is known of its unit."""
    name = details.evidence and details.evidence.settings.truth_col
    return f" ({name})" if name else ""


def _crowding(details: Details) -> str:
    return " Larger dots hold more cases." + (
        " The rarest extremes are drawn at the edge." if details.record.n >= 1000 else ""
    )


def predicted(table: Columns, details: Details) -> Chart:
    rows = rows_of(table)
    values = [row[name] for row in rows for name in ("actual", "predicted")]
    low, high = min(values), max(values)
    x, y = (amount(name, name.capitalize() + _quantity(details), **FREE) for name in ("actual", "predicted"))
    layers = [guide(x, y, (low, low), (high, high)), layer(rows, "circle", x=x, y=y, size=DENSITY)]
    return Chart(
        "Predicted against actual", "A perfect model lies on the diagonal." + _crowding(details), layers
    )


def residuals(table: Columns, details: Details) -> Chart:
    x, y = (
        amount("predicted", "Predicted" + _quantity(details), **FREE),
        amount("error", "Predicted minus actual"),
    )
    layers = [
        layer([{"error": 0}], "rule", {"color": MUTED}, y=y),
        layer(rows_of(table), "circle", x=x, y=y, size=DENSITY),
    ]
    return Chart("Residuals", "A curve or a funnel shows where the model is biased, or less sure.", layers)


def error_spread(table: Columns, details: Details) -> Chart:
    x = amount("low", "Predicted minus actual" + _quantity(details), bin="binned", axis={"tickCount": 6})
    layers = [
        layer(rows_of(table), "bar", x=x, x2={"field": "high"}, y=amount("cases", "Cases")),
        layer([{"low": 0}], "rule", {"color": INK}, x=amount("low", x["title"])),
    ]
    return Chart("Spread of the errors", "To the right of the line, the model predicted too much.", layers)


def spread(table: Columns, details: Details) -> Chart:
    """A histogram for each of the first few metrics."""
    names, units = list(dict.fromkeys(table["metric"]))[:HISTOGRAMS], details.record.units
    y = amount("cases", axis={"tickCount": 2, "tickMinStep": 1})
    panels = [
        layer(
            (row for row in rows_of(table) if row["metric"] == name),
            "bar",
            x=amount("low", bin="binned", axis={"labels": name == names[-1]}),
            x2={"field": "high"},
            y=y,
        )
        | {"title": {"text": label(name), "fontSize": 12, "frame": "group", "offset": 2}}
        for name in names
    ]
    caption = f"How many {units} have each value. A good mean can hide some that are served badly."
    return Chart(f"Spread over {units}", caption, panels, 200 // len(names), stacked=True)


def classes(table: Columns, details: Details) -> Chart | None:
    score = grids.class_score(table)
    order = np.argsort(table[score], kind="stable")[: min(BARS, int(np.isfinite(table[score]).sum()))]
    rows = [
        {"name": row["class"], "value": row[score], "text": number(row[score])}
        for row in rows_of(table, order)
    ]
    if not rows:
        return None
    caption = (
        "The weakest class first."
        if length(table) <= BARS
        else f"The {len(rows)} weakest of {length(table):,} classes."
    )
    layers = bars(rows, score.upper(), scale={"domain": [0, 1]})
    return Chart(
        f"{score.upper()} by class", caption, layers, max(BAR_HEIGHT * len(rows), min(HEIGHT, 60 * len(rows)))
    )


def errors(table: Columns, details: Details) -> Chart | None:
    if not np.isfinite(table["map_cost"]).all():
        return None
    rows = [
        {
            "name": row["error"],
            "value": row["map_cost"],
            "text": f"{row['map_cost']:.3f} ({count(row['count'])})",
        }
        for row in rows_of(table)
    ]
    caption = "How far mAP would rise if each kind of error were mended, with the number of errors."
    return Chart("What the errors cost", caption, bars(rows, "mAP lost"))


def confusion(table: Columns, details: Details) -> Chart | None:
    if (whole := grids.square(table, 30)) is None:
        return None
    rows = [row | {"text": figures.cell("cases", row["cases"])} for row in rows_of(table)]
    scale = {"domain": [label(each) for each in whole[0]]}
    x, y = kind("predicted", "Predicted", scale=scale), kind("truth", "Truth", scale=scale)
    shade = amount("cases", scale={"range": [0.08, 0.6]}, legend=None)
    layers = [
        layer(rows, "rect", x=x, y=y, opacity=shade),
        layer(rows, "text", {"color": INK}, x=x, y=y, text={"field": "text"}),
    ]
    return Chart("Confusion matrix", "Right answers lie on the diagonal.", layers)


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
            {"color": COLOURS[0], "opacity": 0.5, "strokeWidth": 3},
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
