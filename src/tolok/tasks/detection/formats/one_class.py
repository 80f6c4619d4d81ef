"""Join truth and detections as boxes of one class, for `--class-agnostic`."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.tasks.detection.formats.classes import Named
from tolok.tasks.detection.formats.join import join
from tolok.tasks.detection.formats.parsed import NO_CLASS, Boxes
from tolok.tasks.detection.scene import Scene, grouped


def join_as_one_class(truth: Boxes, found: Boxes, notes: list[str]) -> Scene:
    """The two sides need not have the same classes, or any."""
    notes.append(f"Classes are left aside (--class-agnostic): every box is of the class '{NO_CLASS}'.")
    named = Named([NO_CLASS] * len(truth.labels), [NO_CLASS] * len(found.labels), {NO_CLASS}, "", {}, {})
    scene = join(truth, found, named, notes)
    return replace(scene, truth=scene.truth.take(_by_class(truth)), found=scene.found.take(_by_class(found)))


def _by_class(side: Boxes) -> Ints:
    """The boxes by class id or name, then as given: the order by which pycocotools settles ties."""
    in_order = sorted(
        range(len(side.labels)), key=lambda at: (isinstance(side.labels[at], str), side.labels[at])
    )
    return grouped(np.argsort(in_order)[side.label], len(in_order))[0]
