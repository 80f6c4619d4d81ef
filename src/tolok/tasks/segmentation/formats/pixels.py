"""From one true map and its prediction, as arrays, to their counts."""

from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError
from tolok.tasks.segmentation.counts import pairs_in

USUAL_THRESHOLD = 0.5


class Counted(NamedTuple):
    pairs: Ints
    is_cut: bool  # the prediction was a map of scores


def counted(truth: Array, pred: Array, names: tuple[str, str], threshold: float | None) -> Counted:
    """Count two maps. A prediction with fractions is the object's score, and is cut at the threshold."""
    if truth.shape != pred.shape:
        raise InputError(
            f"{names[1]} is {_size(pred)} pixels, and {names[0]} is {_size(truth)}. Resize the prediction to "
            "the truth's size; for classes, by the nearest neighbour."
        )
    for values, name in zip((truth, pred), names, strict=True):
        require_numbers(values, name)
    if not _is_whole(truth):
        raise InputError(
            f"{names[0]} holds fractions, and a true map holds classes. Are the truth and the predictions the"
            " wrong way round, or was the truth resized smoothly or divided by 255?"
        )
    is_cut = pred.dtype.kind == "f" and (
        not _is_whole(pred) if threshold is None else not ((pred == 0) | (pred == 1)).all()
    )
    if is_cut:
        pred = _cut(pred, threshold, names[1])
    truth, pred = (each.astype(np.uint8) if each.dtype == bool else each for each in (truth, pred))
    return Counted(pairs_in(truth, pred, " or ".join(names)), is_cut)


def require_numbers(values: Array, name: str) -> None:
    if values.dtype.kind not in "biuf" or not values.size:
        raise InputError(f"{name} holds no numbers. Give each pixel the number of its class.")
    if values.dtype.kind == "f" and np.isnan(values.max()):
        raise InputError(f"{name} holds NaN. Give every pixel a number; --ignore-label leaves one value out.")


def _is_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or np.array_equal(values, np.rint(values))


def _cut(scores: Array, threshold: float | None, name: str) -> Array:
    if threshold is None and not 0 <= scores.min() <= scores.max() <= 1:
        raise InputError(
            f"{name} holds scores from {scores.min():.3g} to {scores.max():.3g}, which are no probabilities. "
            "Say where the object starts with --threshold: 0 for logits."
        )
    return scores >= (USUAL_THRESHOLD if threshold is None else threshold)


def _size(values: Array) -> str:
    return " by ".join(f"{side:,}" for side in values.shape[::-1])
