"""Give truth and detections the same images, classes and units."""

from collections import Counter

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.formats.classes import Named
from tolok.tasks.detection.formats.pairing import pair_images
from tolok.tasks.detection.formats.parsed import Boxes
from tolok.tasks.detection.scene import Scene, Side, name_order


def join(truth: Boxes, found: Boxes, named: Named, notes: list[str]) -> Scene:
    keys = truth.images
    if len(set(keys)) < len(keys):
        raise InputError(f"{truth.source} has image {quoted(Counter(keys).most_common(1)[0][0])} twice.")
    partner = pair_images(truth, found, notes)
    found_image = partner.take(found.image)
    for side in truth, found:
        if side.shapes and side.relative is None and len(side.box):
            side.relative = False
    truth_box, found_box, in_pixels = _same_units(truth, found, partner, found_image)
    if (truth.relative or found.relative) and in_pixels:
        notes.append("Relative boxes are turned into pixels by the sizes of their images.")
    area = truth_box[:, 2] * truth_box[:, 3]
    if truth.area is not None and not truth.relative:
        area = np.where(np.isnan(truth.area), area, truth.area)

    classes = sorted({*named.known, *named.found}, key=name_order)
    code = {name: label for label, name in enumerate(classes)}
    truth_label, found_label = (
        np.array([code[name] for name in side_names], np.int32).take(side.label)
        for side, side_names in ((truth, named.truth), (found, named.found))
    )

    units = {truth.relative, found.relative} - {None}
    flags = np.zeros(len(area), np.uint8) if truth.flags is None else truth.flags
    score = np.ones(len(found_box)) if found.score is None else np.ascontiguousarray(found.score, np.float64)
    scene = Scene(
        ids=list(keys),
        names=truth.files or list(map(str, keys)),
        classes=classes,
        known=np.array([name in named.known for name in classes], bool),
        truth=Side(truth.image, truth_label, truth_box, area=area, flags=flags),
        found=Side(found_image, found_label, found_box, score),
        attributes=truth.attributes,
        numbered=truth.numbered,
        in_pixels=in_pixels,
        given_relative=all(units) if units else None,
        scored=found.score is not None or not len(score),
        hint=named.hint,
        class_ids=named.ids,
        class_places=named.places,
    )
    if truth.shapes or found.shapes:
        from tolok.tasks.detection.formats.placing import with_shapes

        return with_shapes(scene, truth, found, _sizes(truth, found, partner), notes)
    return scene


def _sizes(truth: Boxes, found: Boxes, partner: Ints) -> Floats:
    """The width and height of each image, by either side. NaN where neither tells."""
    size = np.full((len(truth.images), 2), np.nan)
    for side, images in (found, partner), (truth, np.arange(len(size))):
        if side.size is not None:
            usable = ((side.size > 0) & (side.size < 1e9)).all(axis=1) & (images >= 0)
            size[images[usable]] = side.size[usable]
    return size


def _same_units(truth: Boxes, found: Boxes, partner: Ints, found_image: Ints) -> tuple[Floats, Floats, bool]:
    """Both sides' boxes, in pixels where the sizes of the images allow, and whether all are."""
    if not (truth.relative or found.relative):
        return truth.box, found.box, True
    size = _sizes(truth, found, partner)
    unsized = np.isnan(size[:, 0])
    sides = (truth, truth.image), (found, found_image)
    in_pixels = not any(unsized[image].any() for side, image in sides if side.relative is not False)
    if False in (truth.relative, found.relative):
        (relative, image), (pixel, pixel_image) = sides if truth.relative else sides[::-1]
        relative.refuse(
            (unsized & (np.bincount(pixel_image, minlength=len(size)) > 0))[image],
            f"this box is relative, those in {pixel.source} are in pixels, and the size of the image is"
            " not known. Give the folder of pictures with --images, or use a format that has sizes.",
        )
    elif not in_pixels:
        return truth.box, found.box, False
    scale = np.tile(np.nan_to_num(size, nan=1), 2)
    truth_box, found_box = (s.box if s.relative is False else s.box * scale[image] for s, image in sides)
    return truth_box, found_box, in_pixels
