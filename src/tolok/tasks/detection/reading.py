"""From what the user handed over to images that can be scored."""

from msgspec.structs import replace

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.tasks.detection.cases import Images
from tolok.tasks.detection.formats.both_sides import read_scene
from tolok.tasks.detection.formats.shapes import IOU_TYPES
from tolok.tasks.detection.matcher import Matcher
from tolok.tasks.detection.protocols import COCO, COCO_KEYPOINTS, PROTOCOLS, Protocol
from tolok.tasks.detection.scene import DIFFICULT, Scene
from tolok.tasks.detection.task import Detection


def read(inputs: Inputs, settings: Settings, name: str) -> Images:
    if settings.iou_type not in (None, *IOU_TYPES):
        raise InputError(f"--iou-type is one of {listing(IOU_TYPES)}, not {quoted(settings.iou_type)}.")
    if inputs.truth is None or inputs.pred is None:
        raise InputError(
            "Detections are scored against the true boxes. Name their file or folder with --truth."
        )
    if given := sorted(inputs.arrays.keys() - {"group", "names"}):
        raise InputError(
            f"{given[0]}= does not apply to detection: the boxes carry their own ids and scores."
        )
    if settings.max_detections is not None and not 0 < settings.max_detections <= 1e9:
        raise InputError("--max-detections is a whole number from 1 to a billion.")
    notes: list[str] = []
    names = inputs.arrays.get("names", settings.names)
    scene = read_scene(inputs.truth.value, inputs.pred.value, names, settings, notes)
    protocol = _protocol(scene, settings)
    within = "image" if settings.class_agnostic or protocol.federated else "image and class"
    limit = f", at most {protocol.limit:,} detections per {within}" if protocol.limit else ""
    notes.insert(0, f"Protocol {protocol.name}: {protocol.described}{limit}.")

    for attribute, values in inputs.attributes.items():
        if len(column := column_of(values, attribute)) != len(scene.ids):
            raise InputError(f"{attribute} has {len(column):,} values for {plural(len(scene.ids), 'image')}.")
        scene.attributes[attribute] = list(column.values)
    if difficult := int((scene.truth.flags & DIFFICULT > 0).sum()):
        fate = "Ignored" if protocol.ignored & DIFFICULT else "Counted like any other, unlike under voc"
        notes.append(f"{fate}: {plural(difficult, 'object')} marked difficult.")
    if protocol.extra_pixel and scene.given_relative and scene.iou_type == "bbox":
        notes.append("The boxes are relative, so VOC's extra pixel is not added.")
    task = Detection(name=name, settings=settings, notes=notes, protocol=protocol).about(scene)
    return Images(task=task, matcher=_matcher(scene, protocol))


def _protocol(scene: Scene, settings: Settings) -> Protocol:
    protocol = PROTOCOLS[settings.protocol or ("lvis" if scene.federated else "coco")]
    if protocol.federated and not scene.federated and scene.ids:
        raise InputError(
            "--protocol lvis needs to know which classes were looked for in each image, and the truth's"
            " images have no 'neg_category_ids'. Give LVIS's own annotations, or use --protocol coco."
        )
    if protocol is COCO and scene.iou_type == "keypoints":
        protocol = COCO_KEYPOINTS
    return replace(protocol, limit=settings.max_detections or protocol.limit)


def _matcher(scene: Scene, protocol: Protocol) -> Matcher:
    if type(scene) is Scene:
        return Matcher(scene, protocol)
    from tolok.tasks.detection.stored_matches import MatchedScene, StoredMatches

    assert isinstance(scene, MatchedScene)
    return StoredMatches(scene, protocol)
