"""Ids that only number the rows of each file, and so match without naming the same case."""

from __future__ import annotations

import math
import re

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.arrays import Array
from tolok.core.shared_findings import DENSE
from tolok.io.columns.keys import key_text
from tolok.io.readers.table import Column
from tolok.tasks.rows.audits.values import ROW_WORD

FIRST_NUMBER = 2  # at most: files count from 0 or 1, and spreadsheets from below the header
LONGEST_CYCLE = 1000


class Numbering(Struct):
    """Whether the other table's ids count up as the test set's do: 1, 2, 3 or row1, row2, row3."""

    prefix: str
    rows: int = 0
    lowest: float = math.inf
    highest: float = -math.inf

    @classmethod
    def of(cls, ids: Column) -> Numbering | None:
        prefix = key_text(ids.take([0]))[0].rstrip("0123456789")
        own = cls(prefix)
        own.add(ids)
        return cls(prefix) if own.restarts else None

    def add(self, ids: Column) -> None:
        if self.highest < math.inf:
            numbers = key_text(ids, "").str.strip_prefix(self.prefix).cast(pl.Int64, strict=False)
            lowest, highest = (0, math.inf) if numbers.null_count() else (numbers.min(), numbers.max())
            self.lowest, self.highest = min(self.lowest, lowest), max(self.highest, highest)  # type: ignore[assignment, type-var]
            self.rows += len(numbers)

    @property
    def restarts(self) -> bool:
        return 0 <= self.lowest <= FIRST_NUMBER and self.rows >= DENSE * (self.highest - self.lowest + 1)


def names_the_same_rows(numbering: Numbering, ids: list[pl.Series], contents: list[Array]) -> bool:
    """Whether equal ids name equal rows, by the hashes of the ids and of the other cells in both tables."""
    ours, theirs = (pl.DataFrame({"id": key, "cells": own}) for key, own in zip(ids, contents, strict=True))
    paired = ours.join(theirs.unique("id", keep="first"), "id", maintain_order="left")
    if (paired["cells"] == paired["cells_right"]).sum() < 0.9 * len(paired):
        return False
    if not re.fullmatch(ROW_WORD, numbering.prefix):
        return True
    # Two files that are sorted by class, or take the classes in turn, also agree row by row.
    cells = paired["cells"].to_numpy()[: 4 * LONGEST_CYCLE]
    steps = range(1, min(len(cells) // 2, LONGEST_CYCLE) + 1)
    alike = [float((cells[step:] == cells[:-step]).mean()) for step in steps]
    if not alike or alike[0] > np.mean(alike) + 0.2:
        return False
    return bool(max(alike) ** len(cells) < 1e-9)
