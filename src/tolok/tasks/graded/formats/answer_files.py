"""A folder with one JSON file for each answer, as a script that grades them one by one writes it."""

import os
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.joined import joined_origin
from tolok.io.columns.nested import field_at
from tolok.io.columns.roles import NAMES, plain
from tolok.io.readers.folders import ONLY_THE_RIGHT_FILES, FileSet
from tolok.io.readers.json_tables import json_in
from tolok.io.readers.memory import table_of_records
from tolok.io.readers.table import Origin, Table, folded
from tolok.tasks.graded.formats.tables import ID_NAMES, USUAL_GRADES

FILES_GLANCED_AT = 3
SUMMARY = re.compile(
    r"((all|eval|final|run)_)?(summary|results?|metrics|scores|stats|report|overall|totals?)"
)
MOST_BYTES = 4 << 20  # of those; a larger one is taken for a table, which is not worth reading twice


def table_of_answer_files(files: FileSet, settings: Settings) -> Table | None:
    """A row for each JSON file, or None unless each holds one answer."""
    # Without the option, a score or a list may be a classifier's.
    grades = settings.grade_col or [name for name in USUAL_GRADES if name != "score"]
    columns = {*map(plain, grades), *(() if settings.grade_col else NAMES["truth"] | NAMES["pred"])}
    # The first answers may all have errored, so a grade that was named is looked for further.
    glanced = files.paths if settings.grade_col else files.paths[:FILES_GLANCED_AT]
    signs = (_is_one_answer(path, grades, columns) for path in glanced)
    if not any(islice((each for each in signs if each is not None), FILES_GLANCED_AT)):
        return None
    if files.empty:
        raise InputError(
            f"{files.empty[0]} is empty, so its answer has no grade. Leaving it out would flatter the model. "
            "Grade it again or, if it is no answer, move it out of the folder."
        )
    _refuse_summary(files.paths)
    records = []
    for file in files.files:
        if not isinstance(record := json_in(file.path), dict):
            raise InputError(
                f"{file.path} is not one answer, as the other files are. Mend it, {ONLY_THE_RIGHT_FILES}"
            )
        records.append(dict(file.partition) | record)
    if {folded(key) for each in records for key in each}.isdisjoint((*ID_NAMES, "prompt", "promptid")):
        records = [each | {"id": name} for each, name in zip(records, _questions(files.paths), strict=True)]
    origins = [Origin(path, "answer", first=1, is_file=True) for path in files.paths]
    return table_of_records(records, joined_origin(files.name, origins, [1] * len(origins)))


def _refuse_summary(paths: list[str]) -> None:
    """Refuse a file such as summary.json among the answers, whose mean would count as one more grade."""
    summaries = [path for path in paths if SUMMARY.fullmatch(plain(Path(path).stem))]
    if 0 < len(summaries) < len(paths):
        raise InputError(
            f"{summaries[0]} is named like a summary, and would count as one more answer. Rename it if it is "
            f"one. If not, {ONLY_THE_RIGHT_FILES}"
        )


def _questions(paths: list[str]) -> list[str]:
    """The names of the files or, if each lies in a folder under one name, of the folders."""
    stems = [Path(path).stem for path in paths]
    return [Path(path).parent.name for path in paths] if len(set(stems)) == 1 < len(stems) else stems


def _is_one_answer(path: str, grades: Collection[str], columns: set[str]) -> bool | None:
    """Whether a file has one grade, and no list that would make it a table with one of these `columns`.

    None if it has neither.
    """
    if os.path.getsize(path) > MOST_BYTES:
        return False
    try:
        value: Any = json_in(path)
    except InputError:  # it may be JSON Lines
        return False
    if not isinstance(value, dict):
        return False
    for key, items in value.items():
        if isinstance(items, list):
            names = items[0] if items and isinstance(items[0], dict) else [key]
            if not columns.isdisjoint(map(plain, names)):
                return False
    return any(isinstance(field_at(value, name), int | float | str) for name in grades) or None
