"""Metrics on whether the scores can be taken as probabilities."""

import math
from typing import Any

import numpy as np

from tolok.common.elementwise import column, larger
from tolok.core.caps import TERM, capped
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.spread import Influence, squares_by, worst_unit
from tolok.core.states.calibration import STEPS, Calibration
from tolok.core.states.outcomes import sum_by
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally
from tolok.tasks.classification.binding import TASKS, bind
from tolok.tasks.classification.cases import calibration, capped_log_loss, losses
from tolok.tasks.classification.task import classification_of

BINS = 10


def needs_losses(tally: Tally, measure: BoundMetric) -> Sums:
    return tally.state(losses, measure.label)


def needs_calibration(tally: Tally, measure: BoundMetric) -> Calibration:
    return tally.state(calibration, measure.label, int(measure.parameter or BINS))


def _if_probabilities(value: Any, measure: BoundMetric) -> Any:
    return value if classification_of(measure).probabilities else value * np.nan


TRAITS: dict[str, Any] = {
    "bind": bind,
    "better": "lower",
    "per_class": True,
    "undefined": "the scores are not probabilities, which lie from 0 to 1 and add up to 1 over the classes",
}


@metric(
    "log_loss",
    tasks=TASKS,
    needs=needs_losses,
    range=(0.0, math.inf),
    extreme=lambda sums, measure: (0.0, larger(worst_unit(sums, "log_loss"), sums.mean("loss_if_wrong"))),
    error_size=lambda sums, extreme, _: extreme,
    hinges=True,
    paired_test="t",
    **TRAITS,
)
def log_loss(sums: Sums, measure: BoundMetric) -> Any:
    """How surprised the model is by the truth, on average. Confident mistakes cost the most."""
    return _if_probabilities(sums.mean("log_loss"), measure)


capped(
    "log_loss",
    TASKS,
    lambda tally, measure: tally.state(capped_log_loss, measure.label, measure.parameter),
    "How surprised the model is by the truth",
    example=5,
    bind=bind,
    compute=lambda sums, measure: _if_probabilities(sums.mean(TERM), measure),
    per_class=True,
    undefined=TRAITS["undefined"],
)


@metric("brier", tasks=("binary", "multilabel"), needs=needs_losses, term="brier", paired_test="t", **TRAITS)
@metric(
    "brier",
    tasks=("multiclass",),
    needs=needs_losses,
    range=(0.0, 2.0),
    term="brier",
    paired_test="t",
    **TRAITS,
)
def brier(sums: Sums, measure: BoundMetric) -> Any:
    """The mean squared gap between the probabilities and what happened."""
    return _if_probabilities(np.minimum(sums.mean("brier"), measure.metric.range[1]), measure)


def _ece_influence(state: Calibration, measure: BoundMetric) -> Influence:
    """Noise alone opens a gap in every bin, so a small test set overstates the error."""
    where, miss, weight = state.band // STEPS, state.probability - state.happened, state.total()
    gap = sum_by(where, state.weight * miss, state.bins)
    promised = sum_by(where, state.square * state.probability * (1 - state.probability), state.bins)
    noise = np.maximum(squares_by(state, miss, where, state.bins, slice(None)), promised)
    # On average this is the whole gap of a calibrated bin, and it fades as the gap outgrows the noise.
    by_chance = np.sqrt(4 / np.pi * noise) * np.exp(-(gap**2) / (2 * noise + 1e-300))
    slope = np.where(gap[..., where] < 0, -miss, miss) - column(np.abs(gap).sum(axis=-1) / weight)
    return Influence(slope / column(weight), by_chance.sum(axis=-1) / weight)


@metric(
    "ece",
    tasks=TASKS,
    needs=needs_calibration,
    parameter=Parameter("bins", "the number of bins", 15, whole=True, most=1000),
    influence=_ece_influence,
    on_mix=True,
    **TRAITS,
)
def ece(state: Calibration, measure: BoundMetric) -> Any:
    """How far stated probabilities are from observed rates, over 10 bins of equal width."""
    weight, expected, seen = state.by_bin()
    gap = np.abs(expected - seen).sum(axis=-1) / weight.sum(axis=-1)
    return _if_probabilities(np.minimum(gap, 1), measure)
