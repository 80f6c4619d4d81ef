"""Charts of predicted numbers and their errors. Outliers are set apart, so that they flatten nothing."""

import numpy as np

from tolok.common.bins import usual_range
from tolok.common.wording import count, number, plural
from tolok.core.family import Columns
from tolok.report.charts.vega import (
    APART,
    COLOURS,
    FREE,
    INK,
    MUTED,
    Chart,
    Spec,
    amount,
    guide,
    in_order,
    labels,
    layer,
)
from tolok.report.tables import Details, length, rows_of

ERROR = "Predicted minus actual"
DENSITY = amount("cases", scale={"type": "sqrt", "range": [8, 70]}, legend=None)


def _quantity(details: Details) -> str:
    """Name what is predicted by its column, which is all that is known of its unit."""
    name = details.evidence and details.evidence.settings.truth_col
    return f" ({name})" if name else ""


def _dots(table: Columns, x: Spec, y: Spec) -> list[Spec]:
    rows = rows_of(table)
    return [
        layer((row for row in rows if not row["outlier"]), "circle", x=x, y=y, size=DENSITY),
        layer((row for row in rows if row["outlier"]), "point", APART, x=x, y=y),
    ]


def _outliers(table: Columns, details: Details) -> str:
    if not (held := sum(row["cases"] for row in rows_of(table) if row["outlier"])):
        return ""
    cases = f"a weight of {count(held)}" if details.record.weighted else plural(held, "case")
    return f" Far beyond the axes, and set apart as triangles at the edge: {cases}."


def predicted(table: Columns, details: Details) -> Chart:
    values = np.append(table["actual"], table["predicted"])
    low, high = values.min(), values.max()
    x, y = (amount(name, name.capitalize() + _quantity(details), **FREE) for name in ("actual", "predicted"))
    caption = "A perfect model lies on the diagonal. Larger dots hold more cases." + _outliers(table, details)
    return Chart(
        "Predicted against actual", caption, [guide(x, y, (low, low), (high, high)), *_dots(table, x, y)]
    )


def residuals(table: Columns, details: Details) -> Chart:
    x, y = amount("predicted", "Predicted" + _quantity(details), **FREE), amount("error", ERROR)
    caption = "A curve or a funnel shows where the model is biased, or less sure." + _outliers(table, details)
    return Chart(
        "Residuals", caption, [layer([{"error": 0}], "rule", {"color": MUTED}, y=y), *_dots(table, x, y)]
    )


def error_spread(table: Columns, details: Details) -> Chart:
    usual = [row for row in rows_of(table) if not row["outlier"]]
    right = [row for row in usual if row["low"] == row["high"]]
    edges = usual[0]["low"], usual[-1]["high"]
    margin = (edges[1] - edges[0] or 1) / 12
    far = [
        row | {"low": edges[1] + margin if at else edges[0] - margin, "extreme": row["high" if at else "low"]}
        for at, row in enumerate(rows_of(table))
        if row["outlier"]
    ]
    x, y = amount("low", ERROR + _quantity(details), axis={"tickCount": 6}), amount("cases", "Cases")
    layers = [
        layer(
            (row for row in usual if row not in right),
            "bar",
            x=x | {"bin": "binned"},
            x2={"field": "high"},
            y=y,
        ),
        layer([{"low": 0}], "rule", {"color": INK}, x=x),
        layer(right, "rule", {"color": COLOURS[2], "strokeWidth": 7}, x=x, y=y, y2={"datum": 0}),
        layer(far, "point", APART, x=x, y=y),
    ]
    caption = "To the right of the line, the model predicted too much."
    caption += " The green bar on it is exactly right." * bool(right) + _outliers(table, details)
    if far:
        caption += f" The errors reach {' and '.join(number(row['extreme'], 3) for row in far)}."
    return Chart("Spread of the errors", caption, layers)


def over_time(table: Columns, details: Details) -> Chart | None:
    if length(table) < 2:
        return None
    names = labels(table["from"])
    lows, highs = zip(
        *(usual_range(np.array(table[name])) for name in ("low", "median", "high")), strict=True
    )
    low, high = min(*lows, 0), max(*highs, 0)
    rows: list[Spec] = [row | {"from": names[row["from"]]} for row in rows_of(table)]
    far = [
        row | {"median": row[end]} for row in rows for end in ("low", "high") if not low <= row[end] <= high
    ]
    x = in_order("from", "Start of the period", list(names.values()))
    y = amount(
        "median", ERROR + _quantity(details), scale={"domain": [low, high], "clamp": True, "nice": True}
    )
    layers = [
        layer(rows, "area", {"opacity": 0.18}, x=x, y=y | {"field": "low"}, y2={"field": "high"}),
        layer([{"median": 0}], "rule", {"color": INK}, y=y),
        layer(rows, "line", {"strokeWidth": 2}, x=x, y=y),
        layer(far, "point", APART, x=x, y=y),
    ]
    caption = "The line is each period's median error, and the band holds 8 in 10 of its errors. "
    caption += "Above 0, the model predicted too much."
    return Chart(
        "Errors along time", caption + " A triangle marks errors far beyond the axis." * bool(far), layers
    )
