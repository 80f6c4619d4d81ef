"""Charts of scores and ranks: what is gained and lost along a threshold, a K or an IoU."""

from typing import Any

import numpy as np

from tolok.core.family import Columns
from tolok.report.charts.vega import COLOURS, FREE, INK, SHARE, Chart, amount, guide, layer, lines
from tolok.report.tables import Details, length, rows_of
from tolok.report.thresholds import chosen_threshold

POINTS = 400


def _thinned(table: Columns) -> list[dict[str, Any]]:
    """Evenly spaced rows of the classes that have most."""
    labels = np.asarray(table["class"], object)
    runs = np.split(np.arange(len(labels)), np.flatnonzero(labels[1:] != labels[:-1]) + 1)
    longest = sorted(sorted(runs, key=len, reverse=True)[: len(COLOURS)], key=lambda run: run[0])
    kept = [
        run[np.unique(np.linspace(0, len(run) - 1, 2 * POINTS // min(len(longest), 3)).astype(int))]
        for run in longest
    ]
    return rows_of(table, (at for run in kept for at in run))


def _which(rows: list[dict[str, Any]], details: Details) -> str:
    shown, known = (
        len({row["class"] for row in rows}),
        len(details.evidence.task.classes) if details.evidence else 0,
    )
    return f" The {shown} commonest of {known:,} classes are drawn." if shown == len(COLOURS) < known else ""


def roc(table: Columns, details: Details) -> Chart:
    rows = _thinned(table)
    origins = [{"class": name, "fpr": 0, "recall": 0} for name in dict.fromkeys(row["class"] for row in rows)]
    x, y = (
        amount("fpr", "False alarms, as a share of negatives", **SHARE),
        amount("recall", "Recall", **SHARE),
    )
    caption = "Each point is a threshold. The top left corner is perfect, and the diagonal is chance."
    layers = [guide(x, y, (0, 0), (1, 1)), lines(origins + rows, "class", x, y)]
    return Chart("ROC curve", caption + _which(rows, details), layers)


def precision_recall(table: Columns, details: Details) -> Chart:
    rows = _thinned(table)
    # A curve's first precision holds from a recall of 0.
    rows = [*{row["class"]: row | {"recall": 0} for row in reversed(rows)}.values()][::-1] + rows
    x, y = amount("recall", "Recall", **SHARE), amount("precision", "Precision", **SHARE)
    caption = "What finding more costs in false alarms. The top right corner is perfect."
    if "interpolated" in table:
        raw = lines(rows, "class", x, y, strokeWidth=1, strokeOpacity=0.4)
        layers = [lines(rows, "class", x, y | {"field": "interpolated"}, interpolate="step-before"), raw]
        caption += " Faint lines are raw; bold ones are interpolated, as AP counts them."
    else:
        layers = [lines(rows, "class", x, y, interpolate="step-before")]
    return Chart("Precision against recall", caption + _which(rows, details), layers)


def calibration(table: Columns, details: Details) -> Chart:
    rows = rows_of(table)
    x, y = amount("stated", "Stated probability", **SHARE), amount("observed", "How often it was so", **SHARE)
    size = amount("cases", scale={"range": [20, 320]}, legend=None)
    layers = [
        guide(x, y, (0, 0), (1, 1)),
        layer(rows, "line", {"strokeWidth": 1.5}, x=x, y=y),
        layer(rows, "circle", {"opacity": 1}, x=x, y=y, size=size),
    ]
    caption = "On the diagonal, a stated 80% comes true 80% of the time. Larger dots hold more cases."
    return Chart("Calibration", caption, layers)


def thresholds(table: Columns, details: Details) -> Chart:
    rows = [
        {"rate": name, "threshold": row["threshold"], "value": row[name]}
        for name in ("recall", "precision")
        for row in rows_of(table)
    ]
    x = amount("threshold", "Threshold", **FREE)
    layers = [lines(rows, "rate", x, amount("value", **SHARE))]
    caption = "A higher threshold flags fewer cases."
    if (chosen := chosen_threshold(details)) is not None:
        layers.append(layer([{"threshold": chosen}], "rule", {"color": INK}, x=x))
        caption += f" The upright line is the one in use, {chosen:g}."
    return Chart("Recall and precision by threshold", caption, layers)


def at_k(table: Columns, details: Details) -> Chart:
    rows = rows_of(table)
    drawn, ks = list(dict.fromkeys(table["metric"]))[: len(COLOURS)], sorted({row["k"] for row in rows})
    scale = {"type": "log" if ks[-1] > 30 else "linear", "nice": False, "zero": False}
    x = amount("k", "K, the length of the list", scale=scale, axis={"values": ks, "format": "d"})
    layers = [lines([row for row in rows if row["metric"] in drawn], "metric", x, amount("value", **SHARE))]
    return Chart("Each metric against K", "What a longer or a shorter list would score.", layers)


def ap_by_iou(table: Columns, details: Details) -> Chart | None:
    if length(table) < 2:
        return None
    x = amount("iou", "Overlap (IoU) that a box must reach", scale={"zero": False, "nice": False})
    line = layer(
        rows_of(table), "line", {"point": True}, x=x, y=amount("map", "mAP", scale={"domain": [0, 1]})
    )
    return Chart(
        "mAP by IoU", "A steep fall means that objects are found, but their boxes are loose.", [line]
    )
