"""Arrays and columns of keys in MessagePack."""

from typing import Any

import msgspec
import numpy as np
from msgspec.msgpack import Ext

from tolok.common.indicators import indicators, set_cells

ARRAY, KEYS, SPARSE = 1, 2, 3
ARRAY_TYPES = ("|b1", "|u1", "<i4", "<i8", "<f8")
KEY_TYPES = {"Int64": int, "Float64": float, "String": str}


def encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        wide = {"f": "<f8", "i": "<i8", "u": "<i8"}.get(value.dtype.kind)
        array = np.ascontiguousarray(value, value.dtype if value.dtype.str in ARRAY_TYPES else wide)
        return Ext(ARRAY, msgspec.msgpack.encode((array.dtype.str, array.shape, array.tobytes())))
    if hasattr(value, "nnz"):
        return Ext(SPARSE, msgspec.msgpack.encode((*set_cells(value), value.shape), enc_hook=encode))
    return Ext(KEYS, msgspec.msgpack.encode((str(value.dtype), value.to_list())))


def decode(code: int, data: memoryview) -> Any:
    if code == SPARSE:
        rows, labels, shape = msgspec.msgpack.decode(data, ext_hook=decode)
        return indicators(rows, labels, tuple(shape), sparse=True)  # SciPy checks the indexes
    parts = msgspec.msgpack.decode(data)
    return array_of(*parts) if code == ARRAY else keys_of(*parts)


def array_of(kind: str, shape: list[int], data: bytes) -> np.ndarray:
    stored = np.frombuffer(data, ARRAY_TYPES[ARRAY_TYPES.index(kind)])
    return stored.reshape(shape).astype(stored.dtype.newbyteorder("="))


def keys_of(kind: str, items: list[Any]) -> Any:
    import polars as pl

    checked = msgspec.convert(items, list[KEY_TYPES[kind] | None])  # type: ignore[valid-type]
    return pl.Series(checked, dtype=getattr(pl, kind))
