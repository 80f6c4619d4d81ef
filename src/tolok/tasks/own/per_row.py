"""A metric that is the mean of one value per row. Its state is sums, so it streams."""

import math
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric
from tolok.core.spread import PseudoObservation, tail_inflation_of, worst_unit
from tolok.core.states.sums import Sums, sums_of
from tolok.core.tally import Tally, saved_as
from tolok.tasks.own.arguments import arguments, class_asked
from tolok.tasks.own.columns import further_columns
from tolok.tasks.own.definition import DEFINITIONS, Definition


def traits(own: Definition) -> dict[str, Any]:
    is_bounded = all(map(math.isfinite, own.range))
    worst = {"lower": own.range[1], "higher": own.range[0]}.get(own.better, max(map(abs, own.range)))
    return {
        "needs": lambda tally, measure: needs(tally, measure, own),
        "compute": lambda sums, measure: sums.mean("value"),
        "extreme": None if is_bounded else extreme,
        "term": "value" if is_bounded else None,
        "error_size": None if math.isfinite(worst) else lambda sums, extreme, _: abs(extreme),
        "undefined": "its function gave NaN or infinity for some row",
        "paired_test": "t",
    }


def needs(tally: Tally, measure: BoundMetric, own: Definition) -> Sums:
    return tally.state(own_sums, own.name, class_asked(measure, own))


@saved_as("own sums")
def own_sums(cases: Cases, name: str, label: str | None) -> Sums:
    own = DEFINITIONS[cases.task.name, name]
    values = own.of_rows(*arguments(cases, own, label), further_columns(cases, own))
    origin = next(filter(math.isfinite, own.range), 0.0)

    def terms(rows: slice) -> Floats:
        return np.stack([values[rows], -values[rows], np.abs(values[rows] - origin)])

    spread = cases.task.settings.intervals
    return sums_of(
        ("value", "negated", "size"), terms, len(cases), cases.weight, cases.unit, spread, skew=True
    )


def extreme(sums: Sums, measure: BoundMetric) -> PseudoObservation:
    """How far one unit is taken to go.

    Where the range has no end, somewhat beyond the worst unit, as for the built-in errors.
    """
    floor, ceiling = measure.metric.range
    beyond = (tail_inflation_of(sums, "size") - 1) * worst_unit(sums, "size")
    return PseudoObservation(
        floor if math.isfinite(floor) else -worst_unit(sums, "negated") - beyond,
        ceiling if math.isfinite(ceiling) else worst_unit(sums, "value") + beyond,
    )
