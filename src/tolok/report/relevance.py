"""Leave out what rests on a default threshold, where nothing was asked about it."""

from tolok.core.family import Columns
from tolok.core.names import MetricName
from tolok.engine.record import Record

OF_COUNTS = ("confusion", "error_counts")


def relevant_metrics(record: Record) -> list[str]:
    found = {name: MetricName.parse(name).lookup(record.task) for name in record.metrics}
    return [name for name, own in found.items() if record.on_decisions or not (own and own[0].on_decisions)]


def is_relevant(record: Record, name: str, table: Columns) -> bool:
    return record.on_decisions or not (name in OF_COUNTS or "f1" in table)
