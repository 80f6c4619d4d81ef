"""The logs of Inspect: `.json`, and `.eval`, which is a zip file with a summary of each sample."""

import sys
import zlib
from io import BytesIO
from itertools import product
from typing import Any

import msgspec
import numpy as np

from tolok.common.errors import InputError, listing
from tolok.io.readers.json_tables import decode_json, json_in
from tolok.io.readers.memory import table_of_records
from tolok.io.readers.table import Origin
from tolok.io.readers.text import PathLike, name_of, read_bytes
from tolok.tasks.graded.formats.sheet import Sheet

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MOST_BYTES = 1 << 30  # of the summaries, once decompressed
MOST_SAMPLES = 5_000_000
LETTERS = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}  # correct, incorrect, partial, no answer
NEVER_BELOW_MEAN = ("mean", "max", "pass_at")  # reducers

Record = dict[str, Any]


class Dataset(msgspec.Struct):
    sample_ids: list[int | str] | None = None


class Config(msgspec.Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None


class Spec(msgspec.Struct):
    dataset: Dataset
    config: Config


class Log(msgspec.Struct):
    eval: Spec
    invalidated: bool = False
    samples: list[Record] | None = None


def read_log(path: PathLike, is_grade_named: bool) -> Sheet:
    name = name_of(path)
    try:
        log = msgspec.convert(_document(path, name), Log)
        records = _every_sample(log, name)
        grades = list(dict.fromkeys(grade for record in records for grade in _add_grades(record)))
    except (msgspec.ValidationError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{name} is not a log as Inspect writes it ({error}).") from None
    if log.invalidated:
        raise InputError(
            f"{name} has samples that were marked as invalid. Run them again: inspect eval-retry."
        )
    if not grades:
        raise InputError(f"{name} holds no scores. Score it first: inspect score.")
    table = table_of_records(records, Origin(name, "sample", first=1, is_file=True))
    notes = [f"{name} is read as a log of Inspect."]
    reducers = log.eval.config.epochs_reducer or ["mean"]
    if (log.eval.config.epochs or 1) > 1 and reducers != ["mean"]:
        if not is_grade_named and not any(each.startswith(NEVER_BELOW_MEAN) for each in reducers):
            raise InputError(
                f"{name} reduces its epochs by {listing(reducers)}, and their mean may be higher. To judge "
                f"the epochs as samples, with mean or pass_all@k, name the scorer: --grade-col {grades[0]}."
            )
        notes.append("The epochs of a sample are averaged, whatever reducer the log names.")
    errored = np.array([bool(record.get("error")) for record in records])
    return Sheet(table, grades, table["id"], errored=errored, notes=notes, is_log=True)


def _document(path: PathLike, name: str) -> Any:
    if not name.lower().endswith(".eval"):
        return json_in(path)
    try:
        with zipfile.ZipFile(BytesIO(read_bytes(path))) as archive:
            header, samples = (_member(archive, each, name) for each in ("header.json", "summaries.json"))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name} is damaged, or is no log of Inspect ({error}).") from None
    return header | {"samples": samples}


def _member(archive: zipfile.ZipFile, member: str, name: str) -> Any:
    if member not in archive.namelist():
        raise InputError(
            f"{name} has no {member}, so its run has not ended. Wait, or use inspect eval-retry."
        )
    if archive.getinfo(member).file_size > MOST_BYTES:
        raise InputError(
            f"{member} in {name} has more than {MOST_BYTES >> 30} GiB, the limit. Split the run."
        )
    with archive.open(member) as file:
        return decode_json(file.read(MOST_BYTES), f"{member} in {name}")


def _every_sample(log: Log, name: str) -> list[Record]:
    """The samples, and one without a grade for each that a stopped run never reached."""
    if not log.samples:
        raise InputError(f"{name} holds no samples. Run Inspect without --no-log-samples.")
    ids, epochs = log.eval.dataset.sample_ids or [], log.eval.config.epochs or 1
    if len(ids) * epochs > MOST_SAMPLES:
        raise InputError(f"{name} has more than {MOST_SAMPLES:,} samples, the limit. Split the run.")
    found = {(str(each["id"]), each["epoch"]): each for each in log.samples}  # a retry replaces its first try
    for key, epoch in product(ids, range(1, epochs + 1)):
        found.setdefault((str(key), epoch), {"id": key, "epoch": epoch})
    return list(found.values())


def _add_grades(record: Record) -> list[str]:
    """Give a sample a field for each scorer, or for each of its keys, and return their names."""
    grades: Record = {}
    for scorer, score in (record.get("scores") or {}).items():
        if isinstance(score["value"], dict):
            score["value"] = {key: _number(each) for key, each in score["value"].items()}
            grades |= {f"{scorer}.{key}": each for key, each in score["value"].items()}
        else:
            grades[scorer] = score["value"] = _number(score["value"])
    record.update(grades)
    return list(grades)


def _number(value: Any) -> Any:
    return LETTERS.get(value, value) if isinstance(value, str) else value
