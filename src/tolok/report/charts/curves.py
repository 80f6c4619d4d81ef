"""Charts of scores and ranks: what is gained and lost along a threshold, a K or an IoU."""

from collections.abc import Collection
from typing import Any

import numpy as np

from tolok.common.wording import exact, percent
from tolok.core.family import Columns
from tolok.report.charts.vega import (
    APART,
    COLOURS,
    FREE,
    INK,
    SHARE,
    Chart,
    amount,
    guide,
    in_order,
    labels,
    layer,
    lines,
)
from tolok.report.tables import Details, length, rows_of
from tolok.report.thresholds import chosen_threshold

POINTS = 400
TOP = "Share of the cases, highest scores first"
CROWDED = 0.05  # of the thresholds' range, if most of the recall is lost within it


def _commonest(table: Columns, details: Details) -> list[str]:
    """The classes to draw. A detector's are those with most objects, whether or not it found any."""
    classes = details.if_available("classes") if "interpolated" in table else None
    if classes is None:
        return list(dict.fromkeys(table["class"]))[: len(COLOURS)]
    objects = np.asarray(classes["objects"])
    most = np.argsort(-objects, kind="stable")[: min(len(COLOURS), np.count_nonzero(objects))]
    return [classes["class"][at] for at in sorted(most)]


def _curves(table: Columns, details: Details) -> dict[str, list[dict[str, Any]]]:
    """Evenly spaced rows of each class that is drawn, under its short name."""
    names, of_rows = _commonest(table, details), np.asarray(table["class"], object)
    short = labels([*(details.evidence.task.classes if details.evidence else ()), *names])
    curves = {}
    for name in names:
        run = np.flatnonzero(of_rows == name)
        kept = np.linspace(0, len(run) - 1, min(len(run), 2 * POINTS // min(len(names), 3))).round()
        curves[short[name]] = [row | {"class": short[name]} for row in rows_of(table, run[kept.astype(int)])]
    return curves


def _joined(curves: dict[str, list[dict[str, Any]]], **start: float) -> list[dict[str, Any]]:
    """The rows of all the curves, each led by its first with these values."""
    return [
        row
        for name, rows in curves.items()
        for row in ({"class": name, **next(iter(rows), {}), **start}, *rows)
    ]


def _which(curves: Collection[str], details: Details) -> str:
    known = len(details.evidence.task.classes) if details.evidence else 0
    is_part = len(curves) == len(COLOURS) < known
    return f" The {len(curves)} commonest of {known:,} classes are drawn." if is_part else ""


def roc(table: Columns, details: Details) -> Chart:
    curves = _curves(table, details)
    x, y = (
        amount("fpr", "False alarms, as a share of negatives", **SHARE),
        amount("recall", "Recall", **SHARE),
    )
    caption = "Each point is a threshold. The top left corner is perfect, and the diagonal is chance."
    layers = [guide(x, y, (0, 0), (1, 1)), lines(_joined(curves, fpr=0, recall=0), "class", x, y)]
    return Chart("ROC curve", caption + _which(curves, details), layers)


def precision_recall(table: Columns, details: Details) -> Chart:
    curves = _curves(table, details)
    nothing = {"recall": 0, "precision": 0, "interpolated": 0}
    unfound = [name for name, rows in curves.items() if not rows or rows[-1]["recall"] == 0]
    curves |= {name: [{"class": name, **nothing}] for name in unfound}
    rows = _joined(curves, recall=0)  # a curve's first precision holds from a recall of 0
    x, y = amount("recall", "Recall", **SHARE), amount("precision", "Precision", **SHARE)
    caption = "What finding more costs in false alarms. The top right corner is perfect."
    if "interpolated" in table:
        raw = lines(rows, "class", x, y, strokeWidth=1, strokeOpacity=0.4)
        layers = [lines(rows, "class", x, y | {"field": "interpolated"}, interpolate="step-before"), raw]
        caption += " Faint lines are raw; bold ones are interpolated, as AP counts them."
    else:
        layers = [lines(rows, "class", x, y, interpolate="step-before")]
    if unfound:
        layers.append(layer([nothing], "point", APART, x=x, y=y))
        caption += f" Nothing is found of {', '.join(unfound)}, so the triangle at 0 stands for a curve."
    return Chart("Precision against recall", caption + _which(curves, details), layers)


def gains(table: Columns, details: Details) -> Chart | None:
    if not np.isfinite(table["gain"]).any():
        return None
    curves = _curves(table, details)
    x, y = amount("top", TOP, **SHARE), amount("gain", "Share of the class that is found", **SHARE)
    caption = "What acting on only the highest scores would find. The diagonal is chance."
    if len(curves) == 1:
        (tenth,) = (row["gain"] for row in rows_of(table) if row["top"] == 0.1)
        caption += f" The top 10% of the cases hold {percent(tenth)} of the positives."
    layers = [guide(x, y, (0, 0), (1, 1)), lines(_joined(curves, top=0, gain=0), "class", x, y)]
    return Chart("Cumulative gains", caption + _which(curves, details), layers)


def lift(table: Columns, details: Details) -> Chart | None:
    if not np.isfinite(table["lift"]).any():
        return None
    curves = _curves(table, details)
    x, y = amount("top", TOP, **SHARE), amount("lift", "Lift")
    caption = "How many times more is found than in as many cases picked at random. The level line is chance."
    layers = [guide(x, y, (0, 1), (1, 1)), lines(_joined(curves), "class", x, y)]
    return Chart("Lift", caption + _which(curves, details), layers)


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
    is_crowded = _is_crowded(table)
    place = exact if is_crowded else float
    rows = [
        {"rate": name, "threshold": place(row["threshold"]), "value": row[name]}
        for name in ("recall", "precision")
        for row in rows_of(table)
    ]
    x, caption = amount("threshold", "Threshold", **FREE), "A higher threshold flags fewer cases."
    if is_crowded:
        x = in_order("threshold", "Threshold", list(map(exact, table["threshold"])))
        caption += " The scores crowd together, so the axis is stretched where they do."
    layers = [lines(rows, "rate", x, amount("value", **SHARE))]
    if (chosen := chosen_threshold(details)) is not None:
        layers.append(layer([{"threshold": place(chosen)}], "rule", {"color": INK}, x=x))
        caption += f" The upright line is the one in use, {exact(chosen)}."
    return Chart("Recall and precision by threshold", caption, layers)


def _is_crowded(table: Columns) -> bool:
    cuts, recall = np.asarray(table["threshold"]) / 2, np.asarray(table["recall"])  # halves cannot overflow
    falling = cuts[(recall < 0.9 * recall[0]) & (recall > 0.1 * recall[0])]
    overflows = np.ptp(cuts) > np.finfo(float).max / 4  # on an even axis, once that is rounded outward
    return bool(overflows or (len(falling) > 10 and np.ptp(falling) < CROWDED * np.ptp(cuts)))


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
