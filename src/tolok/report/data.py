"""A record as JSON, and back."""

import math
import os
from typing import Any

import msgspec
import numpy as np

from tolok.common.errors import InputError
from tolok.core.names import MetricName
from tolok.engine.record import FORMAT, Interval, Record, ShownTable
from tolok.io.readers.text import read_text
from tolok.report.tables import rows_of
from tolok.tasks.catalogue import family


def to_dict(record: Record) -> dict[str, Any]:
    return plain(msgspec.to_builtins(record, enc_hook=_builtin))


def to_json(data: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(data), indent=2).decode() + "\n"


def to_json_text(record: Record) -> str:
    return to_json(to_dict(record))


def read_record(path: str | os.PathLike[str]) -> Record:
    try:
        content = msgspec.json.decode(read_text(path))
        if isinstance(content, dict) and isinstance(found := content.get("format"), int) and found > FORMAT:
            raise InputError(f"{path} is a result of format {found}. Upgrade Tolok to read it.")
        record = msgspec.convert(content, Record, dec_hook=_table)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a result of eval, check or compare: {error}.") from None
    family(record.task)
    if record.targets and "asked" not in content:  # 0.1.0 did not say which metrics were asked for
        record.asked = [
            name for name in record.metrics if all(name != each.metric for each in record.targets)
        ]
    sliced = [pair for each in record.slices for pair in each.metrics.items()]
    judged = [(each.metric, own) for each in record.targets for own in (each, *each.slices)]
    compared = [(each.metric, each) for each in (*record.comparisons, *record.slice_comparisons)]
    for name, interval in (*record.metrics.items(), *sliced, *judged, *compared):
        _restore(interval, name, record.task)
    return record


def plain(value: Any) -> Any:
    """Convert a value to Python's own types, with null for what is not finite."""
    if isinstance(value, str):  # a file's name may hold bytes that are no text
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _builtin(value: Any) -> Any:
    if isinstance(value, ShownTable):
        return rows_of(value.columns)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _table(kind: type, value: Any) -> ShownTable:
    rows = msgspec.convert(value, list[dict[str, Any]])
    columns = {name: [row.get(name) for row in rows] for name in next(iter(rows), {})}
    for name, cells in columns.items():  # JSON has null for an undefined number
        if any(isinstance(each, float) for each in cells):
            columns[name] = [math.nan if each is None else each for each in cells]
    return ShownTable(columns)


def _restore(interval: Interval, name: str, task: str) -> None:
    """What JSON cannot hold, and what 0.1.0 left to the registry."""
    if interval.method is not None:
        interval.low = -math.inf if interval.low is None else interval.low
        interval.high = math.inf if interval.high is None else interval.high
    if (found := MetricName.parse(name).lookup(task)) and not found[0].own:
        interval.percent, interval.better = found[0].percent, found[0].better
