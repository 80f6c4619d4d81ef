"""The files that folders, globs and lists stand for. Each one is read, named in a note, or refused."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct, field

from tolok.common.errors import InputError, listing
from tolok.io.readers.lakes import refuse_managed_tables
from tolok.io.readers.table import Column, Table
from tolok.io.readers.text import is_blank

ONLY_THE_RIGHT_FILES = "move it out of the folder, or give the right files as a glob such as 'part-*'."
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# What writers, editors and operating systems leave beside data.
LITTER = re.compile(
    r"_success.*|_(common_|spark_)?metadata|_(started|committed)_.*|.*\.crc|.*_\$folder\$|\._.*|~\$.*|\.~lock\..*"
    r"|\.ds_store|thumbs\.db|desktop\.ini|\.directory|.*:zone\.identifier|icon\r|__macosx|\.ipynb_checkpoints"
    r"|__pycache__|\.git.*|\.dvc.*|\.keep|\.tolok|\.trash.*|\..*\.sw[op]",
    re.IGNORECASE,
)
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)([.-].*)?|dataset_info\.json|state\.json"
    r"|.*\.(md|rst|pdf|html?|docx|pptx|png|jpe?g|gif|svg|bmp|tiff?|webp|py|ipynb|r|sh|sql|ya?ml|toml|ini|cfg|log"
    r"|dvc|md5|sha\d+)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"_temporary|\.(spark-|hive-)staging.*|.*\.(tmp|part|partial|crdownload|inprogress.*|_copying_)",
    re.IGNORECASE,
)


class DataFile(NamedTuple):
    """A file of rows, with the columns that the `name=value` folders above it give to all of them."""

    path: str
    partition: tuple[tuple[str, str | None], ...] = ()

    def table(self, hints: Collection[str] = ()) -> Table:
        from tolok.io.readers.files import read_table

        return self.with_partition(read_table(self.path, hints))

    def batches(self, hints: Collection[str], rows: int) -> Iterator[Table]:
        from tolok.io.readers.files import read_batches

        return map(self.with_partition, read_batches(self.path, hints=hints, rows=rows))

    def with_partition(self, table: Table) -> Table:
        """Add the columns that the file's folders name.

        Some writers keep a partition's column in the file too, where it has its own type.
        """
        added = {
            name: partial(_constant, table, value)
            for name, value in self.partition
            if table.find(name) is None
        }
        return table.with_columns(added) if added else table


class FileSet(Struct):
    """The files behind one input."""

    name: str
    files: list[DataFile] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    no_tables: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    @property
    def notes(self) -> list[str]:
        """How many files are read, and which are not. A file that was given by itself needs no note."""
        if self.paths == [self.name]:
            return []
        count = len(self.files)
        said = [f"{self.name}: {count:,} {'file is' if count == 1 else 'files are'} read"]
        if columns := dict.fromkeys(name for file in self.files for name, _ in file.partition):
            said.append(f"the names of folders give the column{'s' * (len(columns) > 1)} {listing(columns)}")
        for why, paths in ("empty", self.empty), ("not tables", self.no_tables):
            said += [f"left out as {why}: {listing(map(os.path.basename, paths), 5)}"] if paths else []
        return ["; ".join(said) + "."]


def is_pattern(path: str) -> bool:
    return not {"*", "?", "["}.isdisjoint(path) and not os.path.exists(path)


def find_files(given: Sequence[str]) -> FileSet:
    """The files in these folders, globs and paths. There may be none."""
    found = FileSet(given[0] if len(given) == 1 else f"{given[0]} and {len(given) - 1:,} more")
    if len(given) == 1 and not is_pattern(given[0]) and not os.path.isdir(given[0]):
        found.files.append(DataFile(given[0]))
        return found
    entries = [entry for name in given for entry in _matches(name)]
    inside = {entry: _visible(entry, found, above=()) for entry in entries}
    refuse_managed_tables([path for paths in inside.values() for path in paths])
    root = _root(given)
    for entry in entries:
        for path in inside[entry]:
            if is_blank(path):
                found.empty.append(path)
            else:
                _refuse_set_aside(path, entry, root)
                found.files.append(DataFile(path, _partition(path, root)))
    _refuse_logs_of_rows(found)
    return found


def _refuse_logs_of_rows(found: FileSet) -> None:
    """Refuse a .log file that begins as the tables do, since predictions are logged too."""
    logs = [path for path in found.no_tables if path.lower().endswith(".log") and os.path.isfile(path)]
    for path in logs if found.files else ():
        if _opening(path) == _opening(found.paths[0]) != b"":
            raise InputError(
                f"{path} begins like {found.paths[0]}, so it may hold rows. Give it that file's suffix if it"
                f" belongs to the test set. If not, {ONLY_THE_RIGHT_FILES}"
            )


def _opening(path: str) -> bytes:
    """A file's header line or, in JSON, its first key."""
    with suppress(OSError), open(path, "rb") as file:
        return file.readline(4096).partition(b'":')[0].strip()
    return b""


def _refuse_set_aside(path: str, entry: str, root: str) -> None:
    """Other tools skip these in silence, but only the user knows whether their rows count."""
    names = _names_below(path, root)
    if any(map(_UNFINISHED.fullmatch, names)):
        raise InputError(
            f"{path} was left by a write that has not finished, so rows may be missing or counted twice."
            " Let the job finish, or run it again, and delete what it left."
        )
    asked_for = path == entry  # then only the folders above it can hide it
    if any(name.startswith(("_", ".")) and "=" not in name for name in names[: -1 if asked_for else None]):
        raise InputError(
            f"{path} may hold rows, but a name that starts with '_' or '.' marks what is not data."
            f" Rename it if it belongs to the test set. If not, {ONLY_THE_RIGHT_FILES}"
        )


def files_below(folder: str) -> Iterator[str]:
    """Some of a folder's data files, for a first look that refuses nothing."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not LITTER.fullmatch(name))
        yield from (os.path.join(parent, name) for name in sorted(files) if _may_be_data(name))


def files_matching(pattern: str) -> tuple[str, list[str]]:
    """The folder in which a glob starts, and the path within it of each file that the glob matches."""
    root = _root([pattern])
    files = (each for each in _matches(pattern) if not os.path.isdir(each) and _is_in_view(each, root))
    return root, ["/".join(_names_below(each, root)) for each in files]


def _may_be_data(name: str) -> bool:
    return not (name.startswith(("_", ".")) or LITTER.fullmatch(name) or _NO_TABLE.fullmatch(name))


def _in_order(paths: Iterable[str]) -> list[str]:
    """part-2 comes before part-10."""
    return sorted(paths, key=lambda path: (len(path), path))


def _matches(name: str) -> list[str]:
    if not is_pattern(name):
        return [name]
    matches = glob.glob(os.path.expanduser(name), recursive=True)
    if "**" in name:  # it matches folders as well as the files in them, and goes into any folder
        root = _root([name])
        matches = [each for each in matches if not os.path.isdir(each) and _is_in_view(each, root)]
    if not matches:
        raise InputError(f"No file matches {name}.")
    return _in_order(matches)


def _is_in_view(path: str, root: str) -> bool:
    return not any(map(LITTER.fullmatch, _names_below(path, root)))


def _visible(path: str, found: FileSet, above: tuple[str, ...]) -> list[str]:
    """The files at or below a path that may hold rows. `above` has the real folders that lead to it."""
    name = os.path.basename(path.rstrip(os.sep))
    if LITTER.fullmatch(name):
        return []
    if os.path.isdir(path):
        if (real := os.path.realpath(path)) in above:
            raise InputError(f"{path} links back to a folder that holds it. Remove the link.")
        try:
            inside = [os.path.join(path, each) for each in os.listdir(path)]
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        return _in_order(file for each in inside for file in _visible(each, found, (*above, real)))
    if _NO_TABLE.fullmatch(name):
        found.no_tables.append(path)
        return []
    if above and not os.path.isfile(path):
        raise InputError(f"{path} is a broken link, or not a regular file. Mend it, {ONLY_THE_RIGHT_FILES}")
    return [path]


def _root(given: Sequence[str]) -> str:
    """The folder that holds all that is given."""
    folders = []
    for name in given:
        if is_pattern(name):
            parts = Path(os.path.expanduser(name)).parts
            name = os.path.join("", *takewhile(lambda part: not glob.has_magic(part), parts))
        elif not os.path.isdir(name):
            name = os.path.dirname(name)
        folders.append(os.path.abspath(name))
    return os.path.commonpath(folders)


def _names_below(path: str, root: str) -> tuple[str, ...]:
    return Path(os.path.abspath(path)).parts[len(Path(root).parts) :]


def _partition(path: str, root: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.partition("=") for folder in _names_below(path, root)[:-1])
    return tuple(
        (unquote(name), None if value in ("", NULL_PARTITION) else unquote(value))
        for name, mark, value in pairs
        if name and mark
    )


def _constant(table: Table, value: str | None) -> Column:
    import polars as pl

    return Column("", pl.repeat(value, len(table), dtype=pl.String, eager=True), table.origin)
