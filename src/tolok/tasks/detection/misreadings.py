"""Signs that detections were misread rather than poor: a simple correction would make them fit the truth.

A finding is invalid only where such a correction fits clearly better than what was read, which it does
not for a model that is merely weak.
"""

from collections.abc import Iterator
from math import e, sqrt
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.core.findings import Finding
from tolok.kernels.box_overlap import overlaps
from tolok.tasks.detection.matcher import Matcher
from tolok.tasks.detection.overlaps import Objects, nearest
from tolok.tasks.detection.scene import Side

SAMPLE = 4000
ON_OBJECT = 0.5  # IoU
BY_CHANCE = 1 / e  # at most this share of independent boxes match exactly one of many objects
SAME_LAYOUT = "Correct --box-format or, in COCO JSON, write 'bbox' as [left, top, width, height]."
SAME_SCALE = "Scale the detections back to the size of the pictures that the truth was drawn on."
SAME_IMAGES = "The images are probably paired wrongly. Give both sides the same image ids, or file names."


class Correction(NamedTuple):
    condition: str  # ends the sentence "... would if"
    advice: str
    found: Side


def is_clear(more: int, fewer: int, errors: float = 3) -> bool:
    """Whether one count is twice the other, and beyond what a fair coin would give."""
    return more > 0 and more >= 2 * fewer and more - fewer >= errors * sqrt(more + fewer)


def confident_sample(matcher: Matcher) -> Side:
    """About as many of the most confident detections as there are objects, from some of the images."""
    ranking, objects = matcher.ranking(), len(matcher.scene.truth)
    step = len(ranking.score) // (5 * SAMPLE) + 1
    scores = np.sort(ranking.score[::step])
    ranks = np.flatnonzero(ranking.score >= scores[-min(objects // step + 1, len(scores))])
    images = ranking.image.take(ranks)
    some = np.flatnonzero(np.bincount(images))[:: len(ranks) // SAMPLE + 1]
    ranks = ranks[np.isin(images, some, kind="table")]
    return matcher.scene.found.take(ranking.rows[ranks[np.argsort(-ranking.score[ranks], kind="stable")]])


def objects_under(matcher: Matcher, found: Side) -> Ints:
    """The object that each detection sits on, preferably one of its own class, or -1.

    A shape that misses may still be in the right place, and then its box tells.
    """
    objects = matcher.objects()
    under = _under(replace(found, shapes=None), Objects(replace(objects.side, shapes=None), objects.starts))
    if found.shapes is not None and len(off := np.flatnonzero(under < 0)):
        under[off] = _under(found.take(off), objects)
    return under


def _under(found: Side, objects: Objects) -> Ints:
    (own, own_iou), (other, iou) = nearest(found, objects, 0)
    return np.where(own_iou >= ON_OBJECT, own, np.where(iou >= ON_OBJECT, other, -1))


def _placed(matcher: Matcher, found: Side) -> int:
    return int((objects_under(matcher, found) >= 0).sum())


def misplaced_boxes(matcher: Matcher, found: Side, under: Ints) -> Iterator[Finding]:
    """Find confident detections that are on no object. `under` is their `objects_under`."""
    total, now = len(found), int((under >= 0).sum())
    if now > total / 2:
        return
    tried = [(_placed(matcher, each.found), each) for each in _corrections(matcher, found)]
    then, best = max(tried, key=lambda pair: pair[0])
    fits = then >= max(5, 2 * now, total / 3) or then >= max(20, 10 * now, total / 10)
    if fits:
        cause, advice, is_sure = f"; {then:,} would if {best.condition}", best.advice, is_clear(then, now)
    elif now <= total / 4 and _fit_other_images(matcher, found):
        cause, advice, is_sure = "; most sit on an object of another image", SAME_IMAGES, True
    elif total >= 10 and now <= total / 20:
        cause, is_sure = "", False
        advice = "Check that both sides have the same image ids, image sizes and layout of boxes."
    else:
        return
    yield Finding(
        "misplaced_boxes",
        f"Of {total:,} confident detections, {now:,} sit on an object of any class{cause}.",
        advice,
        "invalid" if is_sure else "warning",
        {"detections": total, "placed": now},
    )


def _corrections(matcher: Matcher, found: Side) -> Iterator[Correction]:
    corner, size = found.box[:, :2], found.box[:, 2:]
    layouts = {
        "left, top, right and bottom": [corner, np.maximum(size - corner, 0)],
        "a centre and a size": [corner - size / 2, size],
        "left, top, width and height": [corner, corner + size],
        "a corner, not a centre, and a size": [corner + size / 2, size],
    }
    shaped, found = found, replace(found, shapes=None)  # the shapes' boxes stand in for them
    for layout, parts in layouts.items() if shaped.shapes is None else ():
        yield Correction(f"their numbers were {layout}", SAME_LAYOUT, replace(found, box=np.hstack(parts)))
    turned = replace(found, box=found.box.take([1, 0, 3, 2], axis=1))
    yield Correction("x and y were swapped", "Give x before y. TensorFlow writes y first.", turned)
    for unit in _units(matcher):
        if (scaled := _rescaled(matcher, found, unit)) is not None:
            yield Correction("they were scaled, as from a resized picture", SAME_SCALE, scaled)
    for order in np.arange(len(matcher.scene.ids)), matcher.scene.id_order():
        for step, word in (1, "next"), (-1, "previous"):
            moved = np.roll(order, -step)[np.argsort(order)].astype(np.int32)[found.image]
            yield Correction(f"they were of the {word} image", SAME_IMAGES, replace(found, image=moved))


def _units(matcher: Matcher) -> Iterator[Floats]:
    """What the scale of each image may follow: nothing, its width and height, or its longer side."""
    yield np.ones((len(matcher.scene.ids), 2))
    sizes: list[Any] = [matcher.scene.attributes.get(name) for name in ("width", "height")]
    if all(sizes) and all(isinstance(each, int | float) and 0 < each < 1e9 for each in sizes[0] + sizes[1]):
        size = np.array(sizes, np.float64).T
        yield size
        yield np.maximum(size, size[:, ::-1])


def _rescaled(matcher: Matcher, found: Side, unit: Floats) -> Side | None:
    """Rescale detections by the factor that usually takes their middle to that of an image's objects."""

    def middles(side: Side) -> Floats:
        sums = [
            np.bincount(side.image, axis, len(unit)) for axis in (side.box[:, :2] + side.box[:, 2:] / 2).T
        ]
        return np.column_stack(sums) / np.bincount(side.image, minlength=len(unit))[:, None]

    with np.errstate(all="ignore"):
        factors = middles(matcher.scene.truth) / middles(found) / unit
    factors = factors[((factors > 0) & (factors < 1e9)).all(axis=1)]
    if not len(factors):
        return None
    return replace(found, box=found.box * np.tile(np.median(factors, axis=0) * unit[found.image], 2))


def _fit_other_images(matcher: Matcher, found: Side) -> bool:
    """Whether most detections each single out one object of the whole test set."""
    truth, count = matcher.scene.truth, min(len(found), 100)
    singled: dict[float, set[int]] = {iou: set() for iou in (0.5, 0.65, 0.8, 0.9)}
    for row in range(count):
        rows = np.flatnonzero(truth.label == found.label[row])
        iou = np.empty((1, len(rows)))
        overlaps(found.box[row : row + 1], truth.box[rows], iou)
        for least, objects in singled.items():
            if len(close := rows[iou[0] >= least]) == 1:
                objects.add(int(close[0]))
    most = max(map(len, singled.values()))
    return most > count * BY_CHANCE + 3 * sqrt(count * BY_CHANCE * (1 - BY_CHANCE))


def inverted_scores(matcher: Matcher) -> Iterator[Finding]:
    """Detections that sit on an object should be the more confident ones."""
    rows = matcher.ranking().rows
    found = matcher.scene.found.take(rows[:: len(rows) // SAMPLE + 1])
    under = objects_under(matcher, found)
    on, off = found.score[under >= 0], np.sort(found.score[under < 0])
    # Several detections of one object are hardly more evidence than one.
    objects = len(set(under[under >= 0].tolist()))
    if min(objects, len(off)) < 5:
        return
    above = (np.searchsorted(off, on, "left") + np.searchsorted(off, on, "right")).mean() / 2 / len(off)
    if above <= 0.5 - max(0.2, 4 * sqrt((1 / objects + 1 / len(off)) / 12)):
        yield Finding(
            "inverted_scores",
            f"A detection that sits on an object is the more confident in only {above:.0%} of its pairs with"
            " one that does not, where a guess gets 50%.",
            "The confidence is probably a rank, a cost or the background's probability. Give one that rises"
            " with certainty, or name its column with --score-col.",
            "invalid",
            {"share": float(above)},
        )
