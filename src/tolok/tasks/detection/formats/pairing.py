"""Find the truth's image for each image of the detections: by position, by id or by name."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.io.readers.class_names import tidy
from tolok.tasks.detection.formats.folders import PICTURE_SUFFIXES
from tolok.tasks.detection.formats.parsed import PER_IMAGE, Boxes
from tolok.tasks.detection.scene import Key

UNKNOWN, AMBIGUOUS = -1, -2
SUFFIX = re.compile(f"({'|'.join(map(re.escape, PICTURE_SUFFIXES))})$")
NAME_FIELDS = ("file_name", "filename", "image_path", "img_path")
# How a note calls it, then what the detections' images and the truth's are called.
Way = tuple[str, Sequence[Key] | None, Sequence[Key] | None]


def _spellings(name: Key) -> Iterator[str]:
    """An image's names, from the most particular to the least: a/b/007.jpg, a/b/007, b/007, 007 and 7."""
    path = tidy(name).casefold().replace("\\", "/")
    yield path
    parts = SUFFIX.sub("", path).split("/")
    yield from ("/".join(parts[start:]) for start in range(max(len(parts) - 16, 0), len(parts)))
    if parts[-1].isdigit():
        yield parts[-1].lstrip("0") or "0"


def look_up(names: Sequence[Key], among: Sequence[Key]) -> Ints:
    """Where each image is, whatever folder, suffix or padding either side adds to its name."""
    exact = {name: index for index, name in enumerate(among)}
    # Where the names have lost their folders, 'a' may as well be 'night/a'.
    is_exact = len(exact) == len(among) and (not _has_folders(among) or _has_folders(names))
    places = [exact.get(name, UNKNOWN) for name in names] if is_exact else [UNKNOWN] * len(names)
    if UNKNOWN in places:
        loose: dict[str, int] = {}
        for index, name in enumerate(among):
            for spelling in _spellings(name):
                loose[spelling] = index if loose.get(spelling, index) == index else AMBIGUOUS
        for at, name in enumerate(names):
            if places[at] == UNKNOWN:
                places[at] = next((loose[s] for s in _spellings(name) if s in loose), UNKNOWN)
    return np.array(places, np.int32)


def _has_folders(names: Sequence[Key]) -> bool:
    return bool(names) and isinstance(names[0], str) and any("/" in str(name) for name in names)


def file_names(side: Boxes) -> list[str] | None:
    """The names of the pictures, also where they are only a field beside the id."""
    given = next((side.attributes[name] for name in NAME_FIELDS if name in side.attributes), [])
    return side.files or ([str(name or "") for name in given] if any(given) else None)


def _names_overrule(truth: Boxes, found: Boxes) -> bool:
    """Whether both sides name their pictures, and ids or positions would pair them otherwise."""
    if found.files is not None or not (names := file_names(found)) or not (among := file_names(truth)):
        return False
    if found.numbered or truth.numbered:
        return names != among or truth.kind != PER_IMAGE
    named = np.array(list(map(bool, names)))
    by_name = look_up(names, among)
    if truth.ids is None:
        return bool(named.all() and (by_name != UNKNOWN).any())
    by_id = look_up(found.images, truth.ids)
    return bool((named & (by_name != by_id) & ((by_name != AMBIGUOUS) | (by_id < 0))).any())


def _by_position(truth: Boxes, found: Boxes) -> Ints:
    if truth.kind != PER_IMAGE:
        raise InputError(f"Give each image of the detections an 'image_id', to pair it with {truth.source}.")
    if len(truth.images) != len(found.images):
        raise InputError(
            f"The truth has {len(truth.images):,} images and the detections {len(found.images):,}."
            " Without an 'image_id' on both sides, they pair by position."
        )
    return np.arange(len(truth.images), dtype=np.int32)


def _ways(truth: Boxes, found: Boxes) -> list[Way]:
    ways: list[Way]
    if found.files is None:
        ways = [("id", found.ids, truth.ids), ("id and file name", found.ids, truth.files)]
    else:
        ways = [("file name", found.files, truth.files), ("file name", found.aliases, truth.files)]
        # A data set's ids are its own affair, unless the truth has nothing else.
        ways.append(("id", found.ids, truth.ids if truth.files is None else None))
        ways.append(
            ("file name and id", found.files, truth.ids if found.ids is None or not truth.files else None)
        )
        if truth.files is None:
            ways.insert(0, ("file name", found.files, file_names(truth)))
    return [*ways, ("the picture that each label file names", found.files or found.ids, truth.aliases)]


def pair_images(truth: Boxes, found: Boxes, notes: list[str]) -> Ints:
    """The truth's image for each image of the detections, by the first way that places every box."""
    ways: list[Way]
    if _names_overrule(truth, found):
        ways = [("file name", file_names(found), file_names(truth))]
    elif found.numbered or (truth.numbered and found.kind == PER_IMAGE):
        return _by_position(truth, found)
    else:
        ways = _ways(truth, found)
    used = np.bincount(found.image, minlength=len(found.images)) > 0
    attempts = []
    for how, names, among in ways:
        if names is None or among is None:
            continue
        partner = look_up(names, among)
        clash = np.bincount(partner[used & (partner >= 0)], minlength=len(among) + 2) > 1
        partner[clash[partner]] = AMBIGUOUS
        if (partner[used] >= 0).all():
            notes += [f"Images are paired by {how}."] if how != "id" else []
            return partner
        attempts.append((int((partner[used] < 0).sum()), partner, names, among))
        # A way that places most images is the right one, and the rest are a fault.
        if attempts[-1][0] * 2 < used.sum():
            break
    count, partner, names, among = min(attempts, key=lambda attempt: attempt[0])
    row = int((partner[found.image] < 0).argmax())
    image = found.image[row]
    if partner[image] == AMBIGUOUS:
        raise InputError(
            f"{found.where(row)}: image {quoted(names[image])} cannot be told from another of the same name."
            " Give the same folders and names on both sides."
        )
    raise InputError(
        f"{found.where(row)}: image {quoted(names[image])} is not in {truth.source}, which has"
        f" {listing(among, 3) or 'no images'}. {f'{count:,} images are unknown. ' if count > 1 else ''}"
        "Check that both are for the same images; one without objects must still be listed in the truth."
    )
