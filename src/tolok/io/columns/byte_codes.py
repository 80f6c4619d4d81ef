"""Labels that are small whole numbers, as most are, coded in a byte each and in one pass."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.io.columns.cells import is_numeric
from tolok.kernels import encoding

GLANCE = 4096  # rows
# The kernel for each type is looked up once, since choosing it costs as much as a thousand rows.
_TYPES = {"i8": "Int64s", "i4": "HalfInts", "u1": "SmallInts", "f8": "Float64s", "f4": "Float32s"}
_KERNELS = {np.dtype(code): encoding.narrow[name] for code, name in _TYPES.items()}  # type: ignore

Classes = tuple[float, ...]  # booleans, integers or floats, as the labels were


def byte_codes(columns: Sequence[object]) -> tuple[list[Ints], Classes] | None:
    """Each column as positions among the sorted classes, and those.

    None unless all are vectors of whole numbers from 0 to 255, or from -1 to 254.
    """
    pairs, codes, kinds = [], [], ""
    for values in columns:
        if not (is_numeric(values) and values.ndim == 1 and len(values)):
            return None
        codes.append(np.empty(len(values), np.uint8))
        pairs.append((values, codes[-1]))
        kinds += values.dtype.kind
    for low in (0, -1):
        seen = bytearray(256)
        if _narrow_all(pairs, low, seen):
            classes, renumbering = _classes_seen(bytes(seen), low, kinds)
            if renumbering:
                parts = [own[span] for own in codes for span in spans(len(own), 4 * SPAN)]
                in_parallel(partial(encoding.renumber, numbers=renumbering), parts, len(codes[0]))
            return codes, classes
    return None


def _narrow_all(pairs: list[tuple[Array, Ints]], low: int, seen: bytearray) -> bool:
    rows = 0
    for values, out in pairs:  # the first rows show most misfits
        rows += len(values)
        if not _narrow(values[:GLANCE], out, low, seen):
            return False
    if rows <= GLANCE:
        return True
    jobs = [(values[span], out[span]) for values, out in pairs for span in spans(len(values))]
    return all(in_parallel(lambda job: _narrow(*job, low, seen), jobs, rows // 2))


def _narrow(values: Array, out: Ints, low: int, seen: bytearray) -> bool:
    if values.dtype.kind == "b":
        values = values.view(np.uint8)
    elif values.dtype not in _KERNELS or not values.flags.aligned:
        values = values.astype(np.int32 if values.dtype.kind == "i" and values.itemsize < 4 else np.float64)
    return _KERNELS[values.dtype](values, low, out, seen)


@lru_cache(maxsize=256)
def _classes_seen(seen: bytes, low: int, kinds: str) -> tuple[Classes, bytes | None]:
    """The classes of the codes that were seen and, if those have gaps, the table that closes them."""
    present = [code for code in range(256) if seen[code]]
    kind = float if "f" in kinds else int if kinds.strip("b") else bool
    has_gaps = present[-1] >= len(present)
    renumbering = bytes.maketrans(bytes(present), bytes(range(len(present)))) if has_gaps else None
    return tuple(kind(code + low) for code in present), renumbering
