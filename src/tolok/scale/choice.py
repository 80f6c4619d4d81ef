"""Whether an input comes in parts. Every evaluation asks, so this imports nothing that it would not."""

import os
from collections.abc import Collection, Iterable

from tolok.common.settings import Settings
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import FileSet, find_files, is_pattern
from tolok.io.readers.table import folded
from tolok.io.readers.text import opened

SMALL_PARQUET, SMALL_TEXT = 1 << 20, 32 << 20  # bytes; such a file is loaded without a second look
TALLY = ".tally"
NEVER_STREAMED = (".json", ".jsonl", ".ndjson", ".xml", ".xlsx")


class Loaded(Source, kw_only=True):
    """What a folder, a glob or a list of files was read as."""

    files: FileSet

    @property
    def name(self) -> str:
        return self.files.name if self.path is None else super().name


def files_read(sources: Iterable[Source | None]) -> list[str]:
    """A note on each source that came in parts."""
    return [note for source in sources if isinstance(source, Loaded) for note in source.files.notes]


def may_be_in_parts(inputs: Inputs, settings: Settings) -> bool:
    sources = filter(None, (inputs.truth, inputs.pred, inputs.baseline))
    beside = filter(None, (inputs.train, inputs.reference))
    asked = bool(settings.scheduler or settings.save_tally)
    return asked or any(map(_may_be_parts, sources)) or any(map(may_be_several, beside))


def is_dask(source: Source) -> bool:
    return type(source.value).__module__.partition(".")[0] == "dask" and hasattr(source.value, "columns")


def has_column(source: Source, name: str, hints: Collection[str]) -> bool:
    """Whether a table has a column. One that may come in parts is not loaded to find out."""
    if is_dask(source):
        return folded(name) in {folded(str(each)) for each in source.value.columns}
    if not _may_be_parts(source):
        return source.table(hints).find(name) is not None
    paths = list(map(os.fspath, source.value)) if several_paths(source) else [source.name]
    return any(next(file.batches(hints, 1)).find(name) for file in find_files(paths).files[:1])


def is_parquet(path: str) -> bool:
    """Tell Parquet by its first bytes, since Hive gives it no suffix and pandas users write .parquet.gzip."""
    if not os.path.isfile(path):
        return False
    with opened(path) as file:
        return hasattr(file, "raw") and file.read(4) == b"PAR1"


def several_paths(source: Source) -> bool:
    value = source.value
    if not isinstance(value, list | tuple) or not value:
        return False
    return isinstance(value[0], os.PathLike) or (source.role == "data" and isinstance(value[0], str))


def may_be_several(source: Source) -> bool:
    if source.path is None:
        return several_paths(source)
    return os.path.isdir(source.name) or is_pattern(source.name)


def _may_be_parts(source: Source) -> bool:
    path = source.name
    if source.path is None or not os.path.isfile(path):
        return is_dask(source) or may_be_several(source)
    if path.lower().endswith(NEVER_STREAMED):
        return False
    size = os.path.getsize(path)
    return path.lower().endswith(TALLY) or size > SMALL_TEXT or (size > SMALL_PARQUET and is_parquet(path))
