"""The files that a source stands for, and those files as one table."""

from __future__ import annotations

import os
import re
from itertools import islice

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.conll import is_conll
from tolok.io.readers.folders import FileSet, files_below, find_files, is_pattern
from tolok.io.readers.text import read_opening
from tolok.scale.choice import TALLY, Loaded, is_parquet, may_be_several, several_paths
from tolok.tasks.catalogue import ask_tasks, is_claimed

KEYS_OF_BOXES = {"bbox", "bboxes", "shapes", "annotations", "images", "categories"}
BYTES_PER_ROW, COMPRESSION = 24, 4  # for a guess at the rows of a file
WORTH_OPENING = 1 << 16  # bytes
FILES_GLANCED_AT = 5


def files_of(
    source: Source | None, truth: Source | None = None, settings: Settings | None = None
) -> FileSet | None:
    """The data files that a source names.

    None for what is in memory, for a pipe, and for a folder of something other than tables, of which the
    `truth` may be a sign.
    """
    if source is not None and several_paths(source):
        paths = list(map(os.fspath, source.value))
        return None if is_claimed(paths[0], truth) else _required(find_files(paths))
    if source is None or source.path is None:
        return None
    if os.path.isdir(source.name):
        has_grades = settings is not None and settings.grade_col
        is_tabular = has_grades or (not is_claimed(source.name, truth) and _holds_tables(source.name))
        return _required(find_files([source.name])) if is_tabular else None
    if is_pattern(source.name) and is_claimed(source.name, truth):
        return None
    is_there = is_pattern(source.name) or os.path.isfile(source.name)
    return _required(find_files([source.name])) if is_there else None


def paths_of(source: Source | None) -> list[str] | None:
    files = files_of(source)
    return files.paths if files else None


def loaded(source: Source | None, files: FileSet | None, settings: Settings) -> Source | None:
    """Several files as one table."""
    if source is None or files is None or files.paths == [source.name]:
        return source
    if len(files.files) == 1 and not files.files[0].partition:
        return Loaded(files.paths[0], source.role, files=files)  # it may be in a format of its task's own
    from tolok.io.columns.joined import joined_table
    from tolok.scale.together import check_together

    if log := next(filter(None, map(_log_of, files.paths)), None):
        raise InputError(
            f"{files.name} holds several files, and a log of {log} is a whole run. Give one log, or set "
            "several side by side with tolok compare."
        )
    if (answers := ask_tasks("table_of_files", files, settings)) is not None:
        return Loaded(answers, source.role, files=files)
    hints = header_hints(settings)
    tables = {file: file.table(hints) for file in files.files}
    check_together(files.files, settings, tables)
    return Loaded(joined_table(files.name, list(tables.values())), source.role, files=files)


def is_tally(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(TALLY)


def refuse_tallies(paths: list[str]) -> None:
    if tally := next(filter(is_tally, paths), None):
        raise InputError(
            f"{tally} is a tally, and the rows are needed here. Give the table that it came from."
        )


def rows_in(path: str, row_bytes: int = BYTES_PER_ROW) -> int:
    """Exact for all but a small Parquet file, and otherwise a guess."""
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size > WORTH_OPENING and is_parquet(path):
        from tolok.io.readers.files import read_table

        return len(read_table(path))
    return size * (COMPRESSION if path.lower().endswith(".gz") or is_parquet(path) else 1) // row_bytes


def _log_of(path: str) -> str | None:
    """The tool whose log this file is, if that is a whole run and no table."""
    return ask_tasks("log_of", Source(path, "data"))


def _required(found: FileSet) -> FileSet:
    if found.files:
        return found
    why = "Every file is empty, so there are no rows" if found.empty else "There is no table or tally"
    raise InputError(f"{why} in {found.name}.")


def _holds_tables(folder: str) -> bool:
    """Whether a folder holds tables. A task's own may hold .txt and .json files too, or none at all."""
    first = list(islice(files_below(folder), FILES_GLANCED_AT))
    if not first:
        return any(os.path.isdir(os.path.join(folder, name)) for name in ("_temporary", "_delta_log"))
    return not ask_tasks("may_claim", folder) or any(map(_is_table_of_cases, first))


def _is_table_of_cases(path: str) -> bool:
    """Whether a file is a writer's part, a log or in CoNLL, or begins by naming a prediction and a truth."""
    if is_parquet(path) or re.match(r"part-\d{5}-", os.path.basename(path)):
        return True
    start = read_opening(path).lstrip()
    if _log_of(path) or is_conll(start, ""):
        return True
    first = start.partition("}" if start.startswith(("{", "[")) else "\n")[0]
    names = set(map(plain, re.findall(r"\w[\w.-]*", first)))
    of_boxes = start.startswith("<") or names & KEYS_OF_BOXES
    roles = [role for role, usual in NAMES.items() if names & usual]
    return len(roles) > 1 and not of_boxes


def as_whole(source: Source, inputs: Inputs, settings: Settings) -> Source:
    """Rows that are needed all at once, as one table if they lie in a folder or a glob."""
    if not may_be_several(source) and not source.name.lower().endswith(TALLY):
        return source

    files = files_of(source, inputs.truth, settings)
    paths = files.paths if files else []
    refuse_tallies(paths)
    inputs.also_read += [source.name, *paths] if source.path else paths
    return loaded(source, files, settings) or source
