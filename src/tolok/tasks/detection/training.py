"""Set the test images beside the training images or a sample of production."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.core.findings import Finding
from tolok.core.review import Context, Sample, Variable
from tolok.core.shared_findings import counts_up, overlap
from tolok.io.inputs import Source
from tolok.io.readers.class_names import read_names
from tolok.io.readers.table import folded
from tolok.io.readers.text import read_text
from tolok.tasks.detection.cases import Images
from tolok.tasks.detection.formats import folders
from tolok.tasks.detection.formats.parsed import Boxes
from tolok.tasks.detection.formats.sources import read_boxes
from tolok.tasks.detection.scene import Scene, grouped

# The picture's suffix, and the mark that Roboflow gives each altered copy of it.
ENDING = re.compile(r"(_(jpe?g|png))?(\.rf\.[0-9a-f]+)?(\.(jpe?g|png|bmp|tiff?|webp|txt|xml))?$")
A_BOX = re.compile(r"([ \t,;] ?-?[.\d][-+.\de]*){4}")


def context_of(cases: Images, source: Source, is_training: bool) -> Context:
    scene, found = cases.scene, Context()
    names, boxes = _read(cases, source, is_training)
    found.test, found.other = Sample("the test set", len(cases)), Sample(source.name, len(names))
    if boxes is not None:
        found.test.variables, found.other.variables = _variables(cases, boxes, is_training)
    if not is_training:
        return found
    named = not scene.numbered and not (boxes and boxes.numbered)
    shared, is_known = _shared_images(scene, names if named else [], boxes)
    if shared:
        first = f"place {shared[0] + 1:,} in the truth"
        found.findings.append(overlap(source.name, len(shared), len(cases), "images", first))
    else:
        found.findings += _shared_groups(found, cases, boxes, source.name)
    if is_known and not found.findings:
        found.checked.append("no test image is in the training data")
    elif not found.findings:
        found.not_checked.append(
            "test images in the training data (both are only numbered: give their boxes)"
        )
    found.apart = not found.findings if is_known or found.findings else None
    return found


def _read(cases: Images, source: Source, is_training: bool) -> tuple[list[str], Boxes | None]:
    """Labels in any format, or else only names: a list, a file that lists them, or a folder of pictures."""
    value, path = source.value, source.path
    if (
        path is None
        and isinstance(value, Sequence)
        and all(isinstance(each, str | int | Path) for each in value)
    ):
        return list(map(str, value)), None
    if path is not None:
        if path.suffix.lower() in (".yaml", ".yml"):
            raise InputError(
                f"{path} describes every split. Give --{source.role} the folder of one's labels."
            )
        if os.path.isdir(path) and not folders.walk(path, folders.LABEL_SUFFIXES):
            if not (pictures := list(folders.pictures_in(path))):
                raise InputError(f"{path} (--{source.role}) holds neither label files nor pictures.")
            return pictures, None
        if path.suffix.lower() == ".txt" and not A_BOX.search(text := read_text(path)):
            return [line for line in map(str.strip, text.splitlines()) if line], None
    settings = replace(cases.task.settings, iou_type="bbox")  # only their boxes are compared
    try:
        boxes = read_boxes(value, settings, is_truth=True)
    except InputError:
        if is_training:
            raise
        boxes = read_boxes(value, settings, is_truth=False)  # production may have only detections
    return boxes.files or list(map(str, boxes.images)), boxes


def _parts(name: str) -> tuple[str, str]:
    """An image's folder, and its name without what tools add to it."""
    folder, _, stem = unicodedata.normalize("NFC", name).casefold().replace("\\", "/").rpartition("/")
    stem = ENDING.sub("", stem, count=1)
    return folder, (stem.lstrip("0") or "0") if stem.isdecimal() else stem


def _layouts(image: Ints, box: Floats, images: int) -> list[Floats]:
    """Each image's boxes, in a form that is the same in pixels and in shares of the picture."""
    ratios = box[:, :2] / np.maximum(box[:, :2] + box[:, 2:], 1e-12)
    order, starts = grouped(image, images)
    return [np.sort(part, axis=0) for part in np.split(ratios[order], starts[1:-1])]


def _shared_images(scene: Scene, names: list[str], boxes: Boxes | None) -> tuple[list[int], bool]:
    """Those with one name, or one arrangement of boxes. Also whether anything could have told."""
    ours, theirs = list(map(_parts, scene.names)), list(map(_parts, names))
    is_numbering = not names or all(counts_up({stem for _, stem in side}) for side in (ours, theirs))
    by_stem: dict[str, list[int]] = {}
    for at, (_, stem) in enumerate(theirs):
        by_stem.setdefault(stem, []).append(at)
    if boxes is not None:
        here = _layouts(scene.truth.image, scene.truth.box, len(ours))
        there = _layouts(boxes.image, boxes.box, len(boxes.images))

    def is_same(image: int, other: int) -> bool:
        folder, others = ours[image][0], theirs[other][0]
        if not is_numbering and (folder.endswith(others) or others.endswith(folder)):
            return True
        if boxes is None or other >= len(there) or here[image].shape != there[other].shape:
            return False
        return bool(here[image].any() and np.allclose(here[image], there[other], rtol=0, atol=0.002))

    shared = {
        at for at, (_, stem) in enumerate(ours) if any(is_same(at, each) for each in by_stem.get(stem, ()))
    }
    if boxes is not None:
        shared |= set(_renamed(here, there))
    return sorted(shared), boxes is not None or not is_numbering


def _renamed(ours: list[Floats], theirs: list[Floats]) -> Iterator[int]:
    """Several boxes do not fall alike by luck, unless a fixed camera makes them do so all the time."""
    sides = [
        [each.round(4).tobytes() if len(each) > 1 and each.all() else b"" for each in side]
        for side in (ours, theirs)
    ]
    here, there = map(Counter, sides)
    repeats = sum(times > 1 for side in (here, there) for layout, times in side.items() if layout)
    copies = [at for at, layout in enumerate(sides[0]) if layout and here[layout] == there[layout] == 1]
    return iter(copies if len(copies) > 2 * repeats else [])


def _shared_groups(found: Context, cases: Images, boxes: Boxes | None, source: str) -> list[Finding]:
    findings = []
    for name in cases.task.settings.group_col or [""] * (cases.group is not None):
        known = [own for own in cases.attribute_names() if folded(own) == folded(name)]
        if not known or boxes is None or known[0] not in boxes.attributes:
            found.not_checked.append(f"shared groups ({source} does not give them)")
            continue
        ours = set(map(str, cases.attribute(known[0], "--group-col").values))
        if shared := ours & set(map(str, boxes.attributes[known[0]])):
            findings.append(overlap(source, len(shared), len(ours), "groups"))
    return findings


def _variables(cases: Images, boxes: Boxes, is_training: bool) -> tuple[list[Variable], list[Variable]]:
    """What to compare between the test set and other data.

    Labels are set against the truth, and detections against the detections.
    """
    scene = cases.scene
    is_found = not is_training and boxes.score is not None and bool(np.ptp(boxes.score))
    side = scene.found if is_found else scene.truth
    role: Any = "prediction" if is_found else "truth"
    named = {
        **boxes.categories,
        **(read_names(names) if (names := cases.task.settings.names) else {}),
    }
    classes = np.array([named.get(label, str(label)) for label in boxes.labels], object)

    def described(image: Ints, box: Floats, images: int) -> list[Variable]:
        found = [Variable("boxes per image", np.bincount(image, minlength=images).astype(np.float64))]
        in_pixels = scene.in_pixels and boxes.relative is False
        return found[is_found:] + [Variable("box size", np.sqrt(box[:, 2] * box[:, 3]))] * in_pixels

    ours = described(side.image, side.box, len(cases))
    theirs = described(boxes.image, boxes.box, len(boxes.images))
    # Bare class numbers cannot be set against names.
    if set(classes) & set(scene.classes) and not cases.task.settings.class_agnostic:
        ours.append(Variable("class", np.array(scene.classes, object)[side.label], role))
        theirs.append(Variable("class", classes[boxes.label], role))
    if is_found and boxes.score is not None and scene.scored:
        ours.append(Variable("confidence", side.score, "score"))
        theirs.append(Variable("confidence", boxes.score, "score"))
    return ours, theirs
