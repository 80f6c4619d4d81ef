"""A first look at the inputs: whether they are graded answers, and which harness wrote them."""

import os
import re
from typing import Literal

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import FileSet
from tolok.io.readers.table import Table
from tolok.io.readers.text import read_opening

Harness = Literal["lm-eval", "Inspect", "promptfoo"]

COLUMNS: dict[Harness, tuple[str, ...]] = {
    "lm-eval": ("doc_id", "filtered_resps"),
    "promptfoo": ("promptIdx", "testCase", "success"),
}
# How a log opens, and then the keys that may show early in a line of one, however long its texts are.
_DOCUMENTS: dict[Harness, str] = {
    "Inspect": r'\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":',
    "promptfoo": r'\{\s*(?:"evalId":[^,]*,\s*)?"results":\s*\{\s*"version":',
}
_SUMMARY = r'\{\s*"results":\s*\{\s*"[^"]+":\s*\{[^{}]*"(alias|\w+_stderr(,[^"]+)?)":'  # of lm-eval
_KEYS = ("filtered_resps", "promptIdx", '"doc":', '"gradingResult":', '"latencyMs":', '"gen_args_')


def detect(inputs: Inputs, settings: Settings) -> bool:
    if settings.grade_col or "grade" in inputs.arrays:
        return True
    return inputs.pred is not None and bool(log_of(inputs.pred) or _has_harness_records(inputs.pred))


def log_of(source: Source) -> Harness | None:
    """The harness whose log this file is, if that is one document and so no table."""
    if not source.is_file:
        return None
    if os.fspath(source.value).lower().endswith(".eval"):
        return "Inspect"
    if not (opening := read_opening(source.value).lstrip()).startswith("{"):
        return None
    if re.match(_SUMMARY, opening):
        samples = os.path.join(os.path.dirname(source.name), "samples_*.jsonl")
        raise InputError(
            f"{source.name} is lm-evaluation-harness's summary, which has no grade for each answer. Give the "
            f"samples, {samples}, which the harness writes when it is run with --log_samples."
        )
    return next((name for name, pattern in _DOCUMENTS.items() if re.match(pattern, opening)), None)


def harness_of(table: Table) -> Harness | None:
    return next((name for name, own in COLUMNS.items() if all(each in table for each in own)), None)


def _has_harness_records(source: Source) -> bool:
    if source.path is not None:
        opening = read_opening(source.value) if source.is_file else ""
        if not any(key in opening for key in _KEYS):
            return False
    value = source.value
    keys = value[0] if isinstance(value, list) and value else value
    if isinstance(keys, dict):  # it may be another task's, and no table at all
        return any(keys.keys() >= set(own) for own in COLUMNS.values())
    try:
        return source.is_tabular and harness_of(source.table()) is not None
    except InputError:
        return False


def table_of_files(files: FileSet, settings: Settings) -> Table | None:
    """A row for each file, or None if the files are something else, such as the parts of a table."""
    if not all(path.lower().endswith(".json") for path in files.paths):
        return None
    from tolok.tasks.graded.formats.answer_files import table_of_answer_files

    return table_of_answer_files(files, settings)
