"""Join the scenes of several batches, which must have been given alike."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.scene import Key, Scene, Side, name_order, require_one_geometry


def concat_scenes(scenes: Sequence[Scene]) -> Scene:
    """One scene of all the images, whose values do not depend on the order of parts that have ids."""
    scenes = [scene for scene in scenes if scene.ids] or scenes[:1]
    ids, names = _all_images(scenes)
    require_one_geometry(scenes, "batches")
    classes = sorted({name for scene in scenes for name in scene.classes}, key=name_order)
    code = {name: label for label, name in enumerate(classes)}
    known = np.zeros(len(classes), bool)
    truths, founds, offset = [], [], 0
    for scene in scenes:
        labels = np.array([code[name] for name in scene.classes], np.int32)
        known[labels] |= scene.known
        truths.append(_recoded(scene.truth, offset, labels))
        founds.append(_recoded(scene.found, offset, labels))
        offset += len(scene.ids)
    attributes = {
        name: [value for scene in scenes for value in scene.attributes.get(name, [None] * len(scene.ids))]
        for name in dict.fromkeys(name for scene in scenes for name in scene.attributes)
    }
    if any(len(side.area) for side in founds):
        founds = [replace(side, area=side.areas()) for side in founds]
    units = [scene.given_relative for scene in scenes if scene.given_relative is not None]
    return Scene(
        ids=ids,
        names=names,
        classes=classes,
        known=known,
        truth=Side.concat(truths),
        found=Side.concat(founds),
        attributes=attributes,
        numbered=scenes[0].numbered,
        in_pixels=all(scene.in_pixels for scene in scenes),
        given_relative=_agreed(units, "boxes in pixels and others have relative boxes") if units else None,
        scored=_agreed([s.scored for s in scenes if len(s.found)], "confidences and others have none"),
        hint=max(scene.hint for scene in scenes),
        class_ids={name: number for scene in scenes for name, number in scene.class_ids.items()},
        class_places={name: place for scene in scenes for name, place in scene.class_places.items()},
        inferred_from_one=_all_from_one(scenes),
        federated=_agreed([s.federated for s in scenes], "LVIS's federated labels and others have none"),
        frequencies=_all_frequencies(scenes),
        exhaustive=[checksum for scene in scenes for checksum in scene.exhaustive],
    )


def _recoded(side: Side, offset: int, labels: Ints) -> Side:
    return replace(side, image=side.image + offset, label=labels[side.label])


def _agreed(values: list[bool], difference: str) -> bool:
    if len(set(values)) > 1:
        raise InputError(f"Some batches have {difference}. Give them all in the same way.")
    return all(values)


def _all_from_one(scenes: Sequence[Scene]) -> bool:
    inferred = {scene.inferred_from_one for scene in scenes if len(scene.found)}
    if len(inferred) > 1:
        raise InputError("Only some batches show that their class ids count from 1. Give --first-class-id.")
    return any(inferred)


def _all_frequencies(scenes: Sequence[Scene]) -> dict[str, str]:
    _agreed([bool(scene.frequencies) for scene in scenes], "each class's frequency and others have none")
    merged = {name: letter for scene in scenes for name, letter in scene.frequencies.items()}
    if not all(scene.frequencies.items() <= merged.items() for scene in scenes):
        raise InputError("The batches give one class different frequencies. Give all the same categories.")
    return merged


def _all_images(scenes: Sequence[Scene]) -> tuple[list[Key], list[str]]:
    if _agreed([scene.numbered for scene in scenes], "no image ids and others have them"):
        numbers = range(sum(len(scene.ids) for scene in scenes))
        return list(numbers), list(map(str, numbers))
    seen: dict[Key, None] = {}
    for scene in scenes:
        for key in scene.ids:
            if key in seen:
                raise InputError(
                    f"Image {quoted(key)} came in two batches, so it would count twice. A distributed"
                    " sampler repeats images to even out its shards: leave those repeats out."
                )
            seen[key] = None
    return list(seen), [name for scene in scenes for name in scene.names]
