"""From the fields of COCO's records, as columns, to boxes."""

from collections import Counter
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.io.readers.class_names import as_key, tidy
from tolok.tasks.detection.formats.coco_plain import (
    Category,
    CocoLists,
)
from tolok.tasks.detection.formats.lvis import read_federated
from tolok.tasks.detection.formats.parsed import (
    DATA_SET,
    RESULTS,
    Boxes,
    Canvas,
    columns_of,
    encode,
    image_key,
    scores_or_none,
    to_numbers,
)
from tolok.tasks.detection.formats.shapes import (
    BOXES_ONLY,
    COCO_FIELDS,
    Asked,
)
from tolok.tasks.detection.geometry.base import refuse
from tolok.tasks.detection.scene import FLAGS, IGNORE


def boxes_of(
    columns: dict[str, Any], lists: CocoLists | None, source: str, is_truth: bool, asked: Asked
) -> Boxes:
    """Check the records' fields, and name their images and classes by a data set's `lists`."""
    image, ids = encode(columns["image_id"], image_key)

    def where(row: int) -> str:
        return f"{source}, {'annotation' if lists else 'result'} {row + 1} (image {quoted(ids[image[row]])})"

    flags = [columns[name] * np.uint8(bit) for name, bit in FLAGS.items() if name in columns]
    iou_type, area, shapes = asked.iou_type or "bbox", columns.get("area"), None
    if iou_type in COCO_FIELDS:
        from tolok.tasks.detection.formats.coco_shapes import shapes_of

        shapes = shapes_of(iou_type, columns[COCO_FIELDS[iou_type]], asked.sigmas, where)
    if shapes and iou_type == "obb":  # the corners say it all, and a 'bbox' beside them may hold an angle
        box = shapes(Canvas(*np.ones((2, len(image), 2)))).box
    else:  # the truth of keypoints is measured by its box
        box = _four_each(columns["bbox"], where, bool(shapes) and (iou_type, is_truth) != ("keypoints", True))
    if shapes:
        boxless = np.isnan(box).all(axis=1)
        box[boxless] = 0
        if not (is_truth or lists):  # as pycocotools does, size results by their boxes if they have them
            area = None if boxless.any() or iou_type == "obb" else np.abs(box[:, 2] * box[:, 3])
    if is_truth and "num_keypoints" in columns:
        flags.append((np.asarray(columns["num_keypoints"], object) == 0) * np.uint8(IGNORE))
    boxes = Boxes(
        *(source, DATA_SET if lists else RESULTS, where, image),
        *encode(columns["category_id"]),
        box,
        scores_or_none(columns["score"]),
        area,
        np.bitwise_or.reduce(flags) if flags else None,
        ids=ids,
        iou_type=iou_type,
        shapes=shapes,
    )
    if lists:
        _name_categories(boxes, lists.categories)
        if lists.images is not None:
            _list_images(boxes, lists.images)
            read_federated(
                boxes, lists.images, {as_key(each.id): each.frequency for each in lists.categories}
            )
    return boxes


def _four_each(values: Any, where: Callable[[int], str], is_optional: bool) -> Floats:
    """The boxes, NaN where an optional one is absent."""
    problem = "'bbox' must be [left, top, width, height]."
    if isinstance(values, list):
        values = [value or (nan,) * 4 for value in values] if is_optional else values
        if None in values or set(map(len, values)) - {4}:
            refuse(np.array([len(value or ()) != 4 for value in values]), where, f"{problem} {BOXES_ONLY}")
    box = np.asarray(values, np.float64).reshape(-1, 4)
    if not is_optional and not isinstance(values, list):
        refuse(np.isnan(box[:, 0]), where, problem)
    return box


def _name_categories(boxes: Boxes, categories: list[Category]) -> None:
    codes, keys = encode(category.id for category in categories)
    if len(keys) < len(codes):
        raise InputError(f"{boxes.source} lists category {quoted(keys[np.bincount(codes).argmax()])} twice.")
    # Some exporters list a name twice; the id that has boxes keeps it.
    used, taken = set(boxes.labels), set()
    for key, category in sorted(zip(keys, categories, strict=True), key=lambda pair: pair[0] not in used):
        name = tidy(key if category.name in (None, "") else category.name)
        boxes.categories[key] = f"{name} (id {key})" if name in taken else name
        taken.add(name)


def _list_images(boxes: Boxes, images: list[dict[str, Any]]) -> None:
    """The data set's own list also has the images without boxes."""
    if None in (given := [image.get("id") for image in images]):
        raise InputError(f"{boxes.source}, image {given.index(None) + 1}: it has no 'id'.")
    ids = list(map(image_key, given))
    index = {key: row for row, key in enumerate(ids)}
    if len(index) < len(ids):
        raise InputError(f"{boxes.source} lists image {quoted(Counter(ids).most_common(1)[0][0])} twice.")
    boxes.image = np.array([index.get(key, -1) for key in boxes.images], np.int32)[boxes.image]
    boxes.refuse(boxes.image < 0, "that image is not in the file's own 'images'.")
    boxes.ids, boxes.attributes = ids, columns_of(images)
    if all(files := boxes.attributes.get("file_name", [None])):
        boxes.files = list(map(str, files))
    sizes = [image.get(name) for image in images for name in ("width", "height")]
    boxes.size = to_numbers(sizes, lambda at: f"{boxes.source}, image {quoted(ids[at // 2])}").reshape(-1, 2)
