"""A table with a row for each answer, and what its format says of the columns."""

from collections.abc import Sequence

from msgspec import Struct

from tolok.common.arrays import Bools
from tolok.io.readers.table import Column, Table


class Sheet(Struct, frozen=True):
    table: Table
    grades: Sequence[str] = ()  # the columns to read if none is named
    ids: Column | None = None
    variant: Column | None = None  # which model, prompt or filter each row is of
    errored: Bools | None = None
    notes: Sequence[str] = ()
    is_log: bool = False  # a harness wrote it, so its other columns say nothing of the questions
