"""How a state, a task or a piece of a test set is laid out in a saved tally.

A layout names every field that is saved, so nothing else gets in. Its kind and its names are the stored
format: to rename an attribute, keep the name here and list it in `attributes`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Array

LAYOUTS: dict[str, Layout] = {}  # by kind
_BY_TYPE: dict[type, Layout] = {}


class Extent(NamedTuple):
    """What a saved state must agree with."""

    classes: int = 0
    groups: int | None = None
    size: int = 0
    intervals: bool = True


class Layout(Struct, frozen=True):
    """The saved form of one type.

    `fields` gives the type of each, or its own layout; `Layout` itself stands for any layout, or None.
    Kernels trust their indexes, hence `validate`.
    """

    kind: str
    type: type
    fields: Mapping[str, Any]
    validate: Callable[[Any, Extent], Any] = lambda value, extent: True
    attributes: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        LAYOUTS[self.kind] = _BY_TYPE[self.type] = self


def to_fields(value: Any) -> dict[str, Any]:
    layout = _BY_TYPE[type(value)]
    found = {name: getattr(value, layout.attributes.get(name, name)) for name in layout.fields}
    if "count" in found and found["weight"] is found["count"]:  # unweighted outcomes weigh what they count
        del found["weight"], found["square"]
    nested = {
        name: to_fields(found[name])
        for name, own in layout.fields.items()
        if isinstance(own, Layout) or (own is Layout and found[name] is not None)
    }
    return {"kind": layout.kind, **found, **nested}


def from_fields(stored: Mapping[str, Any], extent: Extent, **given: Any) -> Any:
    """Rebuild a value from its saved fields.

    Raises `ValueError`, `TypeError` or `LookupError` for anything that is not sound.
    """
    layout, found = LAYOUTS[stored["kind"]], {}
    for name, own in layout.fields.items():
        if name in stored and isinstance(own, Layout):
            found[name] = from_fields({**stored[name], "kind": own.kind}, extent)
        elif name in stored and own is Layout:
            found[name] = None if stored[name] is None else from_fields(stored[name], extent)
        elif name in stored:
            found[name] = msgspec.convert(stored[name], own)
    if "count" in found:
        found = dict.fromkeys(("weight", "square"), found["count"]) | found
    value = layout.type(**{layout.attributes.get(name, name): each for name, each in found.items()}, **given)
    if not layout.validate(value, extent):
        raise ValueError(f"unsound {layout.kind}")
    return value


def has_shape(array: Array, kind: type, *shape: int) -> bool:
    return bool(array.dtype == kind and array.shape == shape)


def are_finite(array: Array, length: int) -> bool:
    return has_shape(array, np.float64, length) and bool(np.isfinite(array).all())


def are_below(array: Array, limit: int, length: int) -> bool:
    return array.dtype.kind in "iu" and array.shape == (length,) and 0 <= array.min() <= array.max() < limit
