"""Losses with a declared cap: `rmse@cap=50` counts any larger error as 50."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.core.cases import Cases
from tolok.core.metric import METRICS, BoundMetric, Metric, Parameter, register
from tolok.core.states.sums import Sums, sums_by_slice, sums_of
from tolok.core.tally import Tally

KEY, TERM = "cap", "loss"


def capped_sums(cases: Cases, losses: Callable[[slice], Floats], starts: Ints | None) -> Sums:
    """Add up the capped `losses`, which are given for a run of rows."""
    if starts is not None:
        return sums_by_slice([TERM], losses(slice(None))[None], cases.weight, starts, skew=True)
    spread = cases.task.settings.intervals
    return sums_of(
        [TERM], lambda rows: losses(rows)[None], len(cases), cases.weight, cases.unit, spread, True
    )


def capped(
    name: str,
    tasks: tuple[str, ...],
    needs: Callable[[Tally, BoundMetric], Sums],
    meaning: str,
    *,
    example: float,
    exponent: int = 1,
    bind: Callable[[BoundMetric], BoundMetric] = lambda measure: measure,
    **traits: Any,
) -> None:
    """Register `name@cap=SIZE`, whose highest value is the cap to this `exponent`."""

    def with_range(measure: BoundMetric) -> BoundMetric:
        assert measure.parameter is not None
        return bind(
            replace(measure, metric=replace(measure.metric, range=(0.0, measure.parameter**exponent)))
        )

    def mean(sums: Sums, measure: BoundMetric) -> Any:
        return sums.mean(TERM) ** (1 / measure.metric.power)

    traits.setdefault("compute", mean)
    register(
        Metric(
            name=name,
            tasks=tasks,
            meaning=f"{meaning}, with any error beyond the cap counted as the cap.",
            needs=needs,
            better="lower",
            range=(0.0, float("inf")),
            parameter=Parameter(
                KEY, "the size up to which an error counts", example, True, most=1e50, selects=True
            ),
            bind=with_range,
            term=TERM,
            paired_test="t",
            **traits,
        )
    )


def can_be_capped(measure: BoundMetric) -> bool:
    return (measure.task.name, f"{measure.metric.name}@{KEY}") in METRICS
