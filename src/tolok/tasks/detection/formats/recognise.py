"""A first look at the inputs: whether they are boxes. Every evaluation asks, so this imports no reader."""

import os
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from tolok.common.settings import Settings
from tolok.io.columns.roles import header_hints
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.text import opened, opening_text, read_opening
from tolok.tasks.detection.formats import folders
from tolok.tasks.detection.formats.box_columns import HINTS, has_box_columns

BINARY_TABLES = (".parquet", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm", ".xls", ".ods")
# Polygons can fill the first pages of a data set, and so can its images or its licences.
JSON_KEYS = re.compile(
    r'"(?:bbox|rbox|poly|obb|segmentation|keypoints|shapes|annotations|images|categories|licenses)"\s*:\s*[\[{]'
)


def detect(inputs: Inputs, settings: Settings) -> bool:
    sources = inputs.sources
    if settings.protocol or settings.box_format or any(holds_boxes(source.value) for source in sources):
        return True
    # Features may well be called x, y, width and height, but hardly in both of two tables.
    return len(sources) == 2 and all(_is_box_table(source, settings) for source in reversed(sources))


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _has_json_keys(path: Path) -> bool:
    """The keys are ASCII, so the encoding need seldom be told, which would take longer than reading."""
    with opened(path) as file:
        head = file.read(folders.GLANCE)
    return bool(JSON_KEYS.search(head.decode("latin-1")) or JSON_KEYS.search(opening_text(head)))


def holds_boxes(value: object) -> bool:
    """Whether this is in a format that only boxes have. A table is known by `has_box_columns`."""
    if not isinstance(value, str | os.PathLike):
        from tolok.tasks.detection.formats.memory import is_coco, is_per_image

        return is_coco(value) or is_per_image(value)
    if os.path.isdir(path := Path(value)):
        kinds = folders.walk(path, folders.LABEL_SUFFIXES + folders.TABLE_SUFFIXES)
        return max(kinds, key=lambda suffix: len(kinds[suffix]), default="") in folders.LABEL_SUFFIXES
    if suffix_of(path) == ".json" or value == "-":
        return _has_json_keys(path)
    return suffix_of(path) in (".xml", *folders.YAML)


def has_box_header(path: Path) -> bool:
    """A glance at the top of a text table, whatever its encoding and separator."""
    return has_box_columns(re.findall(r"\w[\w .-]*", read_opening(path, 2000)))


def _is_box_table(source: Source, settings: Settings) -> bool:
    if source.path is not None and source.path.suffix.lower() not in BINARY_TABLES:
        return source.path.is_file() and has_box_header(source.path)
    if isinstance(source.value, Mapping):  # it need not be a table at all
        return has_box_columns(key for key in islice(source.value, 1000) if isinstance(key, str))
    return source.is_tabular and has_box_columns(source.table(header_hints(settings) | HINTS).names)
