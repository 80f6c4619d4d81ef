"""The attributes of images while their batches are kept, with the groups among them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of

GROUP = "\0group"  # no user's attribute has this name


def with_group_as_attribute(inputs: Inputs) -> Inputs:
    if "group" not in inputs.arrays:
        return inputs
    return replace(inputs, attributes={**inputs.attributes, GROUP: inputs.arrays["group"]})


def storable(values: Iterable[object]) -> list[str | float | None]:
    """Numbers, text and missing values as Python's own, and anything else as text."""
    own = (each.item() if isinstance(each, np.number | np.bool_ | np.str_) else each for each in values)
    return [each if isinstance(each, str | int | float | None) else str(each) for each in own]


def joined_inputs(whole: object, attributes: dict[str, list[Any]]) -> Inputs:
    """The inputs that stand for the joined batches. The groups are taken out of their `attributes`."""
    arrays = {"group": column_of(attributes.pop(GROUP), "group")} if GROUP in attributes else {}
    return Inputs(Source(whole, "truth"), Source(whole, "pred"), arrays)
