"""Notice that the caller has changed the arrays that a result still reads, without having copied them."""

import math
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from tolok.core.evidence import Evidence
from tolok.core.tally import BUILDERS, Tally

GLANCE = 4096  # values of each array
FEWEST_ROWS = 64  # however wide they are


def glance(evidence: Evidence) -> list[Any]:
    """A few values of every array of every model's cases."""
    arrays = (each for tally in _models(evidence) if tally.cases is not None for each in tally.cases.arrays())
    return [np.asarray(each[:: _step(each.shape)]).tobytes() for each in arrays]


def _step(shape: tuple[int, ...]) -> int:
    return min(shape[0] // FEWEST_ROWS, math.prod(shape) // GLANCE) + 1


def has_changed(evidence: Evidence, seen: list[Any]) -> bool:
    """Whether the glance differs, or a state that is built again, which shows even one changed value."""
    inputs = evidence.inputs
    sources = filter(None, [*inputs.sources, inputs.baseline])
    if not inputs.arrays and not evidence.rivals and all(each.path for each in sources):
        return False
    return glance(evidence) != seen or not all(map(_builds_the_same, _models(evidence)))


def drop_rows(evidence: Evidence) -> None:
    for tally in _models(evidence):
        tally.cases = None


def _models(evidence: Evidence) -> list[Tally]:
    return [evidence.tally, *evidence.other_models.values()]


def _builds_the_same(tally: Tally) -> bool:
    with np.errstate(all="ignore"):
        return tally.cases is None or all(
            _are_equal(state, BUILDERS[name](tally.cases, *arguments))
            for (name, *arguments), state in list(tally.states.items())
            if name in BUILDERS and not any(each in BUILDERS for each in arguments)
        )


def _are_equal(old: Any, new: Any) -> bool:
    fields = asdict(new) if isinstance(new, Struct) else {}
    arrays = ((name, each) for name, each in fields.items() if isinstance(each, np.ndarray))
    return all(
        np.array_equal(getattr(old, name), each)  # allowing for NaN takes far longer
        or np.array_equal(getattr(old, name), each, equal_nan=each.dtype.kind == "f")
        for name, each in arrays
    )
