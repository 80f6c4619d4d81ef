"""Charts of how classes and kinds of error differ."""

import numpy as np

from tolok.common.wording import count, exact, number, plural
from tolok.core.family import Columns
from tolok.report import figures, grids
from tolok.report.charts.vega import Chart, bars, down_the_side, height_of, kind, label, labels, shaded
from tolok.report.tables import Details, length, rows_of
from tolok.report.thresholds import chosen_threshold

BARS = 15


def weakest(table: Columns, details: Details) -> Chart | None:
    score, short = grids.class_score(table), labels(table["class"])
    order = np.argsort(table[score], kind="stable")[: min(BARS, int(np.isfinite(table[score]).sum()))]
    rows = [
        {"name": short[row["class"]], "value": row[score], "text": number(row[score])}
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
    return Chart(f"{score.upper()} by class", caption, layers, height_of(len(rows)))


def error_counts(table: Columns, details: Details) -> Chart:
    rows = [
        {"name": row["error"], "value": row["count"], "text": count(row["count"])} for row in rows_of(table)
    ]
    missed, *alarms = table["count"]
    chosen = chosen_threshold(details) if details.if_available("errors") else None
    title = "Errors by kind" if chosen is None else f"Errors at a confidence of {exact(chosen)}"
    caption = (
        f"The model missed {plural(missed, 'object')}."
        f" The other bars are its {plural(sum(alarms), 'false alarm')}."
        " A box of the wrong class, or in the wrong place, can also leave its object missed."
    )
    return Chart(title, caption, bars(rows, "Errors", axis={"tickMinStep": 1}))


def error_costs(table: Columns, details: Details) -> Chart | None:
    if not np.isfinite(table["map_cost"]).all():
        return None
    rows = [
        {
            # These are fewer than the objects that are missed at a threshold, so they go by another name.
            "name": "never detected" if row["error"] == "missed" else row["error"],
            "value": row["map_cost"],
            "text": f"{row['map_cost']:.3f}",
        }
        for row in rows_of(table)
    ]
    caption = "How far mAP would rise if each kind of error were mended. It counts boxes of any confidence."
    return Chart("What the errors cost", caption, bars(rows, "mAP lost"))


def confusion(table: Columns, details: Details) -> Chart | None:
    if (whole := grids.square(table, 30)) is None:
        return None
    names = list(map(label, whole[0]))
    rows = [
        {"truth": truth, "predicted": predicted, "cases": n, "text": figures.cell("cases", n)}
        for truth, row in zip(names, whole[1], strict=True)
        for predicted, n in zip(names, row, strict=True)
        if n
    ]
    scale = {"domain": names}
    x, y = kind("predicted", "Predicted", scale=scale), down_the_side("truth", names, "Truth", scale=scale)
    return Chart("Confusion matrix", "Right answers lie on the diagonal.", shaded(rows, x, y))
