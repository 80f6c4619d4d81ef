"""Two models' deviations on the same units, which line up so that they can be subtracted."""

from dataclasses import replace

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric
from tolok.core.spread import once_per_state
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.tally import Tally
from tolok.stats import deviations
from tolok.stats.deviations import Spread
from tolok.stats.resampling import resample, resamples_for

BLOCKS = 4096  # beyond five times this, units are resampled in random blocks, which vary just as much

Model = tuple[BoundMetric, Tally]


def paired_spreads(*models: Model) -> list[Spread]:
    return _by_formula(*models) or _by_resampling(*models)


def by_unit(cases: Cases) -> Tally:
    """A tally that keeps each unit apart, so that another model's can be laid beside it."""
    return Tally.of(replace(cases, pairing=np.arange(len(cases)) if cases.group is None else cases.group))


def by_block(cases: Cases) -> Tally:
    units = np.arange(len(cases)) if cases.group is None else cases.group
    count = int(units.max()) + 1
    if count > 5 * BLOCKS:
        units = np.random.default_rng(cases.task.settings.seed).integers(0, BLOCKS, count)[units]
    return Tally.of(replace(cases, pairing=units))


def _by_formula(*models: Model) -> list[Spread] | None:
    found = []
    for measure, tally in models:
        state = measure.state(tally)
        if isinstance(state, Outcomes) and not (
            measure.metric.influence or isinstance(measure.raw(state), Ratio)
        ):
            return None
        state = measure.state(tally.state(by_unit))
        if (spread := deviations.by_formula(measure, state, measure.raw(state))) is None:
            return None
        found.append(spread)
    return found


def _by_resampling(*models: Model) -> list[Spread]:
    states = [(measure, measure.state(tally.state(by_block))) for measure, tally in models]
    resamples, seed = resamples_for(sum(state.effort for _, state in states)), models[0][1].task.settings.seed
    draws = np.vstack([_draws(measure, state, resamples, seed) for measure, state in states])
    draws[:, ~np.isfinite(draws).all(axis=0)] = np.nan
    # The size is that of the units, not of the blocks.
    wholes = [(measure, measure.state(tally)) for measure, tally in models]
    return [
        deviations.from_draws(measure, state, float(measure.value(state)), row)
        for (measure, state), row in zip(wholes, draws, strict=True)
    ]


def _draws(measure: BoundMetric, state: Outcomes, resamples: int, seed: int) -> Floats:
    """Kept on the state, since the first model is set against each of the others."""
    kept, key = _kept_draws(state), (measure.text, resamples, seed)
    if key not in kept:
        kept[key] = resample(state, [measure], resamples, seed)
    return kept[key]


@once_per_state
def _kept_draws(state: Outcomes) -> dict[tuple[str, int, int], Floats]:
    return {}
