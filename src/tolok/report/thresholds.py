"""The counts at any threshold, and the stops of the page's slider."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.bins import usual_range
from tolok.common.errors import InputError, RowsNotKept
from tolok.common.wording import rounded_down
from tolok.core.states.confusion import Counts
from tolok.core.states.runs import is_rounded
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
        cuts = _stops(swept, chosen_threshold(details))
        counts = counts_at(swept, cuts)
    except InputError:
        return None
    with np.errstate(all="ignore"):
        rates = {"precision": counts.tp / counts.predicted, "recall": counts.tp / counts.actual}
    table = {"threshold": cuts, **counts._asdict(), **rates}
    assert details.evidence is not None
    if costs := details.evidence.settings.errors.costs:
        table["cost"] = costs[0] * counts.fn + costs[1] * counts.fp
    return table


def _stops(swept: Sweep, chosen: float | None) -> Floats:
    """The slider's stops: even steps of the score, and enough more that no rate leaps over a threshold."""
    scores, counts = swept
    if not len(scores):
        return np.empty(0)
    levels = (np.linspace(0, each[-1], STEPS + 1) for each in (counts.tp, counts.fp))
    ranks = np.unique([np.searchsorted(*pair) for pair in zip((counts.tp, counts.fp), levels, strict=True)])
    ranks = np.unique([*ranks, *(ranks[1:] - 1)[_leaps(counts, ranks)]])
    # To be short, a stop may take in a few more scores.
    beyond = np.minimum(ranks + 1 + ranks // (2 * STEPS), np.append(ranks[1:], len(scores)))
    crowded = map(rounded_down, scores[ranks], np.append(scores, -np.inf)[beyond])
    return np.unique([*_even_steps(scores), *crowded, *([] if chosen is None else [chosen])])


def _leaps(counts: Counts, ranks: Ints) -> Bools:
    """Where many tied scores come in at once, so that the threshold just before them is worth a stop."""
    return np.any([np.diff(each[ranks]) > 2 * each[-1] / STEPS for each in (counts.tp, counts.fp)], axis=0)


def _even_steps(scores: Floats) -> list[float]:
    """Round steps among the scores. Probabilities also get 0 and 1."""
    if scores[-1] >= 0 and scores[0] <= 1:
        steps = np.arange(STEPS + 1) / STEPS
        return [0.0, *steps[(steps >= scores[-1]) & (steps <= scores[0] + 1 / STEPS)], 1.0]
    steps = 2 * np.linspace(*usual_range(scores / 2), STEPS + 1)  # halves cannot overflow
    return list(map(rounded_down, steps[1:], steps[:-1]))
