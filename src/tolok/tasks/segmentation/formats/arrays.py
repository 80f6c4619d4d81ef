"""Label maps in memory: one map, a batch or a list, as arrays or tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.common.wording import plural
from tolok.tasks.segmentation.counts import PixelCounts, require_within_limit
from tolok.tasks.segmentation.formats.pixels import Counted, counted, require_numbers
from tolok.tasks.segmentation.formats.recognise import as_array, shape_of

HIGHEST = "The predictions have a score for each class, and each pixel takes the class of its highest."
COLOUR_CHANNELS = (3, 4)


def read_arrays(truth: Any, pred: Any, threshold: float | None) -> PixelCounts:
    truths, preds = _maps(truth, pred)

    def count(at: int) -> tuple[Counted, bool]:
        names = f"truth[{at}]", f"pred[{at}]"
        ours, theirs = _squeezed(truths[at], names[0]), _squeezed(preds[at], names[1])
        if ours.ndim != 2:
            raise InputError(
                f"{names[0]} has the shape {ours.shape}, and a true map has one class for each pixel. Take "
                "the argmax of one-hot maps, turn colours into classes, or reshape a volume to two axes."
            )
        if has_classes := theirs.ndim == 3:
            theirs = _highest(theirs, ours.shape, names[1], threshold)
        return counted(ours, theirs, names, threshold), has_classes

    found = in_parallel(count, range(len(truths)), math.prod(shape_of(truths)))
    return PixelCounts.of(
        [each.pairs for each, _ in found],
        is_cut=any(each.is_cut for each, _ in found),
        notes=[HIGHEST] * any(has_classes for _, has_classes in found),
    )


def _maps(truth: Any, pred: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    """Each side as one entry for each image."""
    ours, theirs = shape_of(truth), shape_of(pred)
    for name, shape in ("truth", ours), ("pred", theirs):
        if len(shape) < 2:
            raise InputError(
                f"{name} holds no label maps. Give an array of the shape (images, height, width), a list of "
                "maps, or a folder of PNG or TIFF files."
            )
    if len(ours) == 2 or (hasattr(truth, "shape") and len(ours) == 3 and ours[2] == 1 < ours[1]):
        return [truth], [pred]
    if hasattr(truth, "shape") and len(ours) == 3 and ours[2] in COLOUR_CHANNELS and ours[1] > 2 * ours[2]:
        raise InputError(
            f"truth has the shape {ours}, as one colour picture has. Give each pixel the number of its class."
            " If these are narrow maps, pass them as a list."
        )
    if len(theirs) == 2:
        pred, theirs = [pred], (1,)
    if ours[0] != theirs[0]:
        raise InputError(
            f"truth has {plural(ours[0], 'map')}, and pred has {theirs[0]:,}. Give one for each."
        )
    return truth, pred


def _squeezed(values: Any, name: str) -> Array:
    """One map, without the axes of length 1 that frameworks put round it."""
    shape = shape_of(values)
    require_within_limit(math.prod(sorted(shape)[-2:]), name)
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked pixels. Fill them with a value, and give that as ignore_label.")
    try:
        array = as_array(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} is no map: its rows must be numbers, and of one length.") from None
    while array.ndim > 2 and 1 in (array.shape[0], array.shape[-1]):
        array = array[0] if array.shape[0] == 1 else array[..., 0]
    return array


def _highest(scores: Array, shape: tuple[int, ...], name: str, threshold: float | None) -> Array:
    """The class with the highest score. The classes are on the first axis, or else on the last."""
    if shape not in (scores.shape[1:], scores.shape[:2]):
        raise InputError(
            f"{name} has the shape {scores.shape}, and its truth {shape}. Resize the scores to match."
        )
    if threshold is not None:
        raise InputError(
            f"{name} has a score for each class, and the highest decides. Leave --threshold out."
        )
    require_numbers(scores, name)
    axis = 0 if scores.shape[1:] == shape else 2
    if scores.dtype.kind != "f" and not (np.count_nonzero(scores, axis) == 1).all():
        raise InputError(
            f"{name} has several whole numbers for each pixel, as colours have. Give the number of its class,"
            " or scores as floats."
        )
    return scores.argmax(axis).astype(np.min_scalar_type(scores.shape[axis] - 1))
