"""Two models' deviations on the same units, which line up so that they can be subtracted."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.errors import RowsNotKept
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric
from tolok.core.paired import Change, PairedMetric
from tolok.core.spread import once_per_state
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally
from tolok.stats import deviations
from tolok.stats.deviations import Spread
from tolok.stats.resampling import resample, resamples_for

BLOCKS = 4096  # units are resampled in random blocks, which vary just as much,
MOST_UNITS = 5 * BLOCKS  # if there are more than this

Model = tuple[BoundMetric, Tally]


class Pair(NamedTuple):
    before: Spread
    after: Spread
    change: Change


def paired(first: Model, other: Model, factor: float) -> Pair | None:
    """How `other` minus `factor` times `first` varies. None if nothing ties their rows together any more."""
    found, spreads = other[1].paired, None
    contrast = PairedMetric(other[0].text, factor, first[0].tie_order, other[0].tie_order)
    if _knows_units(other[1]):
        spreads = _by_formula(first, other)
    elif found is not None and contrast in found.changes:
        before, after = pooled_spread(*first), pooled_spread(*other)
        assert before is not None and after is not None
        return Pair(before, after, found.changes[contrast])
    if spreads := spreads or _by_resampling(first, other):
        before, after = spreads
        return Pair(before, after, Change.of(after.deviations - factor * before.deviations))
    return None


def by_unit(cases: Cases) -> Tally:
    """A tally that keeps each unit apart, so that another model's can be laid beside it."""
    return Tally.of(replace(cases, pairing=np.arange(len(cases)) if cases.group is None else cases.group))


def by_block(cases: Cases) -> Tally:
    units = np.arange(len(cases)) if cases.group is None else cases.group
    count = int(units.max()) + 1
    if count > MOST_UNITS:
        units = np.random.default_rng(cases.task.settings.seed).integers(0, BLOCKS, count)[units]
    return Tally.of(replace(cases, pairing=units))


def pooled_spread(measure: BoundMetric, tally: Tally) -> Spread | None:
    """The spread by a formula, from a state whose rows are pooled. Its deviations line up with no other's."""
    state = measure.state(tally)
    spread = deviations.by_formula(measure, state, measure.raw(state))
    # A pair has its own third moment, and asks of this one only whether the metric is a mean.
    is_mean = isinstance(state, Sums) and measure.metric.term
    return spread._replace(third=0.0) if spread and is_mean else spread


def _knows_units(tally: Tally) -> bool:
    return tally.cases is not None or tally.has_groups


def _by_formula(*models: Model) -> list[Spread] | None:
    found = []
    for measure, tally in models:
        state = measure.state(tally)
        has_slope = measure.metric.influence or not isinstance(state, Outcomes)
        if not (has_slope or isinstance(measure.raw(state), Ratio)):
            return None
        if tally.cases is not None:
            state = measure.state(tally.state(by_unit))
        if (spread := deviations.by_formula(measure, state, measure.raw(state))) is None:
            return None
        found.append(spread)
    return found


def _by_resampling(*models: Model) -> list[Spread] | None:
    """The spreads under shared resamples. None if the rows were dropped, and not kept by block."""
    try:
        states = [(measure, measure.state(_to_resample(tally))) for measure, tally in models]
    except RowsNotKept:
        return None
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


def _to_resample(tally: Tally) -> Tally:
    return tally if tally.cases is None and tally.has_groups else tally.state(by_block)
