"""A detector's tables and curves. Those that depend on one IoU use the task's."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.family import Columns, TableMaker
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.tasks.detection import drawing, mistakes, states
from tolok.tasks.detection.cases import matcher_of
from tolok.tasks.detection.formats.folders import pictures_in
from tolok.tasks.detection.formats.pairing import look_up
from tolok.tasks.detection.formats.parsed import RELATIVE_REACH
from tolok.tasks.detection.geometry.base import offsets
from tolok.tasks.detection.matcher import EXCUSED, FALSE_ALARM, HIT, Matcher
from tolok.tasks.detection.scene import FREQUENCIES, Side
from tolok.tasks.detection.task import Detection, detection_of

BOX = ("left", "top", "width", "height")
PICTURES = 12


def _parts(tally: Tally) -> tuple[Detection, Matcher, Array]:
    """The task, the matcher and the names of the classes."""
    matcher = matcher_of(tally)
    return detection_of(tally), matcher, np.array(matcher.scene.classes, object)


def rates(counts: Counts) -> dict[str, Floats]:
    tp, fp, fn = (np.asarray(each).astype(np.int64) for each in counts[:3])
    with np.errstate(all="ignore"):
        shares = {"precision": tp / (tp + fp), "recall": tp / (tp + fn), "f1": 2 * tp / (2 * tp + fp + fn)}
    return {"tp": tp, "fp": fp, "fn": fn, **shares}


def _ap(tally: Tally, iou: float | None) -> Floats:
    thresholds, steps = matcher_of(tally).protocol.locate(iou)
    return tally.state(states.precisions, thresholds, "all").values()[:, steps]


def classes(tally: Tally) -> Columns:
    """Each class that has an object or a detection."""
    task, matcher, names = _parts(tally)
    objects, detections = matcher.objects_per_class(), np.diff(matcher.ranking().starts)
    table = {"class": names, "objects": objects, "detections": detections}
    if task.frequencies:
        words = {letter: word for word, letter in FREQUENCIES.items()}
        table["frequency"] = np.array(
            [words.get(task.frequencies.get(name, ""), "") for name in names], object
        )
    if task.scored:
        table["ap"] = _ap(tally, None).mean(axis=1)
        if matcher.protocol.thresholds != (task.iou,):
            table[f"ap@{task.iou:g}"] = _ap(tally, task.iou)[:, 0]
    if task.settings.threshold is not None or not task.scored:
        table |= rates(states.class_counts(matcher, task.iou, task.cut_off))
    return {name: values[objects + detections > 0] for name, values in table.items()}


def ap_by_iou(tally: Tally) -> Columns:
    _, matcher, _ = _parts(tally)
    ap = _ap(tally, None)[matcher.objects_per_class() > 0]
    mean = ap.mean(axis=0) if len(ap) else np.full(ap.shape[1], np.nan)
    return {"iou": np.round(matcher.protocol.thresholds, 12), "map": mean}


def _running(matcher: Matcher, iou: float, ranks: Ints) -> tuple[Ints, Floats, Floats]:
    """The class of some ranked detections, and its precision and recall after each of them."""
    outcome, label = matcher.outcomes(iou, True), matcher.labels(ranks)
    sums = (offsets(outcome == kind) for kind in (HIT, FALSE_ALARM))
    tp, fp = (total[1:].take(ranks) - total[matcher.ranking().starts].take(label) for total in sums)
    with np.errstate(invalid="ignore"):
        return label, tp / (tp + fp), tp / matcher.objects_per_class().take(label)


def precision_recall(tally: Tally) -> Columns:
    """The raw curve of each class, and the best precision at that recall or beyond."""
    task, matcher, names = _parts(tally)
    has_objects = np.repeat(matcher.objects_per_class() > 0, np.diff(matcher.ranking().starts))
    ranks = np.flatnonzero((matcher.outcomes(task.iou, True) <= HIT) & has_objects)
    label, precision, recall = _running(matcher, task.iou, ranks)
    cuts = np.flatnonzero(np.diff(label)) + 1
    best = [
        np.maximum.accumulate(values[::-1])[::-1][np.searchsorted(reached, reached)]
        for values, reached in zip(np.split(precision, cuts), np.split(recall, cuts), strict=True)
    ]
    return {
        "class": names[label],
        "threshold": matcher.ranking().score[ranks],
        "recall": recall,
        "precision": precision,
        "interpolated": np.concatenate(best),
    }


def thresholds(tally: Tally) -> Columns:
    task, matcher, _ = _parts(tally)
    scores, counts = states.sweep(matcher, task.iou)
    return {"threshold": scores, **rates(counts)}


def detections(tally: Tally) -> Columns:
    """The ranked list that explains each class's AP."""
    task, matcher, names = _parts(tally)
    ranking, diagnosis = matcher.ranking(), mistakes.diagnose(matcher, task.iou)
    label, precision, recall = _running(matcher, task.iou, np.arange(len(ranking.rows)))
    reason = np.array(mistakes.REASONS, object)[diagnosis.reason]
    reason[(diagnosis.reason == EXCUSED) & ~matcher.verified()] = "class not fully labelled"
    return {
        "class": names[label],
        "image": np.array(matcher.scene.names, object)[ranking.image],
        "confidence": ranking.score,
        "iou": diagnosis.iou,
        "outcome": np.array(["FP", "TP", "ignored", "ignored"], object)[matcher.outcomes(task.iou, True)],
        "reason": reason,
        "precision": precision,
        "recall": recall,
    }


def confusion(tally: Tally) -> Columns:
    """One row per pair of classes that occurs."""
    task, matcher, names = _parts(tally)
    names = np.append(names, "(background)" if "background" in matcher.scene.classes else "background")
    true, predicted = mistakes.confusions(matcher, task.iou, task.cut_off)
    cells, cases = np.unique(true.astype(np.int64) * len(names) + predicted, return_counts=True)
    return {"truth": names[cells // len(names)], "predicted": names[cells % len(names)], "cases": cases}


def errors(tally: Tally) -> Columns:
    task, matcher, _ = _parts(tally)
    kinds = mistakes.breakdown(matcher, task.iou)
    count, cost = zip(*kinds.values(), strict=True)
    return {"error": list(kinds), "count": np.array(count), "map_cost": np.array(cost)}


def error_counts(tally: Tally) -> Columns:
    """At the threshold: the objects missed, then the false alarms of each kind."""
    task, matcher, _ = _parts(tally)
    hits, alarms = states.confident(matcher, task.iou, task.cut_off)
    reasons = mistakes.diagnose(matcher, task.iou, False).reason[alarms]
    kinds = np.bincount(reasons, minlength=len(mistakes.REASONS))
    return {
        "error": ["missed", *mistakes.REASONS[mistakes.WRONG_CLASS :]],
        "count": np.append(matcher.objects_per_class().sum() - len(hits), kinds[mistakes.WRONG_CLASS :]),
    }


def _judged(tally: Tally) -> tuple[dict[str, Array], Side]:
    """At the threshold: the detections, most confident first, then the objects missed, largest first."""
    task, matcher, names = _parts(tally)
    ranking, truth = matcher.ranking(), matcher.objects().side
    diagnosis = mistakes.diagnose(matcher, task.iou, False)
    sure = ranking.score >= task.cut_off
    ranks = np.flatnonzero(sure & (diagnosis.reason != EXCUSED))
    ranks = ranks[np.argsort(-ranking.score[ranks], kind="stable")]
    reason, left = diagnosis.reason[ranks], matcher.wanted()
    left[diagnosis.target[ranks[reason == HIT]]] = False
    missed = np.flatnonzero(left)
    missed = missed[np.argsort(-truth.area[missed], kind="stable")]
    both = Side.concat([matcher.scene.found.take(ranking.rows[ranks]), truth.take(missed)])
    error = np.where(reason == HIT, "", np.array(mistakes.REASONS, object)[reason])
    blank = np.full(len(missed), np.nan)
    columns = {
        "image": both.image,
        "class": names[both.label],
        "error": np.append(error, np.full(len(missed), "missed", object)),
        "confidence": np.append(ranking.score[ranks], blank),
        "iou": np.append(diagnosis.iou[ranks], blank),
        **dict(zip(BOX, both.box.T, strict=True)),
    }
    return columns, both


def _rows(tally: Tally, boxes: dict[str, Array], rows: Array) -> dict[str, Array]:
    names = np.array(matcher_of(tally).scene.names, object)
    return {key: values[rows] for key, values in boxes.items()} | {"image": names[boxes["image"][rows]]}


def worst(tally: Tally) -> Columns:
    boxes, _ = _judged(tally)
    return _rows(tally, boxes, boxes["error"] != "")


def pictures(tally: Tally) -> Columns:
    """Every shape of the images with the most mistakes, and the file to draw it on."""
    (boxes, side), scene = _judged(tally), matcher_of(tally).scene
    wrong = np.bincount(boxes["image"][boxes["error"] != ""], minlength=len(scene.ids))
    images = np.argsort(-wrong, kind="stable")[: min(PICTURES, np.count_nonzero(wrong))]
    rows = [np.flatnonzero(boxes["image"] == image) for image in images]
    rows = [own[drawing.in_turns(boxes["error"][own])] for own in rows]
    shown, place = np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate([images[:0], *rows])
    table, files = _rows(tally, boxes, place), pictures_in(Path(tally.task.settings.images or ""))
    paths = np.array([*map(str, files.values()), None, None], object)  # the last two are for names not found
    reach = np.zeros(len(images))
    np.maximum.at(reach, shown, np.max([table[name] for name in BOX], axis=0))
    if side.shapes is not None:
        drawn = [each for own in rows for each in drawing.drawings(side.shapes, own)]
        table["outline"], table["points"] = np.array(drawn, object).reshape(-1, 2).T
    return table | {
        "file": paths[look_up([scene.names[image] for image in images], list(files))][shown],
        "kind": np.select(
            [table["error"] == "", table["error"] == "missed"], ["found", "missed"], "false alarm"
        ),
        "relative": (reach[shown] <= RELATIVE_REACH) & (not scene.in_pixels),
    }


def available(task: Detection) -> dict[str, TableMaker]:
    """The tables that can be made of this detector, by their names."""
    makers: dict[str, TableMaker] = {"classes": classes, "mistakes": worst}
    if task.threshold is not None:
        makers |= {"confusion": confusion, "error_counts": error_counts}
    if task.settings.images:
        makers["pictures"] = pictures
    if task.scored:
        makers |= {"pr": precision_recall, "ap_by_iou": ap_by_iou, "errors": errors}
        makers |= {"thresholds": thresholds, "detections": detections}
    return makers
