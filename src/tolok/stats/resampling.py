"""The one bootstrap: each unit is drawn a Poisson number of times, and a state is only reweighted."""

import math
from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.parallel import in_parallel, spans
from tolok.common.progress import steps
from tolok.core.metric import BoundMetric
from tolok.core.states.outcomes import Outcomes
from tolok.kernels.draws import redraw

MOST, FEWEST = 1000, 200
BUDGET = 200_000_000  # steps; only a variance is taken from the draws, so large tallies can do with fewer
CHUNK = 1 << 17  # weights held at once by a thread, unless one resample has more
CHUNK_STEPS = 1 << 22  # and the steps that it takes at once, enough to outweigh the Python round them

_CHANCES = np.cumsum([math.exp(-1) / math.factorial(times) for times in range(10)])
SURPLUS = np.searchsorted(_CHANCES, (np.arange(4096) + 0.5) / 4096) - 1.0


def resamples_for(effort: float) -> int:
    return int(min(MOST, max(FEWEST, BUDGET // max(effort, 1))))


def resample(state: Outcomes, measures: Sequence[BoundMetric], resamples: int, seed: int) -> Floats:
    """A row of values per measure, a column per resample; NaN where a resample leaves one undefined."""
    weight = np.ascontiguousarray(state.weight)
    if state.unit is None:
        # Many rows with one outcome are drawn at once, with the spread that their own draws would add up to.
        unit, step = np.arange(len(state)), np.sqrt(state.square)
    else:
        unit, step = state.unit.astype(np.int64), weight
    chunks = spans(resamples, max(1, min(CHUNK // max(len(state), 1), CHUNK_STEPS // max(state.effort, 1))))

    with steps("Resampling", len(chunks)) as advance:

        def evaluate(draws: slice) -> Floats:
            weights = np.empty((draws.stop - draws.start, len(state)))
            redraw(weight, step, unit, seed, draws.start, SURPLUS, weights)
            drawn = state.under(weights)
            advance()
            return np.array([measure.value(drawn) for measure in measures], np.float64)

        return np.hstack(in_parallel(evaluate, chunks))
