"""A record as one flat dict of numbers, for experiment trackers."""

import math
import re
from collections.abc import Iterator

from tolok.engine.gate.judge import Verdict
from tolok.engine.record import MetricValue, Record

LONGEST_PART = 60  # three parts and a prefix stay within MLflow's 250 characters
SPELLED = {"@": "_at_", "<": "below_", ">=": "from_"}

Entry = tuple[tuple[str, ...], str, float | None]  # the parts of a name, its ending, and the value


def to_flat_dict(record: Record, prefix: str = "") -> dict[str, float]:
    """Undefined values and infinite bounds are left out. Names that would collide are numbered."""
    flat: dict[str, float] = {}
    for parts, ending, value in _entries(record):
        name = first = prefix + "/".join(map(_safe, parts)) + ending
        number = 1
        while name in flat:
            number += 1
            name = f"{first}_{number}"
        flat[name] = math.nan if value is None else float(value)
    return {name: value for name, value in flat.items() if math.isfinite(value)}


def _entries(record: Record) -> Iterator[Entry]:
    yield ("n",), "", record.n
    if record.verdict is not None:
        yield ("passed",), "", record.verdict == Verdict.PASS
    for name, estimate in record.metrics.items():
        yield from _bounded((name,), estimate)
    for each in record.slices:
        for name, estimate in each.metrics.items():
            yield from _bounded((f"by_{each.column}", each.value, name), estimate)
    for compared in record.comparisons:
        parts = ("difference", compared.model, compared.metric)
        yield from _bounded(parts, compared.estimate)
        yield parts, "_p_value", compared.p_value
    for own in record.slice_comparisons:
        yield from _bounded(
            ("difference", own.model, f"by_{own.column}", own.slice, own.metric), own.estimate
        )


def _bounded(parts: tuple[str, ...], estimate: MetricValue) -> list[Entry]:
    return [(parts, "", estimate.value), (parts, "_low", estimate.low), (parts, "_high", estimate.high)]


def _safe(part: str) -> str:
    """Letters, digits, _ and -, with a dot only inside a number: `ap@0.5[cat]` is `ap_at_0.5_cat`."""
    for mark, word in SPELLED.items():
        part = part.replace(mark, word)
    return re.sub(r"(?:[^\w.-]|(?<!\d)\.|\.(?!\d))+", "_", part[:LONGEST_PART]).strip("_") or "_"
