"""Runs of rows that lie end to end, such as the answers of each question or the items of each list."""

import numpy as np

from tolok.common.arrays import Ints


def rows_in_runs(starts: Ints | int, sizes: Ints) -> Ints:
    """Count up from each start, for as many rows as its run has."""
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
