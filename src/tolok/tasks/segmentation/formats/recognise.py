"""A first look at the inputs: whether they are label maps."""

import os
from itertools import islice
from typing import Any

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import from_tensor, is_frame
from tolok.io.readers.text import PathLike
from tolok.tasks.segmentation.formats.paths import (
    LOSSLESS,
    PICTURES,
    are_files,
    files_in,
    is_path,
    is_several,
)

BOXES = (".txt", ".json", ".xml")
# Known, so as to be refused clearly.
UNREAD = (".webp", ".pgm", ".ppm", ".npy", ".npz", ".nii", ".nii.gz")
GLANCE = 200  # files
NARROWEST = 8  # pixels; rows of boxes, and most rows of labels, are shorter
LONGEST = 16  # times the other side
SMALLEST_SQUARE = 32
ALIKE = 0.7  # how often neighbours in a map differ at most, as a share of how often chance would have it


def detect(inputs: Inputs, settings: Settings) -> bool:
    truth, pred = sides_of(inputs)
    if pred is None or settings.protocol or settings.box_format or settings.iou_type:
        return False
    if is_path(pred) and not _lists_maps(truth):
        return _holds_maps(pred) and (truth is None or (is_path(truth) and _are_for_maps(truth, pred)))
    if _lists_maps(truth) or _lists_maps(pred):
        return are_files(truth) and are_files(pred)
    ours, theirs = shape_of(truth), shape_of(pred)
    if len(ours) > 2:
        is_alike = ours[-2:] == theirs[-2:] and as_array(truth[0]).dtype.kind in "biu"
        return is_alike or max(ours[2:]) >= NARROWEST
    return len(ours) == 2 and ours in (theirs[-2:], theirs[:2]) and _is_one_map(truth, pred, settings)


def claims(path: str, truth: Source | None) -> bool:
    """Whether a path is of label maps. Tables may lie among charts, but then the truth is no pictures."""
    if not is_several(path):
        return _lists_maps([path])
    return truth is not None and truth.path is not None and _holds_maps(truth.path) and _holds_maps(path)


def sides_of(inputs: Inputs) -> tuple[Any, Any]:
    """The truth and the predictions, or None for one that is missing."""
    pred = inputs.pred.value if inputs.pred else inputs.arrays.get("score")
    return inputs.truth and inputs.truth.value, pred


def _holds_maps(path: PathLike) -> bool:
    """Whether this is a picture, or a folder or a glob that is at least half pictures."""
    if not is_several(path):
        return os.fspath(path).lower().endswith(PICTURES)
    names = list(islice(files_in(path)[1], GLANCE))
    return 2 * sum(name.lower().endswith(PICTURES + UNREAD) for name in names) >= max(len(names), 1)


def _are_for_maps(truth: PathLike, pred: PathLike) -> bool:
    """Detectors leave pictures too, but beside files of boxes."""
    if not (is_several(truth) and is_several(pred)):
        return not is_several(pred) or not os.path.exists(truth) or _holds_maps(truth)
    if not (boxes := _stems(pred, BOXES)):
        return True
    images = _stems(truth, PICTURES)
    return images.isdisjoint(boxes) and not images.isdisjoint(_stems(pred, LOSSLESS))


def _stems(source: PathLike, suffixes: tuple[str, ...]) -> set[str]:
    names = (os.path.basename(name).lower() for name in files_in(source)[1])
    return {os.path.splitext(name)[0] for name in names if name.endswith(suffixes)}


def _lists_maps(value: object) -> bool:
    """Names of classes may look like files of maps, but do not exist."""
    first = value[0] if isinstance(value, list | tuple) and value else None
    return is_path(first) and str(first).lower().endswith(LOSSLESS) and os.path.isfile(first)


def shape_of(value: Any) -> tuple[int, ...]:
    """The shape of an array. A list goes by its first entry, and a table has none."""
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return (len(value), *shape_of(value[0])) if np.ndim(value[:0]) and len(value) else (0,)
    if is_frame(value) or hasattr(value, "toarray") or hasattr(value, "iloc"):
        return ()
    return tuple(
        value.shape if hasattr(value, "shape") else getattr(value, "__array_interface__", {}).get("shape", ())
    )


def as_array(values: Any) -> Array:
    return np.asarray(from_tensor(values) if hasattr(values, "detach") else values)


def _is_one_map(truth: Any, pred: Any, settings: Settings) -> bool:
    """Tell a map from rows of labels, by whether neighbours are alike. A mask could be either."""
    short, long = sorted(shape_of(truth))
    if short < NARROWEST or long > LONGEST * short:
        return False
    try:
        ours, theirs = as_array(truth), as_array(pred)
    except (TypeError, ValueError):  # lists of different lengths
        return False
    if ours.dtype.kind not in "biuf" or theirs.dtype.kind not in "biuf":
        return False
    shown = ours if (ours != ours.flat[0]).any() or theirs.ndim != 2 else theirs >= 0.5
    has_patches = _has_patches(shown != shown.flat[0])
    if not ((ours == 0) | (ours == 1)).all():
        return has_patches
    if not has_patches and not short == long >= SMALLEST_SQUARE:
        return False
    if _asks_for_maps(settings):
        return True
    raise InputError(
        f"The truth, of the shape {ours.shape}, could be the mask of one image or rows of labels. Say which "
        'with task="segmentation" or task="multilabel".'
    )


def _has_patches(mask: Array) -> bool:
    """Whether both neighbours of a pixel tend to be like it. Rows of labels are unlike the next row."""
    shares, share = mask.mean(axis=0), mask.mean()
    down, across = (mask[1:] != mask[:-1]).mean(), (mask[:, 1:] != mask[:, :-1]).mean()
    return bool(
        down <= ALIKE * 2 * (shares * (1 - shares)).mean() and across < ALIKE * 2 * share * (1 - share)
    )


def _asks_for_maps(settings: Settings) -> bool:
    from tolok.core.names import MetricName
    from tolok.core.targets import asked_in
    from tolok.tasks.segmentation.metrics import TASKS

    return any(MetricName.parse(name).lookup(*TASKS) for name in asked_in(settings))
