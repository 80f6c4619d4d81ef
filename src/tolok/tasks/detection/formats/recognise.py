"""A first look at the inputs: whether they are boxes."""

from collections.abc import Mapping
from itertools import islice

from tolok.common.settings import Settings
from tolok.io.columns.roles import header_hints
from tolok.io.inputs import Inputs, Source
from tolok.tasks.detection.formats.sources import has_box_header, holds_boxes
from tolok.tasks.detection.formats.tables import HINTS, has_box_columns

BINARY_TABLES = (".parquet", ".arrow", ".feather", ".ipc", ".xlsx", ".xlsm", ".xls", ".ods")


def detect(inputs: Inputs, settings: Settings) -> bool:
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
