"""The classes, the confusion matrix and the worst images."""

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.core.family import Columns, TableMaker
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.tasks.segmentation.cases import LabelMaps
from tolok.tasks.segmentation.metrics import ACCURACY, DICE, IOU
from tolok.tasks.segmentation.states import confusion_counts, dice_by_image

NO_CLASS = "(void)"
WORST = 10


def classes(tally: Tally) -> Columns:
    state = tally.state(confusion_counts)
    return {
        "class": tally.task.classes,
        "iou": IOU.by_class(state),
        "dice": DICE.by_class(state),
        "recall": ACCURACY.by_class(state),
        "pixels": state.by_class.actual[:-1].astype(np.int64),
        "images": images_by_class(tally.rows()),
    }


def images_by_class(maps: LabelMaps) -> Ints:
    """In how many true maps each class is."""
    count = len(maps.task.classes)
    return np.bincount(np.unique(maps.counts.image * count + maps.counts.truth) % count, minlength=count)


def pooled_pairs(maps: LabelMaps) -> tuple[Ints, Ints, Ints]:
    """The true class, the predicted class and the pixels of each pair that occurs."""
    counts, width = maps.counts, len(maps.task.classes) + 1
    keys, place = np.unique(counts.truth * width + counts.pred, return_inverse=True)
    return keys // width, keys % width, np.bincount(place, counts.pixels).astype(np.int64)


def confusion(tally: Tally) -> Columns:
    truth, pred, pixels = pooled_pairs(tally.rows())
    names = np.array([*tally.task.classes, NO_CLASS], object)
    return {"truth": names[truth], "predicted": names[pred], "cases": pixels}


def wrong_pixels(maps: LabelMaps) -> Ints:
    counts = maps.counts
    wrong = counts.pixels * (counts.truth != counts.pred)
    return np.bincount(counts.image, wrong, len(maps)).astype(np.int64)


def share_wrong(maps: LabelMaps) -> Floats:
    return wrong_pixels(maps) / np.bincount(maps.counts.image, maps.counts.pixels, len(maps)).clip(1)


def mistakes(tally: Tally) -> Columns:
    """Each image with a wrong pixel and its commonest confusion, from the lowest Dice score up."""
    maps: LabelMaps = tally.rows()
    counts, names = maps.counts, np.array([*tally.task.classes, NO_CLASS], object)
    wrong, dice = wrong_pixels(maps), dice_by_image(maps)
    order = np.lexsort((-wrong, dice))
    order = order[wrong[order] > 0]
    by_size = np.lexsort((-counts.pixels * (counts.truth != counts.pred), counts.image))
    commonest = by_size[counts.starts[order]]
    return {
        "image": maps.names()[order],
        "dice": dice[order],
        "wrong_pixels": wrong[order],
        "mostly": names[counts.truth[commonest]],
        "taken_for": names[counts.pred[commonest]],
    }


def worst_images(tally: Tally) -> Columns:
    return {name: values[:WORST] for name, values in mistakes(tally).items()}


def changed_cases(first: Tally, other: Tally, measure: BoundMetric) -> Columns:
    """The images that two models score differently on, from the greatest fall in the Dice score."""
    before, after = (dice_by_image(each.rows(), measure.label) for each in (first, other))
    was, now = (wrong_pixels(each.rows()) for each in (first, other))
    change = np.nan_to_num(after, nan=1) - np.nan_to_num(before, nan=1)
    at = np.argsort(change, kind="stable")
    at = at[(change[at] != 0) | (was[at] != now[at])]
    return {
        "image": first.rows().names()[at],
        "dice_before": before[at],
        "dice_after": after[at],
        "wrong_before": was[at],
        "wrong_after": now[at],
    }


TABLES: dict[str, TableMaker] = {each.__name__: each for each in (classes, confusion, mistakes, worst_images)}
