"""Arrow's extension types, fixed time zones and Spark's vectors, as the plain values that they stand for."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
import polars as pl

from tolok.common.arrays import Array
from tolok.common.errors import InputError

# Polars knows only named zones, and without this it reads no column of a file that has the zone +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

MOST_VECTOR_CELLS = 200_000_000
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")
_FREQUENCY = re.compile(r"\d*([A-Za-z]+)-?([A-Z]*)")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_UNITS = {
    "Y": "Y",
    "A": "Y",
    "M": "M",
    "D": "D",
    "min": "m",
    "T": "m",
    "S": "s",
    "L": "ms",
    "U": "us",
    "N": "ns",
}
_BRACKETS = {"left": ("[", ")"), "right": ("(", "]"), "both": ("[", "]"), "neither": ("(", ")")}


def plain_series(series: pl.Series, name: str) -> pl.Series:
    """Convert Arrow's extension types and time zones to ordinary values.

    `name` is what a message calls the column.
    """
    kind = series.dtype
    if isinstance(kind, pl.BaseExtension):
        return _from_extension(series.ext.storage(), kind.ext_name(), kind.ext_metadata() or "{}", name)
    if isinstance(kind, pl.Datetime) and (offset := _OFFSET.fullmatch(kind.time_zone or "")):
        return _with_offset(series.to_physical().cast(pl.Datetime(kind.time_unit)), *offset.groups())
    if isinstance(kind, pl.Struct) and is_vector(kind.to_schema()):
        if (series.struct["type"] == 1).all():
            return series.struct["values"].cast(pl.List(pl.Float64))
        return from_vectors(series, name)
    return series


def is_vector(fields: Iterable[Any]) -> bool:
    """Whether a record with these fields is a vector of Spark's. In JSON a dense one has only two."""
    return {"type", "values"} <= set(fields) <= {"type", "size", "indices", "values"}


def from_vectors(vectors: Iterable[Any], name: str) -> pl.Series:
    """Spark's dense and sparse vectors, as records or as objects, as a list of floats for each row."""
    rows, cells = [], 0
    for at, vector in enumerate(vectors):
        try:
            is_sparse = isinstance(vector, Mapping) and vector["type"] == 0
            if (cells := cells + (int(vector["size"]) if is_sparse else 0)) > MOST_VECTOR_CELLS:
                raise InputError(f"{name} has more than {MOST_VECTOR_CELLS:,} cells, the limit.")
            rows.append(None if vector is None else _dense(vector, is_sparse).tolist())
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{name} holds Spark vectors, but not at position {at}.") from None
    return pl.Series(rows, dtype=pl.List(pl.Float64))


def _dense(vector: Any, is_sparse: bool) -> Array:
    if not is_sparse:
        return np.asarray(
            vector["values"] if isinstance(vector, Mapping) else vector.toArray(), float
        ).ravel()
    dense = np.zeros(int(vector["size"]))
    dense[np.asarray(vector["indices"], np.intp)] = vector["values"]
    return dense


def _from_extension(storage: pl.Series, kind: str, metadata: str, name: str) -> pl.Series:
    if kind == "pandas.period":
        ordinals = storage.drop_nulls().unique()
        names = _periods(ordinals.to_numpy(), msgspec.json.decode(metadata)["freq"])
        return storage.replace_strict(ordinals, names, default=None, return_dtype=pl.String)
    if kind == "pandas.interval":
        opening, closing = _BRACKETS[msgspec.json.decode(metadata)["closed"]]
        left, right = (plain_series(storage.struct[end], name).cast(pl.String) for end in ("left", "right"))
        return opening + left + ", " + right + closing
    return storage != 0 if kind == "arrow.bool8" else plain_series(storage, name)


def _periods(ordinals: Array, frequency: str) -> list[str]:
    """Write periods as pandas prints them. It counts them from the start of 1970, a Thursday."""
    unit, anchor = found.groups() if (found := _FREQUENCY.fullmatch(frequency)) else ("", "")
    if unit == "Q":
        return [f"{1970 + each // 4}Q{each % 4 + 1}" for each in ordinals]
    if unit == "W":
        ends = (7 * ordinals - 4 + _WEEKDAYS.index(anchor or "SUN")).astype("datetime64[D]")
        return [f"{end - 6}/{end}" for end in ends]
    if unit == "B":
        return np.busday_offset(np.datetime64("1970-01-01"), ordinals).astype(str).tolist()
    if unit in ("h", "H"):
        ordinals, unit = 60 * ordinals, "min"
    times = ordinals.astype(f"datetime64[{_UNITS.get(unit, unit)}]")
    return [str(each).replace("T", " ") for each in times]


def _with_offset(utc: pl.Series, sign: str, hours: str, minutes: str) -> pl.Series:
    """Write times with their offset, which keeps both the instant and the local day."""
    local = utc.dt.offset_by(f"{sign.strip('+')}{int(hours)}h{int(minutes)}m")
    return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{sign}{hours}:{minutes}")
