"""A table with a box to a row: Open Images' CSV, TensorFlow's, a data frame."""

import re
from collections.abc import Collection

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.roles import NAMES, named_column, plain
from tolok.io.readers.class_names import tidy
from tolok.io.readers.memory import table_of
from tolok.io.readers.table import Table
from tolok.tasks.detection.formats.box_columns import (
    FOUR_POINTS,
    ROLES,
    box_columns,
    by_spelling,
    has_box_columns,
)
from tolok.tasks.detection.formats.pairing import NAME_FIELDS
from tolok.tasks.detection.formats.parsed import (
    NO_CLASS,
    Boxes,
    confidence_among,
    encode,
    from_layout,
    image_key,
    is_set,
)
from tolok.tasks.detection.formats.rotation import (
    ANGLE_NAME,
    boxes_around,
    give_corners,
    require_unit,
    stated_unit,
    turn,
)
from tolok.tasks.detection.formats.shapes import ANGLES, BOXES_ONLY, holds_shape, telling_fields
from tolok.tasks.detection.scene import CROWD, FLAGS, Key

WHOLES = re.compile(r"(video|clip|sequence|camera|folder|split|model|run|epoch|checkpoint)(id|name)?")
GROUPS_AS_CROWDS = (
    "Groups of objects (IsGroupOf) are scored as crowds: they need not be found. The Open Images challenge"
    " counts each as one object, and also uses a hierarchy of classes, so its figures differ."
)
MARKS = FLAGS | {"isgroupof": CROWD}


def read_box_table(table: Table, settings: Settings, layout: str | None, is_truth: bool) -> Boxes:
    from tolok.io.columns.numbers import floats_with_gaps, to_floats

    table = _unnested(table)
    spelt = by_spelling(table.names)
    coordinates, layout = _layout(table, spelt, layout)
    others = {key: name for key, name in spelt.items() if name not in coordinates}
    roles = _roles(table, others, settings, is_truth)
    table.load([*coordinates, *roles.values()])
    image, images = encode(_texts(table, roles["image"]), image_key)
    if "" in images:
        row = int((image == images.index("")).argmax())
        raise InputError(f"{table[roles['image']].where(row)} is empty.")
    first, size = np.unique(image, return_index=True)[1], None
    unused = {key: name for key, name in others.items() if name not in roles.values()}
    _refuse_shared_names(table, unused, image, first)
    if "width" in roles and "height" in roles:
        size = np.column_stack([floats_with_gaps(table[roles[name]])[first] for name in ("width", "height")])
    of_box = [*coordinates, *([roles["class"]] if "class" in roles else [])]
    about = [name for name in table.names if name not in (*of_box, roles["image"])]
    about = about if is_truth else [name for name in about if name in NAME_FIELDS]
    attributes = _per_image(table, about, image, first)
    # An angle that all the objects of each image share is the camera's.
    of_images = attributes if len(first) < len(image) else {}
    iou_type = settings.iou_type or ("bbox" if is_truth else None)
    angle = None if layout == FOUR_POINTS else _angle_column(table, unused, iou_type, settings.angle_unit)
    aside = {key: name for key, name in others.items() if name not in of_images and name != angle}
    beside = _shape_column(table, aside, is_truth) if iou_type in (None, "bbox") else None

    # A row with neither class nor box lists an image that has no objects.
    if (empty := _empty_rows(table, of_box)).any():
        table, image = table.take(~empty), image[~empty]
    numbers: Floats = np.column_stack([to_floats(table[name]) for name in coordinates])
    corners = numbers if layout == FOUR_POINTS else None
    numbers = numbers if corners is None else boxes_around(corners)
    if len(table) and numbers.shape[1] != 4:
        raise InputError(f"{table[coordinates[0]].label} must hold four numbers a row. {BOXES_ONLY}")
    flags = _flags(table, spelt)
    by_id = plain(roles["image"]) in ("image_id", "imageid", "id") and set(map(type, images)) <= {int}
    boxes = Boxes(
        *(table.name, "a table", table.where, image),
        *encode(_texts(table, roles["class"]) if "class" in roles else [NO_CLASS] * len(table)),
        from_layout(numbers, "xywh" if layout == FOUR_POINTS else layout),
        to_floats(table[roles["score"]]) if "score" in roles and not is_truth else None,
        floats_with_gaps(table[roles["area"]]) if "area" in roles and is_truth else None,
        flags,
        ids=images if by_id else None,
        files=None if by_id else list(map(str, images)),
        size=size,
        attributes=attributes,
        notes=[*table.notes, _note_on_columns(table, coordinates, layout, roles)],
        beside=beside,
    )
    if corners is not None:
        give_corners(boxes, corners, iou_type)
    elif angle:
        unit = require_unit(stated_unit(angle) or settings.angle_unit, table[angle].label)
        turn(boxes, to_floats(table[angle]), unit, iou_type, is_truth)
    if "isgroupof" in spelt and (flags & CROWD).any():
        boxes.notes.append(GROUPS_AS_CROWDS)
    if not (is_truth or settings.pred_col) and settings.first_class_id is None:
        boxes.categories = _names_of_ids(table, unused, boxes)
    if boxes.categories:
        boxes.notes.append(f"The class ids in {table.name} go by the names beside them.")
    if "" in boxes.labels:
        boxes.refuse(boxes.label == boxes.labels.index(""), "the box has no class.")
    return boxes


def _flags(table: Table, spelt: dict[str, str]) -> Array:
    flags = np.zeros(len(table), np.uint8)
    for key in MARKS.keys() & spelt.keys():
        flags[np.array(list(map(is_set, _texts(table, spelt[key]))), bool)] |= MARKS[key]
    return flags


def _note_on_columns(table: Table, coordinates: list[str], layout: str, roles: dict[str, str]) -> str:
    shown = [f"the {role} is {quoted(roles[role])}" for role in ("image", "class", "score") if role in roles]
    shown += [] if "class" in roles else ["all boxes are of one class"]
    return f"In {table.name}, the box is {listing(coordinates)} ({layout}); {', '.join(shown)}."


def _unnested(table: Table) -> Table:
    """A box that is a record, such as {x1, y1, x2, y2} in Ultralytics' frames, becomes columns."""
    names = box_columns(by_spelling(table.names))[0]
    if len(names) != 1 or not len(table) or not isinstance(first := table[names[0]].values[0], dict):
        return table
    if not has_box_columns(first) or not first.keys().isdisjoint(table.names):
        return table
    records = [each if isinstance(each, dict) else {} for each in table[names[0]].values]
    columns = {name: table[name] for name in table.names if name not in names}
    return table_of(columns | {key: [each.get(key) for each in records] for key in first}, table.name)


def _is_angle(name: str) -> bool:
    return bool(ANGLE_NAME.fullmatch(re.sub("[^a-z0-9]", "", name)))


def _angle_column(table: Table, spelt: dict[str, str], iou_type: str | None, unit: str | None) -> str | None:
    """The column by which the boxes are turned. Without a unit, upright ones are taken as written."""
    names = [name for key, name in spelt.items() if _is_angle(key)]
    if iou_type != "obb" and not unit:
        names = [name for name in names if iou_type is None and stated_unit(name)]
    if len(names) > 1:
        raise InputError(f"In {table.name}, any of {listing(names)} could be the box's angle. Keep one.")
    return names[0] if names else None


def _shape_column(table: Table, spelt: dict[str, str], is_truth: bool) -> str | None:
    """The first column that holds masks, keypoints or angles."""
    for key, name in spelt.items():
        field = ANGLES[0] if _is_angle(key) else key
        if field in telling_fields(is_truth):
            values = table[name].values
            if holds_shape(field, _distinct(values.to_list() if hasattr(values, "to_list") else values)):
                return f"the column {quoted(name)}"
    return None


def _distinct(values: Collection[object]) -> Collection[object]:
    try:
        return set(values)
    except TypeError:  # lists, or the dicts of run-length masks
        return values


def _refuse_shared_names(table: Table, spelt: dict[str, str], image: Ints, first: Ints) -> None:
    """Frame 1 of two videos would be one image, where a detection in either finds an object in the other."""
    for key, name in spelt.items():
        if WHOLES.fullmatch(key) and _is_flat(table, name) and not _per_image(table, [name], image, first):
            raise InputError(
                f"In {table.name}, rows of one image differ in {quoted(name)}, so several images or runs may"
                " share a name. Give each image a name of its own (--id-col), and each model a table of its"
                " own. If the column describes the objects, rename it."
            )


def _names_of_ids(table: Table, spelt: dict[str, str], boxes: Boxes) -> dict[Key, str]:
    """The names that stand beside class ids, as in Ultralytics' frames. Two tools seldom number alike."""
    column = next((spelt[key] for key in ("categoryname", "name") if key in spelt), None)
    if column is None or not all(isinstance(label, int) for label in boxes.labels):
        return {}
    pairs = set(zip(boxes.label.tolist(), map(tidy, _texts(table, column)), strict=True))
    names = {boxes.labels[label]: name for label, name in pairs if name[:1].isalpha()}
    return names if len(pairs) == len(set(names.values())) == len(boxes.labels) else {}


def _texts(table: Table, name: str) -> list[str]:
    from tolok.io.columns.cells import text_of

    return text_of(table[name]).fill_null("").to_list()


def _per_image(table: Table, names: list[str], image: Ints, first: Ints) -> dict[str, list[str]]:
    """The columns that are constant within each image."""
    columns = ((name, np.array(_texts(table, name), object)) for name in names if _is_flat(table, name))
    return {
        name: values[first].tolist() for name, values in columns if (values == values[first][image]).all()
    }


def _empty_rows(table: Table, names: list[str]) -> Bools:
    empty = np.ones(len(table), bool)
    for name in names:
        if empty.any():
            empty &= np.array(_texts(table, name), object) == "" if _is_flat(table, name) else False
    return empty


def _is_flat(table: Table, name: str) -> bool:
    from tolok.io.columns.cells import holds_lists

    return table.names.count(name) == 1 and not holds_lists(table[name])


def _layout(table: Table, spelt: dict[str, str], given: str | None) -> tuple[list[str], str]:
    coordinates, layout = box_columns(spelt)
    if not coordinates:
        raise InputError(
            f"{table.name} has no columns for a box, such as xmin, ymin, xmax and ymax. Its columns are"
            f" {listing(table.names, 12)}."
        )
    if {"imageid", "categoryid", "bbox"} <= spelt.keys():  # COCO's records
        given = given or "xywh"
    if not (layout := layout or given):
        raise InputError(
            f"In {table.name}, {listing(coordinates)} could describe a box by a corner or by its centre."
            " Give --box-format xyxy, xywh or cxcywh."
        )
    return coordinates, layout


def _roles(table: Table, spelt: dict[str, str], settings: Settings, is_truth: bool) -> dict[str, str]:
    """Several names for one role, such as a class's id and its name, mean the same; the plainest is taken."""
    roles = {}
    for role, names in ROLES.items():
        if found := [spelt[name] for name in names.split() if name in spelt]:
            roles[role] = found[0]
    # The detections' 'predicted' comes before their 'label', which may well be the truth's.
    for_side = [name for name in spelt.values() if plain(name) in NAMES["truth" if is_truth else "pred"]]
    if for_side and not (is_truth and "class" in roles):
        roles["class"] = for_side[0]
    if settings.id_name and (name := table.find(settings.id_name)):
        roles["image"] = name
    if chosen := settings.truth_col if is_truth else settings.pred_col:
        roles["class"] = named_column(table, chosen, "--truth-col" if is_truth else "--pred-col")
    if settings.score_col and not is_truth:
        roles["score"] = named_column(table, settings.score_col[0], "--score-col")
    if "score" not in roles and not is_truth:
        unused = [name for name in spelt.values() if name not in roles.values()]
        if score := confidence_among(unused, table.name, "Name it with --score-col."):
            roles["score"] = score
    if "image" not in roles:
        named = f" {quoted(settings.id_name)}" if settings.id_name else ""
        raise InputError(f"{table.name} has no column{named} for the image. Name it with --id-col.")
    if "class" not in roles and not is_truth:
        _refuse_unread_text(table, [name for name in spelt.values() if name not in roles.values()])
    return roles


def _refuse_unread_text(table: Table, names: list[str]) -> None:
    """Refuse a table whose classes may be in a column that was not read.

    Without a class every box is of one kind, so that a misnamed object would count as found.
    """
    for name in names:
        if _is_flat(table, name) and any(text[:1].isalpha() for text in _texts(table, name)):
            raise InputError(
                f"{table.name} has no column for the class. If it is {quoted(name)}, say so with --pred-col"
                " (and --truth-col). If there is only one class, add a column 'class'."
            )
