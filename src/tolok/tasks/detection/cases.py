"""A case is an image, with its objects and one model's detections."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.core.cases import Cases, Content, TieOrder
from tolok.core.tally import Tally
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, folded
from tolok.tasks.detection.matcher import Matcher
from tolok.tasks.detection.overlaps import by_image_and_class
from tolok.tasks.detection.scene import Scene, Side, require_one_geometry
from tolok.tasks.detection.task import Detection

OBJECTS = "objects"


class Images(Cases, frozen=True, kw_only=True):
    task: Detection
    matcher: Matcher

    @property
    def scene(self) -> Scene:
        return self.matcher.scene

    def __len__(self) -> int:
        return len(self.scene.ids)

    def take(self, index: Ints) -> Self:
        return self._taken(index, matcher=replace(self.matcher, scene=self.scene.take(index), memo={}))

    def ids(self) -> Column | None:
        return None if self.scene.numbered else column_of(self.scene.names, "image")

    def id_spellings(self) -> list[Column]:
        names = self.scene.names
        stems = [PurePosixPath(name.replace("\\", "/")) for name in names]
        spellings = names, self.scene.ids, [each.name for each in stems], [each.stem for each in stems]
        return [column_of(list(map(str, each)), "image") for each in spellings]

    def _attribute_names(self, wanted: Callable[[str], Any]) -> list[str]:
        return [
            name
            for name in dict.fromkeys([*self.scene.attributes, OBJECTS])
            if name not in ("id", "image_id") and wanted(name)
        ]

    def _attribute(self, name: str, option: str) -> Column:
        scene = self.scene
        count = np.bincount(scene.truth.image, minlength=len(self))
        known: dict[str, Any] = {"image": scene.names, OBJECTS: count, **scene.attributes}
        found = name if name in known else next((own for own in known if folded(own) == folded(name)), None)
        if found is None:
            raise InputError(
                f"The images have no attribute {quoted(name)} ({option}).{suggestion(name, known)}"
                f" The truth gives each of them {listing(known, 12)}."
            )
        return column_of(known[found], found)

    def paired_with(self, first: Self) -> Self:
        require_one_geometry([self.scene, first.scene], "models")
        ours, theirs = ({key: image for image, key in enumerate(cases.scene.ids)} for cases in (self, first))
        if alone := [key for key in (*ours, *theirs) if key not in ours or key not in theirs]:
            raise InputError(
                f"Only one model has the images {listing(alone, 3)}. Score both on one test set."
            )
        paired = (
            self if self.scene.ids == first.scene.ids else self.take(np.array([ours[key] for key in theirs]))
        )
        # A relative truth is in pixels only beside a model that gives the sizes of the images.
        alike = self.scene.in_pixels == first.scene.in_pixels
        same_rules = all(
            getattr(paired.scene, name) == getattr(first.scene, name)
            for name in ("exhaustive", "frequencies")
        )
        if not (
            same_rules and all(map(np.array_equal, _objects_of(paired, alike), _objects_of(first, alike)))
        ):
            raise InputError("The two models have different truths. Score both against the same objects.")
        return paired

    def arrays(self) -> list[Array]:
        return [self.scene.truth.box, self.scene.found.box, self.scene.found.score]

    def with_ties_broken(self, order: TieOrder) -> Self:
        return replace(self, matcher=replace(self.matcher, tie_order=order))

    def content(self) -> tuple[Content, Content]:
        self.matcher.require_boxes()
        scene = self.scene
        order = np.argsort(scene.names, kind="stable")
        names = [scene.names[at] for at in order.tolist()]
        truth, found = (_boxes(scene, side, np.argsort(order)) for side in (scene.truth, scene.found))
        rules = [np.array(scene.exhaustive)[order]] if scene.federated else []
        return [names, *truth, *rules], found


def _boxes(scene: Scene, side: Side, place: Ints) -> Iterator[list[str] | Array]:
    """One side's boxes, for a fingerprint.

    By image, and with the classes that occur, since the other side's can shift the codes.
    """
    seen = np.bincount(side.label, minlength=len(scene.classes)) > 0
    yield [name for name, is_seen in zip(scene.classes, seen, strict=True) if is_seen]
    image, label = place[side.image].astype(np.int64), np.cumsum(seen, dtype=np.int64)[side.label]
    # By image, class and left edge. Complex numbers sort by both parts, and quickly when nearly in order.
    order = by_image_and_class(replace(side, image=image), np.arange(len(side)))
    order = order[np.argsort((image * (len(seen) + 1) + label + 1j * side.box[:, 0])[order], kind="stable")]
    yield from (each[order] for each in (image, label, side.box, side.score, side.flags) if len(each))
    if side.shapes is not None:
        yield from (side.shapes.digests()[order], side.area[order])


def _objects_of(cases: Images, with_boxes: bool) -> list[Array]:
    truth = cases.matcher.objects().side
    columns = [truth.image, np.array(cases.scene.classes, object)[truth.label], truth.flags]
    return [*columns, truth.geometry().digests()] if with_boxes else columns


def matcher_of(tally: Tally) -> Matcher:
    return tally.rows().matcher
