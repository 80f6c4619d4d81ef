"""The formats of labelling tools: PASCAL VOC XML, CVAT XML and LabelMe JSON."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import msgspec
import numpy as np
from msgspec import Struct, field

from tolok.common.errors import InputError, quoted
from tolok.io.readers.text import read_bytes, read_text
from tolok.tasks.detection.formats.folders import Files
from tolok.tasks.detection.formats.json_files import read_json
from tolok.tasks.detection.formats.parsed import (
    Boxes,
    columns_of,
    encode,
    from_layout,
    is_set,
    scores_or_none,
    to_numbers,
)
from tolok.tasks.detection.formats.rotation import turn_as_cvat
from tolok.tasks.detection.formats.shapes import BOXES_ONLY, OUTLINES, is_turned, refuse_rotation
from tolok.tasks.detection.scene import CROWD, DIFFICULT

CORNERS = ("xmin", "ymin", "xmax", "ymax")
CVAT_CORNERS = ("xtl", "ytl", "xbr", "ybr")
DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([-\w.]+)""")


class Collector(Struct):
    """Gathers images and their boxes as they are spelt, to convert them all at once."""

    places: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    sizes: list[Any] = field(default_factory=list)
    attributes: list[dict[str, Any]] = field(default_factory=list)
    image: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    numbers: list[Any] = field(default_factory=list)
    flags: list[int] = field(default_factory=list)
    rotations: list[str | None] = field(default_factory=list)  # CVAT's

    def add_image(self, place: str, file: str, alias: str | None, size: Iterable[Any], **more: Any) -> None:
        self.places.append(place)
        self.files.append(file)
        self.aliases.append(alias or file)
        self.sizes += size
        self.attributes.append(more)

    def add_box(
        self, label: str | None, corners: Iterable[Any], score: Any, flags: int, rotation: str | None = None
    ) -> None:
        self.image.append(len(self.files) - 1)
        if not label or label.isspace():
            raise InputError(f"{self.where(len(self.image) - 1)}: the box has no class.")
        self.labels.append(label)
        self.numbers += (*corners, score)
        self.flags.append(flags)
        self.rotations.append(rotation)

    def where(self, row: int) -> str:
        return f"{self.places[self.image[row]]}, object {row - self.image.index(self.image[row]) + 1}"

    def boxes(self, source: str, kind: str) -> Boxes:
        numbers = to_numbers(self.numbers, lambda at: self.where(at // 5)).reshape(-1, 5)
        return Boxes(
            source,
            kind,
            self.where,
            np.array(self.image, np.int32),
            *encode(self.labels),
            from_layout(numbers[:, :4], "xyxy"),
            scores_or_none(numbers[:, 4].copy()),
            flags=np.array(self.flags, np.uint8),
            files=self.files,
            aliases=self.aliases,
            size=to_numbers(self.sizes, lambda at: self.places[at // 2]).reshape(-1, 2),
            attributes=columns_of(self.attributes),
        )


def _parse(path: str) -> Element:
    """The parser reads the encoding from the bytes. It needs text only where it cannot."""
    data = read_bytes(path).lstrip()
    _refuse_entities(path, b"<!ENTITY" in data.replace(b"\0", b""))
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        return ElementTree.fromstring(data)
    try:
        text = _decoded(path, data)
        _refuse_entities(path, "<!ENTITY" in text)
        return ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, UnicodeError, LookupError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None


def _decoded(path: str, data: bytes) -> str:
    """The parser lacks encodings such as GBK. A file that reads as ASCII is not the UTF-16 it may claim."""
    declared = DECLARED.match(data)
    if declared and not declared[1].lower().startswith(b"utf-16"):
        return data.decode(declared[1].decode())
    return read_text(path)


def _refuse_entities(path: str, has_some: bool) -> None:
    if has_some:
        raise InputError(f"{path} declares XML entities, which label files have no use for. Remove them.")


def read_xml(files: Files, source: str, is_truth: bool, iou_type: str | None) -> Boxes:
    collector, kind, declared = Collector(), "PASCAL VOC XML", []
    beside = None
    for name, path in files.items():
        root = _parse(path)
        for element in root.iter() if root.tag.startswith("{") else ():  # a default namespace
            element.tag = element.tag.rpartition("}")[2]
        if not (is_truth or beside):
            outlines = (part for item in root.findall("object") for part in item if part.tag in OUTLINES)
            beside = next((f"<{part.tag}>" for part in outlines if "".join(part.itertext()).strip()), None)
        if root.tag.lower() == "annotation":
            _add_voc(collector, root, path, name)
        elif root.tag == "annotations":
            kind = "CVAT XML"
            declared += [label.findtext("name", "").strip() for label in root.iterfind("meta//labels/label")]
            _add_cvat(collector, root, path)
        else:
            raise InputError(f"{path} is neither PASCAL VOC nor CVAT XML: it opens with {quoted(root.tag)}.")
    boxes = collector.boxes(source, kind)
    boxes.beside = beside
    if kind == "CVAT XML" or any(collector.rotations):
        turn_as_cvat(boxes, collector.rotations, iou_type, is_truth)
    if declared:
        boxes.categories = {key: str(key) for key in encode(declared)[1] + boxes.labels}
    return boxes


def _add_voc(collector: Collector, root: Element, place: str, name: str) -> None:
    size = root.find("size")
    extent = (None, None) if size is None else map(size.findtext, ("width", "height"))
    collector.add_image(place, name, root.findtext("filename"), extent)
    for number, item in enumerate(root.findall("object"), 1):
        box = item.find("bndbox")
        if box is None:
            raise InputError(f"{place}, object {number}: expected an upright <bndbox>. {BOXES_ONLY}")
        angles = (part.text for part in item.iter() if part.tag in ("angle", "rotation"))
        if angle := next(filter(is_turned, angles), None):
            refuse_rotation(f"{place}, object {number}", angle)
        rotation = item.findtext(".//attribute[name='rotation']/value")
        score = item.findtext("confidence") or item.findtext("score")
        flags = DIFFICULT * is_set(item.findtext("difficult") or item.findtext("Difficult"))
        collector.add_box(item.findtext("name"), map(box.findtext, CORNERS), score, flags, rotation)


def _add_cvat(collector: Collector, root: Element, source: str) -> None:
    if root.find("track") is not None:
        raise InputError(f"{source} holds video tracks. Export the task as 'CVAT for images' instead.")
    for image in root.findall("image"):
        name = image.get("name") or image.get("id", "")
        place = f"{source}, image {quoted(name)}"
        collector.add_image(
            place, name, None, map(image.get, ("width", "height")), subset=image.get("subset")
        )
        for shape in image:
            if shape.tag == "tag":
                continue
            if shape.tag != "box":
                raise InputError(f"{place} has a {quoted(shape.tag)}. {BOXES_ONLY}")
            more = {item.get("name", "").lower(): item.text for item in shape.findall("attribute")}
            flags = DIFFICULT * is_set(more.get("difficult"))
            flags |= CROWD * is_set(more.get("is_crowd") or more.get("iscrowd"))
            score = more.get("score") or more.get("confidence") or shape.get("score")
            collector.add_box(
                shape.get("label"), map(shape.get, CVAT_CORNERS), score, flags, shape.get("rotation")
            )


class Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    score: float | None = None
    difficult: bool | None = None


class LabelMe(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def read_labelme(files: Files, source: str) -> Boxes:
    collector = Collector()
    for name, path in files.items():
        content = read_json(path, LabelMe)
        collector.add_image(path, name, content.image_path, (content.image_width, content.image_height))
        for number, shape in enumerate(content.shapes, 1):
            if shape.shape_type != "rectangle" or len(shape.points) not in (2, 4):
                what = quoted(shape.shape_type or "polygon")
                raise InputError(f"{path}, object {number}: this {what} is not a box. {BOXES_ONLY}")
            # A rectangle is saved from whichever corner it was dragged.
            corners = *np.min(shape.points, axis=0), *np.max(shape.points, axis=0)
            collector.add_box(str(shape.label), corners, shape.score, DIFFICULT * bool(shape.difficult))
    return collector.boxes(source, "LabelMe JSON")
