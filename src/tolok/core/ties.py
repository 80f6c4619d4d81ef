"""A measure as it would be if every tie between scores fell against the model, or in its favour."""

from collections.abc import Callable, Hashable
from typing import Any

from msgspec.structs import asdict, replace

from tolok.core.cases import Cases, TieOrder
from tolok.core.metric import BoundMetric
from tolok.core.tally import BUILDERS, State, Tally, saved_as


def in_both_orders(measure: BoundMetric, tally: Tally) -> list[BoundMetric]:
    """The measure under the worst order of ties and under the best, if ties can move it."""
    if measure.metric.has_ties is None or not measure.metric.has_ties(tally):
        return []
    return [in_order(measure, "worst"), in_order(measure, "best")]


def in_order(measure: BoundMetric, order: TieOrder | None) -> BoundMetric:
    """The measure under one order of ties. None leaves it as it is."""
    if order is None:
        return measure

    def needs(tally: Tally, _: BoundMetric) -> Any:
        return measure.state(_Ordered(**asdict(tally), order=order))

    return replace(measure, metric=replace(measure.metric, needs=needs), tie_order=order)


@saved_as("ties broken")
def with_ties_broken(cases: Cases, order: TieOrder, build: Any, *arguments: Any) -> Any:
    """Build any state from the cases in this order of ties. `build` may be its name in saved tallies."""
    return BUILDERS.get(build, build)(cases.with_ties_broken(order), *arguments)


class _Ordered(Tally, kw_only=True):
    """A view of a tally. Its states are kept among the tally's own, and so are sliced and merged too."""

    order: TieOrder

    def state(self, build: Callable[..., State], *arguments: Hashable) -> State:
        return super().state(with_ties_broken, self.order, build, *arguments)
