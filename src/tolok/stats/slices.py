"""Estimate metrics on many slices: small ones together, in one pass over arrays."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import cast

import numpy as np
from msgspec.structs import replace

from tolok.common.elementwise import PerSlice
from tolok.common.parallel import in_parallel
from tolok.common.progress import steps
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric, quotient
from tolok.core.slices import Slice
from tolok.core.tally import OneAtATime, SlicedTally, Tally
from tolok.stats.averages import over_all_classes
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import estimate_all
from tolok.stats.methods import Method, is_counted, without_resampling

BATCH_ROWS, BATCH_SLICES = 1 << 17, 500  # their arrays stay in the processor's cache
FEWEST_SLICES = 4


def estimate_slices(
    whole: Tally, slices: Sequence[Slice], measures: Sequence[BoundMetric], judged: Collection[str]
) -> list[dict[str, Estimate]]:
    """The slices are those of one column. Only estimates of `judged` metrics can change their confidence."""
    found: list[dict[str, Estimate | None]] = [dict.fromkeys(each.text for each in measures) for _ in slices]
    cases = whole.cases
    if cases is not None and cases.group is None and (cases.design is None or slices[0].tally.design is None):
        cases = replace(cases, design=None)
        shown = [each for each in measures if each.text not in judged]
        batches = [batch for batch in _batches(cases, slices) if len(batch) >= FEWEST_SLICES]
        done = in_parallel(
            partial(_together, cases, shown), ([slices[at] for at in each] for each in batches)
        )
        for batch, columns in zip(batches, done, strict=True):
            for name, estimates in columns.items():
                for at, estimate in zip(batch, estimates, strict=True):
                    found[at][name] = estimate
    with steps("Slices", len(slices)) as advance:
        for each, own in zip(slices, found, strict=True):
            if left := [measure for measure in measures if own[measure.text] is None]:
                own |= estimate_all(each.tally, left, len(slices))
            advance()
    return cast(list[dict[str, Estimate]], found)


def _batches(cases: Cases, slices: Sequence[Slice]) -> Iterator[list[int]]:
    batch: list[int] = []
    rows = 0
    for at, each in enumerate(slices):
        if each.size * FEWEST_SLICES > BATCH_ROWS or _has_special_weights(cases, each):
            continue
        if rows + each.size > BATCH_ROWS or len(batch) == BATCH_SLICES:
            yield batch
            batch, rows = [], 0
        batch.append(at)
        rows += each.size
    yield batch


def _has_special_weights(cases: Cases, own: Slice) -> bool:
    """Rows that all weigh 1 are reported as counts, and a row that weighs nothing sets no maximum."""
    if cases.weight is None:
        return False
    weight = cases.weight[own.rows]
    return bool(weight.min() == 0 or weight.sum() == len(weight))


def _together(
    cases: Cases, measures: Sequence[BoundMetric], slices: list[Slice]
) -> dict[str, list[Estimate | None]]:
    """Per metric whose state can hold slices: an estimate for each, or None where it is undefined."""
    rows = np.concatenate([each.rows for each in slices])
    starts = np.cumsum([0, *(each.size for each in slices[:-1])])
    tally, found = SlicedTally(cases.task, len(rows), cases.take(rows), starts=starts), {}
    for measure in measures:
        with suppress(OneAtATime), np.errstate(all="ignore"):
            found[measure.text] = _estimates(measure, tally)
    return found


def _estimates(measure: BoundMetric, tally: SlicedTally) -> list[Estimate | None]:
    settings, state = tally.task.settings, measure.state(tally)
    raw = measure.raw(state)
    value = quotient(raw)
    hits = total = None
    if is_counted(measure, state, raw):
        hits, total = (np.rint(each).astype(int) for each in raw)
    interval: tuple[PerSlice, ...] = (None,) * (len(Method._fields) + 1)
    if settings.intervals:
        if (method := without_resampling(value, measure, tally, state, raw)) is None:
            raise OneAtATime
        known, *described = over_all_classes(method, measure, state, measure.metric.range)
        interval = *known.bounds(settings.level), *described
    fields = (value, *interval, hits, total, measure)  # in the order of `Estimate`
    columns = (each.tolist() if isinstance(each, np.ndarray) else repeat(each) for each in fields)
    estimates = map(Estimate, repeat(measure.text), *columns)
    return [
        each if defined else None
        for each, defined in zip(estimates, np.isfinite(value).tolist(), strict=True)
    ]
