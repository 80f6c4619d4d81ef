"""Tables in JSON and JSON Lines: records, columns, and the shapes that pandas writes."""

import json
import re
from contextlib import suppress
from itertools import chain, count, pairwise
from typing import Any

import msgspec
import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.io.readers.memory import lazy_table, table_of_columns, table_of_records
from tolok.io.readers.table import Origin, Table, unnamed
from tolok.io.readers.text import (
    Content,
    PathLike,
    as_utf8,
    encoding_of,
    name_of,
    read_bytes,
    with_plain_line_ends,
)

_COLUMNS = ("truth", "pred", "label", "prediction", "score", "y_true", "y_pred")  # these are no ids
LONG_LINE, GLANCE = 200, 1 << 16  # bytes
_FIRST_OF_SEVERAL = re.compile(rb"\s*+([^\n]*+)\n\s*+\S")
_IN_LINES = re.compile(r"(\.jsonl|\.ndjson|part-\d+[^/\\]*\.json)(\.gz)?$", re.IGNORECASE)


def read_json(data: Content, name: str) -> Table:
    data = with_plain_line_ends(_in_utf8(data, name))
    if not _has_one_per_line(data):
        value = decode_all_keys(bytes(data), name)
        return _table(
            [value] if _is_lone_line(value, name) else value, Origin(name, "record", first=1, is_file=True)
        )
    numbers, ends = _lines(data)
    origin = Origin(name, "line", numbers, is_file=True)
    if _repeats_a_key(data[: ends[0]]):  # a join repeats a field on every line, and its values may agree here
        for row, (start, end) in enumerate(pairwise([0, *ends])):
            _refuse_two_values(data[start:end], origin.where(row))
    is_long = len(data) > LONG_LINE * len(numbers)
    try:
        values = msgspec.json.Decoder(dict[str, msgspec.Raw] if is_long else Any).decode_lines(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        values = []
    if len(values) != len(numbers):
        lines = zip(numbers.tolist(), pairwise([0, *ends]), strict=True)
        return _table([decode_json(data[start:end].strip(), name, at) for at, (start, end) in lines], origin)
    return _table_of_raw(values, origin) if is_long else _table(values, origin)


def _in_utf8(data: Content, name: str) -> Content:
    """Accents in UTF-8 on the first lines settle it, since the decoder checks every text that is used."""
    head = data[: data.rfind(b"\n", 0, GLANCE) + 1]
    return data if encoding_of(head, name) == "utf-8" else as_utf8(data, name)[0]


def _lines(data: Content) -> tuple[Ints, list[int]]:
    """The number of each line that is not blank, and where it ends."""
    numbers, ends, start = [], [], 0
    for number in count(1):
        end = data.find(b"\n", start) + 1 or len(data)
        if data[start : start + 1] == b"{" or data[start:end].strip():
            numbers.append(number)
            ends.append(end)
        if (start := end) == len(data):
            break
    return np.array(numbers), ends


def _table_of_raw(records: list[dict[str, msgspec.Raw]], origin: Origin) -> Table:
    """Decode a field only when it is asked for, since a long line is mostly texts that nobody reads."""
    names = list(dict.fromkeys(chain.from_iterable(records)))

    def values_at(at: int) -> list[Any]:
        cells = [record.get(names[at], b"null") for record in records]
        try:
            return list(map(msgspec.json.Decoder().decode, cells))
        except (ValueError, msgspec.DecodeError, RecursionError):
            return [decode_json(bytes(cell), origin.where(row)) for row, cell in enumerate(cells)]

    return lazy_table(origin, names, len(records), values_at)


def _is_lone_line(value: Any, name: str) -> bool:
    """Whether this is the one record of a part in JSON Lines, and not an object that holds a table."""
    if not (isinstance(value, dict) and _IN_LINES.search(name)):
        return False
    return not {"columns", "data"} <= value.keys() and any(
        not isinstance(v, list | dict) for v in value.values()
    )


def _has_one_per_line(data: Content) -> bool:
    """Whether this is JSON Lines, whose first line is a whole value and is not alone."""
    if (first := _FIRST_OF_SEVERAL.match(data)) is None:
        return False
    try:
        decode_json(first[1], "")
    except InputError:
        return False
    return True


def json_in(path: PathLike) -> Any:
    """The one value in a JSON file."""
    name = name_of(path)
    return decode_json(as_utf8(read_bytes(path), name)[0], name)


def decode_json(data: bytes, name: str, line: int = 1) -> Any:
    """The value in UTF-8 JSON that starts on this line of a file."""
    try:
        try:
            return msgspec.json.decode(data)
        except msgspec.DecodeError:
            return json.loads(data)  # it takes the NaN that Python writes, and tells the line of a fault
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: this is not valid JSON ({error.msg})."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{name} mixes encodings or is damaged. Save it as UTF-8.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not valid JSON, or is nested too deeply.") from None


def decode_all_keys(data: bytes, name: str) -> Any:
    """As `decode_json`, but refuse a key with two values, of which a decoder would keep only the last."""
    value = decode_json(data, name)
    with suppress(ValueError, RecursionError):  # a lost key takes its quotes with it
        if msgspec.json.encode(value).count(b'"') == data.count(b'"'):
            return value
    _refuse_two_values(data, name)
    return value


def _repeats_a_key(data: bytes) -> bool:
    objects: list[list[tuple[str, Any]]] = []
    with suppress(ValueError, RecursionError):
        json.loads(data, object_pairs_hook=objects.append)
    return any(len(dict(pairs)) < len(pairs) for pairs in objects)


def _refuse_two_values(data: bytes, name: str) -> None:
    def check(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        last = dict(pairs)
        for key, own in pairs:
            if own is not last[key] and own != last[key]:
                raise InputError(f"{name} has the key {quoted(key)} twice, with different values. Keep one.")
        return last

    with suppress(json.JSONDecodeError, UnicodeDecodeError, RecursionError):  # which the decoder names
        json.loads(data, object_pairs_hook=check)


def _table(value: Any, origin: Origin) -> Table:
    if isinstance(value, list):
        if value and isinstance(value[0], dict):
            return table_of_records(value, origin)
        table = lazy_table(origin, ["value"], len(value), lambda _: value)
        table.has_header = False
        return table
    if not isinstance(value, dict) or not value:
        raise InputError(f"{origin.name} holds no table. Give a list of records, or a list for each column.")
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _from_rows(value["columns"], value["data"], origin)
    if all(isinstance(part, dict) for part in value.values()):
        return _from_nested(value, origin)
    lists = {key: part for key, part in value.items() if isinstance(part, list)}
    records = [part for part in lists.values() if part and isinstance(part[0], dict)]
    if len(records) > 1:
        raise InputError(f"{origin.name} holds several lists of records. Save the one to evaluate by itself.")
    if records:
        return table_of_records(records[0], origin)
    if lists:
        return table_of_columns(lists, origin)
    if any(key.casefold() in _COLUMNS for key in value):
        return table_of_records([value], origin)
    return table_of_columns({"id": list(value), "label": list(value.values())}, origin)


def _from_rows(names: list[Any], rows: list[Any], origin: Origin) -> Table:
    for at, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(
                f"{origin.where(at)} must be a list of {len(names)} values, one for each column."
            )
    return lazy_table(origin, names, len(rows), lambda at: [row[at] for row in rows])


def _from_nested(value: dict[str, dict[str, Any]], origin: Origin) -> Table:
    """pandas nests rows in columns by default, and columns in rows on request."""
    inner = list(dict.fromkeys(key for part in value.values() for key in part))
    outer_numbered, inner_numbered = (all(key.isdigit() for key in keys) for keys in (value, inner))
    rows_outside = outer_numbered if outer_numbered != inner_numbered else len(value) > len(inner)
    if rows_outside:
        return table_of_records([{unnamed(0): key} | part for key, part in value.items()], origin)
    parts = list(value.values())

    def values_at(at: int) -> list[Any]:
        return [parts[at - 1].get(key) for key in inner] if at else inner

    return lazy_table(origin, [unnamed(0), *value], len(inner), values_at)
