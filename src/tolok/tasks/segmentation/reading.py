"""From what the user handed over to images that can be scored."""

import os
from collections import Counter
from typing import Any

from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.io.columns.keys import key_text
from tolok.io.inputs import Inputs
from tolok.io.readers.class_names import read_names
from tolok.io.readers.memory import column_of
from tolok.tasks.segmentation.cases import LabelMaps, Segmentation
from tolok.tasks.segmentation.counts import PixelCounts
from tolok.tasks.segmentation.formats.arrays import read_arrays
from tolok.tasks.segmentation.formats.paths import (
    are_files,
    is_path,
)
from tolok.tasks.segmentation.formats.pixels import USUAL_THRESHOLD
from tolok.tasks.segmentation.formats.recognise import sides_of
from tolok.tasks.segmentation.labels import with_classes


def read(inputs: Inputs, settings: Settings, name: str) -> LabelMaps:
    counts = count(inputs, settings)
    if len(set(counts.names)) < len(counts.names):
        ((twice, _),) = Counter(counts.names).most_common(1)
        raise InputError(
            f"The image {quoted(twice)} is given twice. Give each once, under a name of its own."
        )
    notes = list(counts.notes)
    counts, classes = with_classes(counts, settings, notes)
    threshold = None
    if counts.is_cut:
        threshold = USUAL_THRESHOLD if settings.threshold is None else settings.threshold
        notes.append(f"The predictions are scores, and a pixel is the object's from {threshold:g} up.")
    if len(classes) == 2 and 0 in classes:
        notes.append("miou, dice and mean_accuracy are means over the object and the background.")
    task = Segmentation(
        name=name,
        settings=settings,
        classes=tuple(classes.values()),
        values=tuple(classes),
        threshold=threshold,
        has_decisions=not counts.is_cut,
        notes=notes,
    )
    return LabelMaps(task=task, counts=counts)


def count(inputs: Inputs, settings: Settings) -> PixelCounts:
    """Count the pixels of a test set, or of a part of one, and keep what describes its images."""
    unused = inputs.arrays.keys() - {"group", "id", "names", *(() if inputs.pred else ["score"])}
    if unused or settings.truth_col:
        option = f"{min(unused)}=" if unused else "--truth-col"
        raise InputError(f"{option} does not apply here: segmentation takes the true maps and the predicted.")
    counts = _counted(*sides_of(inputs), settings.threshold)
    if (names := inputs.arrays.get("names", settings.names)) is not None:
        counts = replace(counts, class_names=_class_names(names))
    if "id" in inputs.arrays:
        ids = key_text(column_of(inputs.arrays["id"], "id")).to_list()
        counts = replace(counts, names=_one_each(ids, "id", counts))
    added = {name: _one_each(values, name, counts) for name, values in inputs.attributes.items()}
    return replace(counts, attributes=counts.attributes | added)


def _counted(truth: Any, pred: Any, threshold: float | None) -> PixelCounts:
    if isinstance(pred, PixelCounts):  # joined from batches already
        return pred
    if truth is None or pred is None:
        raise InputError("Predicted maps are scored against the true ones. Name their folder with --truth.")
    sides = truth, pred
    if not any(map(are_files, sides)):
        return read_arrays(truth, pred, threshold)
    if not all(map(are_files, sides)):
        raise InputError("Give the true maps and the predicted ones alike: both as files, or both as arrays.")
    from tolok.tasks.segmentation.formats.folders import read_folders

    ours, theirs = (os.fspath(each) if is_path(each) else list(map(os.fspath, each)) for each in sides)
    return read_folders(ours, theirs, threshold)


def _class_names(names: Any) -> dict[int, str]:
    named = read_names(names)
    numbered = {value: name for value, name in named.items() if isinstance(value, int)}
    if len(numbered) < len(named):
        raise InputError("--names gives a name to each value of a pixel, as in {0: 'road', 1: 'car'}.")
    return numbered


def _one_each(values: Any, name: str, counts: PixelCounts) -> list[Any]:
    if len(column := column_of(values, name)) != counts.size:
        raise InputError(f"{name} has {plural(len(column), 'value')} for {plural(counts.size, 'image')}.")
    return list(column.values)
