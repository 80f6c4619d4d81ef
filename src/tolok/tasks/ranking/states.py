"""The states that ranking metrics are computed from."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tolok.core.states.values import Values, values_of
from tolok.core.tally import saved_as

if TYPE_CHECKING:
    import polars as pl

    from tolok.tasks.ranking.cases import Users
    from tolok.tasks.ranking.run import Formula


@saved_as("per user")
def per_user(users: Users, formula: Formula, k: int | None) -> Values:
    return values_of(users.own(users.run.values(formula, k)), users.weight, users.unit)


class Coverage(NamedTuple):
    """The items that were recommended. It holds the items and not their number, so that two can be merged."""

    shown: pl.Series | None  # None where the lists were never written out
    seen: pl.Series | None  # all that the inputs name, which stand in for a catalogue of unknown size
    catalogue_size: int | None


@saved_as("covered")
def covered(users: Users, k: int) -> Coverage:
    run, size = users.run, users.task.settings.catalogue_size
    return Coverage(run.items_shown(users.numbers, k), None if size else run.items_seen, size)
