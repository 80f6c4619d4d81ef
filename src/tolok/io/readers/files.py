"""Read any table file. Its first bytes tell its kind, so a wrong extension or a pipe does no harm."""

import os
import re
from collections.abc import Collection, Iterator

import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers import conll
from tolok.io.readers.delimited import delimited_batches, read_delimited
from tolok.io.readers.frames import polars_errors, table_of_polars
from tolok.io.readers.table import Origin, Table
from tolok.io.readers.text import (
    BINARY_KINDS,
    MappedFile,
    PathLike,
    name_of,
    opened,
    opening_text,
    read_bytes,
)

BATCH_ROWS = 1 << 20
MAPPED_BYTES = 16 << 20
_HEAD = 4096
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_OTHER_COMPRESSION = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b")
_OTHER_FORMATS = (
    (rb"(?s)ORC.*\x00", "an ORC"),
    (rb"Obj\x01", "an Avro"),
    (rb"\x89HDF", "an HDF5"),
    (rb"SQLite format 3", "an SQLite"),
)
_JSON = re.compile(r'\{\s*["}]|\[\s*\{\s*"')


def read_table(path: PathLike, hints: Collection[str] = ()) -> Table:
    """The table in a file. `hints` are the column names to expect, which help to find the header."""
    name = name_of(path)
    # A pipe can be read only once, and only plain files can be handed to Polars by name.
    data = None if _is_plain_file(path) else read_bytes(path)
    kind = _kind(_head(path) if data is None else data[:_HEAD], name)
    if kind in ("parquet", "arrow"):
        return table_of_polars(scan(kind, data or os.path.abspath(path), name), _rows_of(name))
    is_large = data is None and os.path.getsize(path) > MAPPED_BYTES
    if kind == "delimited" and is_large:
        return read_delimited(MappedFile.of(path), name, hints)
    if kind == "json":
        from tolok.io.readers.json_tables import read_json

        return read_json(MappedFile.of(path) if is_large else data or read_bytes(path), name)
    data = read_bytes(path) if data is None else data
    if kind == "arrow stream":
        with polars_errors(name):
            return table_of_polars(pl.read_ipc_stream(data), _rows_of(name))
    if kind == "workbook":
        from tolok.io.readers.workbooks import read_workbook

        return read_workbook(data, name, hints)
    return conll.read_conll(data, name) if kind == "conll" else read_delimited(data, name, hints)


def read_batches(
    path: PathLike, names: Collection[str] = (), hints: Collection[str] = (), rows: int = BATCH_ROWS
) -> Iterator[Table]:
    """A file as tables of at most `rows` rows, with `names` loaded. An empty file gives one table.

    Delimited text, Parquet and Arrow files are never in memory as a whole.
    """
    empty, any_rows = None, False
    for table in _parts(path, [*hints, *names], rows):
        table.load(filter(None, map(table.find, names)))
        for start in range(0, len(table), rows):
            any_rows = True
            yield table if len(table) <= rows else table.take(slice(start, start + rows))
        empty = None if any_rows else table
    if empty is not None:
        yield empty


def _parts(path: PathLike, hints: Collection[str], rows: int) -> Iterator[Table]:
    name = name_of(path)
    kind = _kind(_head(path), name) if os.path.isfile(path) else None
    if kind == "delimited":
        yield from delimited_batches(path, hints, rows)
    elif kind in ("parquet", "arrow") and _is_plain_file(path):
        frame = scan(kind, os.path.abspath(path), name)
        for start in range(0, max(len(table_of_polars(frame, _rows_of(name))), 1), rows):
            yield table_of_polars(frame.slice(start, rows), _rows_of(name, start))
    else:
        yield read_table(path, hints)


def _rows_of(name: str, skipped: int = 0) -> Origin:
    return Origin(name, first=skipped + 1, is_file=True)


def _is_plain_file(path: PathLike) -> bool:
    if os.fspath(path) == "-" or not os.path.isfile(path):
        return False
    with opened(path) as file:
        return hasattr(file, "raw")


def _head(path: PathLike) -> bytes:
    with opened(path) as file:
        return file.read(_HEAD)


def scan(kind: str, source: str | bytes, name: str) -> pl.LazyFrame:
    lazily = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
    with polars_errors(name):
        return lazily(source, glob=False, hive_partitioning=False, credential_provider=None)


def _kind(head: bytes, name: str) -> str:
    extension = os.path.splitext(name.lower().removesuffix(".gz"))[1]
    if _PICKLE.match(head) or extension in (".pkl", ".pickle", ".joblib", ".pt", ".pth"):
        raise InputError(f"{name} is a pickle, which can run code when read. Save it as CSV or Parquet.")
    if _OTHER_COMPRESSION.match(head):
        raise InputError(
            f"{name} is compressed in a way that Tolok does not read. Decompress it, or use gzip."
        )
    if other := next((kind for magic, kind in _OTHER_FORMATS if re.match(magic, head)), None):
        raise InputError(f"{name} is {other} file, which Tolok does not read. Save it as Parquet or CSV.")
    kind = next((kind for magic, kind in BINARY_KINDS.items() if head.startswith(magic)), None)
    if kind == "numpy":
        raise InputError(f"{name} is a NumPy file. Save it as CSV, or pass the array to tolok.evaluate.")
    if kind or extension == ".parquet":
        return kind or "parquet"
    start = opening_text(head).lstrip()
    is_json = _JSON.match(start) or (start and extension in (".json", ".jsonl", ".ndjson"))
    return "json" if is_json else "conll" if conll.is_conll(start, extension) else "delimited"
