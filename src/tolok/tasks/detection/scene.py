"""Truth and detections joined: the same images, classes and units on both sides."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.kernels.box_matching import count_keys, group
from tolok.tasks.detection.geometry.base import Geometry, offsets
from tolok.tasks.detection.geometry.upright import UprightBoxes

Key: TypeAlias = int | str

CROWD, IGNORE, DIFFICULT = 1, 2, 4
FLAGS = {"iscrowd": CROWD, "ignore": IGNORE, "difficult": DIFFICULT}
UNVERIFIED = 1  # a detection's flag: its class is not fully labelled in its image, so it is no false alarm
FREQUENCIES = {"rare": "r", "common": "c", "frequent": "f"}  # of LVIS's classes


def name_order(name: str) -> tuple[int, str]:
    """Numbers by size, then words."""
    return (len(name) if name.isdigit() else 1 << 30), name


def grouped(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """The rows in stable order of `keys`, all below `count`, and where each key's run starts."""
    starts = starts_of(keys, count)
    order = np.empty(len(keys), np.int32)
    group(keys.astype(np.int32, copy=False), starts.copy(), order)
    return order, starts


def starts_of(keys: Ints, count: int) -> Ints:
    """Where each key's run would start if the keys, all below `count`, were sorted."""
    counts = np.zeros(count, np.int64)
    count_keys(np.ascontiguousarray(keys, np.int32), counts)
    return offsets(counts)


class Side(Struct, frozen=True):
    """Objects or detections as columns. Objects have an area and flags, detections a score.

    Where more than boxes is scored, both have `shapes` and an area. Under federated labels, both have flags.
    """

    image: Ints  # int32
    label: Ints  # int32
    box: Floats  # left, top, width, height
    score: Floats = field(default_factory=lambda: np.empty(0))
    area: Floats = field(default_factory=lambda: np.empty(0))
    flags: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    shapes: Geometry | None = None

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Ints) -> "Side":
        columns: list[Any] = [each.take(rows, axis=0) if len(each) else each for each in self._columns()]
        return Side(*columns, *([] if self.shapes is None else [self.shapes.take(rows)]))

    def _columns(self) -> list[Array]:
        return [self.image, self.label, self.box, self.score, self.area, self.flags]

    def areas(self) -> Floats:
        """What decides each one's size range."""
        return self.area if len(self.area) else self.box[:, 2] * self.box[:, 3]

    def geometry(self, extra: float = 0) -> Geometry:
        """What is scored. `extra` is the last pixel of a box, which VOC counts."""
        return UprightBoxes(self.box, self.area, extra) if self.shapes is None else self.shapes

    @staticmethod
    def concat(sides: Sequence["Side"]) -> "Side":
        columns: list[Any] = [*map(np.concatenate, zip(*map(Side._columns, sides), strict=True))]
        shapes = [side.shapes for side in sides if side.shapes is not None]
        return Side(*columns, *([shapes[0].concat(shapes)] if shapes else []))


class Scene(Struct, frozen=True, dict=True):
    """The images of a test set, with their objects and detections.

    Images are in the order in which the truth gives them, and classes in order of their names.
    """

    ids: list[Key]
    names: list[str]
    classes: list[str]
    known: Bools  # per class: the truth has or lists it
    truth: Side
    found: Side
    attributes: dict[str, list[Any]] = field(default_factory=dict)  # per image
    numbered: bool = False  # the images came without ids
    in_pixels: bool = True  # every box is, so that areas mean something
    given_relative: bool | None = None  # neither side came in pixels; None if no box tells
    scored: bool = True
    hint: str = ""  # why class ids may be unknown
    class_ids: dict[str, int] = field(default_factory=dict)  # the id that the detections give to a class
    class_places: dict[str, int] = field(default_factory=dict)  # its place in the list that ids are read by
    inferred_from_one: bool = False  # the detections' class ids count from 1, though no option says so
    federated: bool = False  # labelled as LVIS is
    frequencies: dict[str, str] = field(default_factory=dict)  # by class, as a letter
    exhaustive: list[int] = field(default_factory=list)  # per image, a checksum of the fully labelled classes

    @property
    def iou_type(self) -> str:
        return self.truth.geometry().iou_type

    def id_order(self) -> Ints:
        """The images by id or name, which is the order in which tied scores are ranked."""
        mixed = len(set(map(type, self.ids))) > 1
        keys: list[Any] = [(isinstance(key, str), key) for key in self.ids] if mixed else self.ids
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)

    @cached_property
    def _by_image(self) -> list[tuple[Ints, Ints]]:
        return [grouped(side.image, len(self.ids)) for side in (self.truth, self.found)]

    def take(self, images: Ints) -> "Scene":
        """The scene of these images, in this order, at a cost that depends on them alone."""
        sides = []
        for side, (order, starts) in zip((self.truth, self.found), self._by_image, strict=True):
            counts = starts[images + 1] - starts[images]
            image = np.repeat(np.arange(len(images), dtype=np.int32), counts)
            rows = np.arange(len(image)) + (starts[images + 1] - np.cumsum(counts))[image]
            sides.append(replace(side.take(order[rows]), image=image))
        chosen = images.tolist()
        return replace(
            self,
            ids=[self.ids[i] for i in chosen],
            names=[self.names[i] for i in chosen],
            exhaustive=self.exhaustive and [self.exhaustive[i] for i in chosen],
            attributes={name: [values[i] for i in chosen] for name, values in self.attributes.items()},
            truth=sides[0],
            found=sides[1],
        )


def require_one_geometry(scenes: Sequence[Scene], what: str) -> None:
    nouns = sorted({scene.truth.geometry().noun for scene in scenes if len(scene.truth) + len(scene.found)})
    if len(nouns) > 1:
        raise InputError(
            f"Some {what} were read as {nouns[0]} and others as {nouns[1]}. Give --iou-type, which cannot be"
            " inferred where there is no detection."
        )
