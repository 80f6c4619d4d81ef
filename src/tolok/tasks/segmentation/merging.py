"""Segmentation in parts. Each keeps its images' counts, and the classes are settled once all are there."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.kept_attributes import joined_inputs, storable, with_group_as_attribute
from tolok.core.layout import Extent, Layout, are_below, has_shape
from tolok.core.merging import Keeper
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Table
from tolok.tasks.segmentation.counts import PixelCounts
from tolok.tasks.segmentation.reading import count

ENTRIES = ("image", "truth", "pred", "pixels")


class SegmentationKeeper(Keeper):
    name = "segmentation"
    reads_folders = True

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> PixelCounts:
        counts = count(with_group_as_attribute(inputs), settings)
        plain = {name: storable(values) for name, values in counts.attributes.items()}
        return replace(counts, attributes=plain)

    def inputs_of(self, pieces: Sequence[PixelCounts], notes: list[str]) -> Inputs:
        first = pieces[0]
        if any(_form(each) != _form(first) for each in pieces):
            raise InputError(
                "These parts differ in class names, or in having ids, groups or slices. Make them alike."
            )
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in pieces]) for name in ENTRIES
        }
        sizes = np.array([each.size for each in pieces])
        joined["image"] += np.repeat(np.cumsum(sizes) - sizes, [len(each.image) for each in pieces])
        attributes = {
            name: [own for each in pieces for own in each.attributes[name]] for name in first.attributes
        }
        whole = replace(
            first,
            **joined,
            size=int(sizes.sum()),
            names=[name for each in pieces for name in each.names],
            attributes=attributes,
            is_cut=any(each.is_cut for each in pieces),
            notes=list(dict.fromkeys(note for each in pieces for note in each.notes)),
        )
        return joined_inputs(whole, attributes)

    def case_keys(self, table: Table, settings: Settings) -> NoReturn:
        raise InputError("Label maps are no table. Give each worker an Evaluator, and merge those.")


MERGER = SegmentationKeeper()


def _form(counts: PixelCounts) -> tuple[object, ...]:
    return bool(counts.names), set(counts.attributes), counts.class_names


def _is_sound(counts: PixelCounts, extent: Extent) -> bool:
    length = len(counts.image)
    return bool(
        all(has_shape(getattr(counts, name), np.int64, length) for name in ENTRIES)
        and counts.size <= length
        and are_below(counts.image, counts.size, length)
        and (np.diff(counts.image) >= 0).all()
        and counts.pixels.min() > 0
        and len(counts.names) in (0, counts.size)
        and all(len(each) == counts.size for each in counts.attributes.values())
    )


Layout(
    "pixel counts",
    PixelCounts,
    dict.fromkeys(ENTRIES, np.ndarray)
    | {"size": int, "names": list[str], "attributes": dict[str, list[Any]], "class_names": dict[int, str]}
    | {"is_cut": bool, "notes": list[str]},
    _is_sound,
)
