"""What the metrics read: pixels that are drawn an image at a time, and one Dice score for each image."""

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import one_each
from tolok.core.states.values import Values, values_of
from tolok.tasks.segmentation.cases import LabelMaps


def confusion_counts(maps: LabelMaps) -> ConfusionCounts:
    """Pixels are weights, never cases. The last class is none: it is only ever predicted."""
    counts = maps.counts
    unit = counts.image if maps.unit is None else maps.unit[counts.image]
    fields = one_each(len(unit), counts.pixels.astype(np.float64), unit)
    return ConfusionCounts(truth=counts.truth, pred=counts.pred, classes=len(maps.task.classes) + 1, **fields)


def dice_by_image(maps: LabelMaps, label: str | None = None) -> Floats:
    """Each image's Dice score in a class, or else its mean over the classes other than 0.

    A class that neither of an image's maps holds is left out. NaN if that leaves none.
    """
    counts, task = maps.counts, maps.task
    wanted = np.append(
        np.array(task.values) != 0 if label is None else np.array(task.classes) == label, False
    )
    keys = np.concatenate([counts.image * len(wanted) + side for side in (counts.truth, counts.pred)])
    keys, place = np.unique(keys, return_inverse=True)
    shared = np.bincount(place, np.tile(counts.pixels * (counts.truth == counts.pred), 2))
    scores = shared / np.bincount(place, np.tile(counts.pixels, 2))
    image, is_wanted = keys // len(wanted), wanted[keys % len(wanted)]
    with np.errstate(invalid="ignore"):
        return np.bincount(image, scores * is_wanted, len(maps)) / np.bincount(image, is_wanted, len(maps))


def image_scores(maps: LabelMaps, label: str | None) -> Values:
    """Empty images keep their places, with no weight, so that two models' images line up."""
    scores = dice_by_image(maps, label)
    return values_of(np.nan_to_num(scores), np.isfinite(scores).astype(np.float64), maps.unit)
