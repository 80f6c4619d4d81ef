"""A case is an image, with the counts of its pixels."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.core.cases import Cases, Content
from tolok.core.task import Task
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, folded
from tolok.tasks.segmentation.counts import PixelCounts


class Segmentation(Task, kw_only=True):
    unit = "image"
    units = "images"

    values: tuple[int, ...]  # what a pixel of each class holds

    def default_metrics(self) -> list[str]:
        is_mask = len(self.values) == 2 and self.values[0] == 0
        own = [f"{name}[{self.classes[1]}]" for name in ("iou", "dice")] if is_mask else []
        return [*own, "miou", "dice", "pixel_accuracy", "mean_accuracy", "image_dice"]

    def find_class(self, label: str) -> str:
        """A class by its name, or else by its value."""
        named = dict(zip(map(str, self.values), self.classes, strict=True))
        return super().find_class(label if label in self.classes else named.get(label, label))


class LabelMaps(Cases, frozen=True, kw_only=True):
    task: Segmentation
    counts: PixelCounts  # of codes of classes; the code after the last is a prediction of no class

    def __len__(self) -> int:
        return self.counts.size

    def take(self, index: Ints) -> Self:
        return self._taken(index, counts=self.counts.take(index))

    def names(self) -> Array:
        """Each image's name, or else its number."""
        return np.array(self.counts.names, object) if self.counts.names else np.arange(len(self))

    def ids(self) -> Column | None:
        return column_of(self.counts.names, "image") if self.counts.names else None

    def id_spellings(self) -> list[Column]:
        paths = [PurePosixPath(name) for name in self.counts.names]
        spellings = [self.counts.names, [str(path.parent / path.stem) for path in paths]]
        spellings += [[path.name for path in paths], [path.stem for path in paths]]
        spellings += [[f"{path.stem}.jpg" for path in paths]]  # a table often names the photographs
        return [column_of(each, "image") for each in spellings if each]

    def _attribute_names(self, wanted: Callable[[str], Any]) -> list[str]:
        return list(filter(wanted, self.counts.attributes))

    def _attribute(self, name: str, option: str) -> Column:
        known: dict[str, Any] = {"image": self.names(), **self.counts.attributes}
        for own in (name, *known):
            if own in known and folded(own) == folded(name):
                return column_of(known[own], own)
        raise InputError(
            f"The images have no attribute {quoted(name)} ({option}).{suggestion(name, known)} They have "
            f"{listing(known, 12)}; --attributes joins a table of more."
        )

    def paired_with(self, first: Self) -> Self:
        """Both models were read beside one truth, and so are in its order."""
        if len(self) != len(first) or not np.array_equal(self._areas(), first._areas()):
            raise InputError("The two models have different truths. Score both against the same maps.")
        return self

    def _areas(self) -> Ints:
        """The image, the value and the number of pixels of each true class in each image."""
        counts, classes = self.counts, len(self.task.values)
        keys, place = np.unique(counts.image * classes + counts.truth, return_inverse=True)
        pixels = np.bincount(place, counts.pixels)
        return np.array([keys // classes, np.array(self.task.values)[keys % classes], pixels], np.int64)

    def content(self) -> tuple[Content, Content]:
        stems = np.array([PurePosixPath(name).stem for name in self.counts.names], str)
        ordered = self.take(np.argsort(stems, kind="stable")) if len(stems) else self
        counts, values = ordered.counts, np.array([*self.task.values, np.iinfo(np.int64).min])
        pairs = np.array([counts.image, values[counts.truth], values[counts.pred], counts.pixels], np.int64)
        return [sorted(stems.tolist()), ordered._areas()], [pairs]
