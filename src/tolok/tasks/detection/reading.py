"""From what the user handed over to images that can be scored."""

from collections.abc import Mapping
from itertools import islice

from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.io.columns.roles import header_hints
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.tasks.detection.cases import Images
from tolok.tasks.detection.formats.shapes import BOXES_ONLY
from tolok.tasks.detection.formats.sources import has_box_header, holds_boxes, read_scene
from tolok.tasks.detection.formats.tables import HINTS, has_box_columns
from tolok.tasks.detection.matcher import Matcher
from tolok.tasks.detection.protocols import PROTOCOLS, Protocol
from tolok.tasks.detection.scene import DIFFICULT, Scene
from tolok.tasks.detection.task import Detection

BINARY_TABLES = (".parquet", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm", ".xls", ".ods")


def claims(inputs: Inputs, settings: Settings) -> bool:
    sources = inputs.sources
    if settings.protocol or settings.box_format or any(holds_boxes(source.value) for source in sources):
        return True
    # Features may well be called x, y, width and height, but hardly in both of two tables.
    return len(sources) == 2 and all(_is_box_table(source, settings) for source in reversed(sources))


def _is_box_table(source: Source, settings: Settings) -> bool:
    if source.path is not None and source.path.suffix.lower() not in BINARY_TABLES:
        return source.path.is_file() and has_box_header(source.path)
    if isinstance(source.value, Mapping):  # it need not be a table at all
        return has_box_columns(key for key in islice(source.value, 1000) if isinstance(key, str))
    return source.is_tabular and has_box_columns(source.table(header_hints(settings) | HINTS).names)


def read(inputs: Inputs, settings: Settings, name: str) -> Images:
    if settings.iou_type not in (None, "bbox"):
        raise InputError(BOXES_ONLY)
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
    protocol = PROTOCOLS[settings.protocol or "coco"]
    protocol = replace(protocol, limit=settings.max_detections or protocol.limit)
    limit = f", at most {protocol.limit:,} detections per image and class" if protocol.limit else ""
    notes = [f"Protocol {protocol.name}: {protocol.described}{limit}."]
    names = inputs.arrays.get("names", settings.names)
    scene = read_scene(inputs.truth.value, inputs.pred.value, names, settings, notes)

    for attribute, values in inputs.attributes.items():
        if len(column := column_of(values, attribute)) != len(scene.ids):
            raise InputError(f"{attribute} has {len(column):,} values for {plural(len(scene.ids), 'image')}.")
        scene.attributes[attribute] = list(column.values)
    if difficult := int((scene.truth.flags & DIFFICULT > 0).sum()):
        fate = "Ignored" if protocol.ignored & DIFFICULT else "Counted like any other, unlike under voc"
        notes.append(f"{fate}: {plural(difficult, 'object')} marked difficult.")
    if protocol.extra_pixel and scene.given_relative:
        notes.append("The boxes are relative, so VOC's extra pixel is not added.")
    task = Detection(name=name, settings=settings, notes=notes, protocol=protocol).about(scene)
    return Images(task=task, matcher=_matcher(scene, protocol))


def _matcher(scene: Scene, protocol: Protocol) -> Matcher:
    if type(scene) is Scene:
        return Matcher(scene, protocol)
    from tolok.tasks.detection.merging import StoredMatches  # a cluster has matched the boxes already

    return StoredMatches(scene, protocol)
