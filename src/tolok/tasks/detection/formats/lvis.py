"""LVIS's federated labels: each image says which classes were looked for in it, and which only in part."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.tasks.detection.formats.parsed import Boxes, Federated, encode
from tolok.tasks.detection.scene import CROWD, FREQUENCIES, UNVERIFIED, Key, Scene, Side

FIELDS = ("neg_category_ids", "not_exhaustive_category_ids")


def read_federated(boxes: Boxes, images: Sequence[Mapping[str, Any]], frequencies: Mapping[Key, Any]) -> None:
    """Keep what the images say of their classes, if they do. The classes that they list join `labels`."""
    if set(FIELDS).isdisjoint(chain.from_iterable(images)):
        return
    codes = {key: code for code, key in enumerate(boxes.labels)}
    pairs = []
    for name in FIELDS:
        lists = [_class_ids(boxes, at, image.get(name), name) for at, image in enumerate(images)]
        image = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        listed, keys = encode(key for each in lists for key in each)
        # A data set that was cut down to some classes may still list the others.
        own = [
            codes.setdefault(key, len(codes)) if key in (boxes.categories or [key]) else -1 for key in keys
        ]
        label = np.array(own, np.int64)[listed]
        pairs.append(np.stack([image, label])[:, label >= 0])
    boxes.labels = list(codes)
    named = {boxes.categories[key]: letter for key, letter in frequencies.items()}
    boxes.federated = Federated(pairs[0], pairs[1], _checked(named, boxes.source))


def _class_ids(boxes: Boxes, image: int, value: Any, name: str) -> Sequence[Key]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or not all(isinstance(each, int | float | str) for each in value):
        raise InputError(
            f"{boxes.source}, image {quoted(boxes.images[image])}: '{name}' must be a list of class ids."
            " Under LVIS's rules every image has one, though it may be empty."
        )
    return value


def _checked(frequencies: dict[str, Any], source: str) -> dict[str, str]:
    """Either every class has a frequency, or none has."""
    if all(letter is None for letter in frequencies.values()):
        return {}
    for name, letter in frequencies.items():
        if letter not in list(FREQUENCIES.values()):
            raise InputError(f"{source}, category {quoted(name)}: its 'frequency' must be r, c or f.")
    return frequencies


def federated_labels(truth: Boxes, settings: Settings, notes: list[str]) -> Federated | None:
    """The truth's federated labels, unless another protocol was asked for."""
    if truth.federated is None:
        return None
    if settings.protocol not in (None, "lvis"):
        notes.append(
            f"The truth has LVIS's federated labels, which --protocol {settings.protocol} leaves aside: a"
            " detection of an object that nobody looked for is a false alarm."
        )
        return None
    if settings.class_agnostic:
        raise InputError(
            f"{truth.source} has LVIS's federated labels, which hold class by class, so --class-agnostic"
            " cannot tell a false alarm from an unlabelled object. To count both, add --protocol coco."
        )
    return truth.federated


def with_federated_labels(scene: Scene, labels: Federated, names: list[str], notes: list[str]) -> Scene:
    """Flag the detections that the truth cannot call false. `names` are those of the truth's labels."""
    # The LVIS API leaves out whatever has no area, on either side.
    truth, found = scene.truth.take(np.flatnonzero(scene.truth.area)), scene.found
    if empty := len(scene.truth) - len(truth):
        notes.append(f"Left out, as LVIS does: {plural(empty, 'object')} without area.")
    classes = np.int64(len(scene.classes))
    code = {name: label for label, name in enumerate(scene.classes)}
    label_of = np.array([code[name] for name in names], np.int64)
    absent, partial = (image * classes + label_of[label] for image, label in (labels.absent, labels.partial))

    def cells(side: Side) -> Ints:
        return side.image * classes + side.label

    complete = np.setdiff1d(np.concatenate([cells(truth), absent]), partial)
    unverified = ~np.isin(cells(found), complete) | (found.areas() == 0)
    if (truth.flags & CROWD).any():
        notes.append("LVIS has no crowds, so an object marked 'iscrowd' counts like any other.")
    checksums = np.array([zlib.crc32(name.encode(errors="surrogatepass")) for name in scene.classes])
    exhaustive = np.bincount(complete // classes, checksums[complete % classes], len(scene.ids))
    return replace(
        scene,
        truth=truth,
        found=replace(found, flags=unverified * np.uint8(UNVERIFIED)),
        federated=True,
        frequencies=labels.frequencies,
        exhaustive=exhaustive.astype(np.int64).tolist(),
    )
