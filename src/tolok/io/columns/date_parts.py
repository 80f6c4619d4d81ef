"""A time that is spread over several columns."""

from collections.abc import Callable, Iterable
from functools import reduce

from tolok.io.columns.cells import holds_lists
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column, folded

CYCLES = ("quarter", "month", "week", "day", "hour")  # whose numbers may start again


def calendar(names: Iterable[str], column: Callable[[str], Column]) -> tuple[Column, list[str]] | None:
    """One time from columns such as year, month and day, with their names."""
    spelt = {folded(name): name for name in names}
    parts = [spelt[each] for each in ("year", *CYCLES) if each in spelt]
    if len(parts) < 2 or "year" not in spelt:
        return None
    columns = [column(name) for name in parts]
    if any(holds_lists(each) or kind_of(each) != "whole" for each in columns):
        return None
    time = reduce(lambda total, each: 400 * total + each, map(floats_with_gaps, columns))
    return Column(" and ".join(parts), time, columns[0].origin), parts
