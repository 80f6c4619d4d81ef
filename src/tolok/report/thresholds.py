"""The counts at any threshold, and the stops of the page's slider."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, RowsNotKept
from tolok.core.states.confusion import Counts
from tolok.core.states.merging import is_rounded
from tolok.report.tables import Details
from tolok.tasks.catalogue import sweep

Sweep = tuple[Floats, Counts]
STEPS = 100


def sweep_of(details: Details) -> Sweep:
    if details.evidence is None:
        raise RowsNotKept("This needs the scores, which a result that was saved or pickled does not hold.")
    tally = details.evidence.tally
    if any(map(is_rounded, tally.states.values())):
        raise RowsNotKept(
            "The scores were rounded to save memory. For exact counts, set that threshold up front."
        )
    return sweep(tally)


def counts_at(swept: Sweep, cuts: Sequence[float] | Floats) -> Counts:
    """Whole numbers, unless weights made them fractions or the task has no such count."""
    scores, counts = swept
    if not len(scores):
        raise InputError("There are no scores to set a threshold on.")
    tp, fp, fn, tn = (np.broadcast_to(each, len(scores)) for each in counts)
    nothing_flagged = (0, 0, tp[0] + fn[0], fp[0] + tn[0])
    passed = len(scores) - np.searchsorted(scores[::-1], cuts, "left")
    found = [
        np.where(passed, each[passed - 1], none)
        for each, none in zip((tp, fp, fn, tn), nothing_flagged, strict=True)
    ]
    return Counts(
        *(each.astype(np.int64) if (each % 1 == 0).all() and (each < 2**53).all() else each for each in found)
    )


def chosen_threshold(details: Details) -> float | None:
    return None if details.evidence is None else details.evidence.task.threshold


def trade_off(details: Details) -> dict[str, Any] | None:
    """Counts and rates at round thresholds across the scores, rising; nothing where no threshold applies."""
    try:
        swept = sweep_of(details)
        cuts = _stops(swept[0], chosen_threshold(details))
        counts = counts_at(swept, cuts)
    except InputError:
        return None
    with np.errstate(all="ignore"):
        rates = {"precision": counts.tp / counts.predicted, "recall": counts.tp / counts.actual}
    table = {"threshold": cuts, **counts._asdict(), **rates}
    assert details.evidence is not None
    errors = details.evidence.settings.errors
    if errors.false_negative.cost is not None and errors.false_positive.cost is not None:
        table["cost"] = errors.false_negative.cost * counts.fn + errors.false_positive.cost * counts.fp
    return table


def _stops(scores: Floats, chosen: float | None) -> Floats:
    """The slider's stops: even steps, and more where the scores crowd together."""
    low, high = scores.min(initial=np.inf), scores.max(initial=-np.inf)
    if low > high:
        return np.empty(0)
    low, high = (0.0, 1.0) if low >= 0 and high <= 1 else (low, high)
    crowded = scores[np.linspace(0, len(scores) - 1, STEPS // 2).astype(int)]
    even, half = 2 * np.linspace(low / 2, high / 2, STEPS + 1), high / 2 - low / 2  # halves cannot overflow
    digits = 3 + max(0, int(np.log10(max(abs(low), abs(high)) / half / 2))) if half else 17
    rounded = [float(f"{each:.{digits}g}") for each in (*even, *crowded)]
    return np.unique([*rounded, *([] if chosen is None else [chosen])])
