"""A column with a list in each row. Polars is slow to build one from Python's lists."""

import numpy as np
import polars as pl

from tolok.common.arrays import Ints


def lists_of(cells: pl.Series, lengths: Ints) -> pl.Series:
    """Cut the cells into lists of these lengths. A negative length stands for a missing list."""
    rows = np.arange(len(lengths)).repeat(lengths.clip(0))
    filled = pl.DataFrame({"row": rows, "cell": cells}).group_by("row", maintain_order=True).agg("cell")
    others = pl.Series([None, []], dtype=pl.List(cells.dtype))
    places = np.where(lengths > 0, np.cumsum(lengths > 0) + 1, lengths == 0)
    return pl.concat([others, filled["cell"]]).gather(places).rename("")
