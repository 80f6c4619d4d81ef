"""What a result works out from its evidence when it is asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tolok.audits.outcome import Audit
from tolok.common.errors import InputError, listing, quoted
from tolok.core.states.confusion import Counts
from tolok.engine.record import MetricValue, Record, ShownTable, value_of
from tolok.engine.recording import describe
from tolok.report.tables import Details
from tolok.stats.intervals import estimate_all
from tolok.tasks.catalogue import measures

if TYPE_CHECKING:
    import polars


def described(details: Details, audit: Audit) -> Record:
    """The record, with all that a reader is shown."""
    assert details.evidence is not None
    describe(details.record, details.evidence, audit)
    details.record.tables |= {
        name: ShownTable(details.table(name)) for name in details.evidence.settings.show
    }
    return details.record


def metric(details: Details, name: str) -> MetricValue:
    if details.evidence is None:
        raise InputError(
            f"This result was saved or pickled without {quoted(name)}, and holds no rows to compute it from. "
            f"It has {listing(details.record.metrics, 20)}."
        )
    tally = details.evidence.tally
    return value_of(estimate_all(tally, measures(tally.task, [name]))[name.strip()])


def table_names(details: Details) -> list[str]:
    return list(details.makers())


def frame(details: Details, name: str) -> polars.DataFrame:
    from tolok.report.frames import frame_of

    return frame_of(details.table(name))


def counts(details: Details, threshold: float) -> Counts:
    from tolok.report.thresholds import counts_at, sweep_of

    return Counts(*(each.item() for each in counts_at(sweep_of(details), [threshold])))
