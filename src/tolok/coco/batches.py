"""What `evaluate` leaves, in a form that a script can gather from many batches and machines."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.coco.params import Params
from tolok.common.errors import InputError, listing
from tolok.tasks.detection.scene import Side


class Batch(Struct, eq=False):
    """The objects and detections that one call of `evaluate` read."""

    params: Params
    truth: Side
    found: Side

    def entries(self) -> list["Entry"]:
        """As many as pycocotools has: one for each class, area range and image."""
        return [Entry(self, image) for image in range(len(self.params.imgIds))] * _per_image(self.params)


class Entry(Struct, eq=False):
    """Stands for one image in `evalImgs`."""

    batch: Batch
    image: int

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError(
            "An entry of evalImgs can be gathered and put back, but not read. For what became of each"
            " detection, use tolok.evaluate(truth, results).table('detections')."
        )


def _per_image(params: Params) -> int:
    return (len(params.catIds) if params.useCats else 1) * len(params.areaRng)


def gathered(entries: Sequence[Any], params: Params) -> Batch:
    """One batch of entries that were joined along their images, as torchvision's `CocoEvaluator` does."""
    first = list(entries[: len(params.imgIds)])
    is_whole = first and all(isinstance(each, Entry) for each in first)
    if not is_whole or list(entries) != first * _per_image(params):
        raise InputError("evalImgs must hold what evaluate() left, for each class, area range and image.")
    if [each.batch.params.imgIds[each.image] for each in first] != list(params.imgIds):
        raise InputError("evalImgs must be of the images in params.imgIds, in the same order.")
    places: dict[Batch, Any] = {}
    for place, each in enumerate(first):
        if each.batch not in places:
            places[each.batch] = np.full(len(each.batch.params.imgIds), -1, np.int32)
        places[each.batch][each.image] = place
    if changed := {name for batch in places for name in batch.params.differences(params)} - {"imgIds"}:
        raise InputError(f"The entries of evalImgs were evaluated with other {listing(sorted(changed))}.")

    def kept(side: Side, place: Any) -> Side:
        return replace(side, image=place[side.image]).take(np.flatnonzero(place[side.image] >= 0))

    return Batch(
        params,
        Side.concat([kept(batch.truth, place) for batch, place in places.items()]),
        Side.concat([kept(batch.found, place) for batch, place in places.items()]),
    )
