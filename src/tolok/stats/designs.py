"""An interval under a design: found under each factor in turn, and then combined."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tolok.common.parallel import in_parallel
from tolok.core.design import Design, Partition
from tolok.core.tuning import FEWEST_BLOCKS
from tolok.stats import cautions
from tolok.stats.bounds import Bounds, Fixed, Proportion
from tolok.stats.estimate import Estimate
from tolok.stats.methods import Method
from tolok.stats.widening import Crossed, FromBlocks, crossed_variance

Methods = Callable[[Partition | None], list[Method]]  # with these units as independent; None for the cases


def under_design(
    design: Design, points: Sequence[Estimate], limits: Sequence[Bounds], methods_under: Methods
) -> list[Method]:
    """The interval of each of the `points`, which lies within its `limits`."""
    partitions = design.partitions
    if len(partitions) == 1 and partitions[0].kind == "groups":
        return methods_under(partitions[0])

    def under(units: Partition | None) -> list[Method]:
        with np.errstate(all="ignore"):  # each thread has its own setting
            return methods_under(units)

    finest, *others = in_parallel(under, [design.cells, *partitions], len(partitions[0].unit))
    coarse = zip(*others, strict=True)
    found = []
    for point, ends, fine, own in zip(points, limits, finest, coarse, strict=True):
        assert point.value is not None
        parts = [
            method if partition.kind == "groups" else _from_blocks(point, fine, method, partition, ends)
            for partition, method in zip(partitions, own, strict=True)
        ]
        is_fixed = isinstance(fine.uncertainty, Fixed)
        found.append(parts[0] if len(parts) == 1 or is_fixed else _crossed(point.value, parts, fine, ends))
    return found


def _from_blocks(point: Estimate, fine: Method, coarse: Method, blocks: Partition, limits: Bounds) -> Method:
    """Scale the interval of the `fine` units to the variance between stretches of time, or between folds.

    These are too few for one more of them to be assumed, as is done for groups.
    """
    if isinstance(fine.uncertainty, Fixed):
        return fine
    count = blocks.effective_size
    if count < FEWEST_BLOCKS:
        return Method(Fixed(*limits), fine.name, "heuristic", cautions.ONE_BLOCK[blocks.kind])
    within, between = fine.uncertainty.variance, coarse.uncertainty.variance * count / (count - 1)
    if blocks.kind == "folds":  # their models share training rows (Nadeau and Bengio, 2003)
        between *= 1 + count / (count - 1)
    effect = between / within if within > 0 else 0.0
    bursts = _bursts(point, fine, between, limits) if blocks.kind == "time" else math.inf
    return fine._replace(
        uncertainty=FromBlocks(fine.uncertainty, effect, max(1.0, count - 1), bursts),
        name="nadeau-bengio" if blocks.kind == "folds" else "time-blocks",
        guarantee="heuristic",
        caution=cautions.of_blocks(blocks, effect) or fine.caution,
        standard_error=fine.standard_error and fine.standard_error * math.sqrt(max(1.0, effect)),
    )


def _bursts(point: Estimate, fine: Method, variance: float, limits: Bounds) -> float:
    """How many bursts of errors a metric that counts them rests on. Such a count is its own variance."""
    assert point.value is not None and point.measure is not None
    counts_errors = point.measure.metric.on_decisions or isinstance(fine.uncertainty, Proportion)
    from_flawless = min(point.value - limits[0], limits[1] - point.value)
    return from_flawless**2 / variance if counts_errors and variance else math.inf


def _crossed(value: float, parts: list[Method], cells: Method, limits: Bounds) -> Method:
    def width(method: Method) -> float:
        low, high = method.uncertainty.bounds(0.95)
        return high - low

    variances = [(each.standard_error or 0.0) ** 2 for each in (cells, *parts)]
    return Method(
        Crossed(value, tuple(each.uncertainty for each in parts), cells.uncertainty, limits),
        "crossed",
        "heuristic" if any(each.guarantee == "heuristic" for each in parts) else "asymptotic",
        max(parts, key=width).caution,
        math.sqrt(crossed_variance(*variances)),
        min((each.cap for each in parts if each.cap is not None), default=None),
    )
