"""Tell that a test set has grown from an earlier one, which makes it another look at the same cases."""

import re
from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Ints
from tolok.core.cases import Cases
from tolok.core.tally import Tally
from tolok.engine.history.fingerprints import fingerprints
from tolok.engine.history.runs import PastCheck

SAMPLE = 16  # cases
MOST_TRIED = 8  # earlier test sets, the latest first


def growth(cases: Cases | None, past: Sequence[PastCheck]) -> tuple[list[str], str | None]:
    """The sample by which a later run knows these cases, and the latest smaller test set that they hold."""
    if cases is None:
        return [], None
    hashes = None
    if (ids := cases.ids()) is not None:
        from tolok.io.columns.hashes import stable_hashes

        hashes = stable_hashes(ids)[0].view(np.uint64)
    smaller = {each.test_set: each for each in reversed(past) if each.test_set and 0 < each.n < len(cases)}
    held = (name for name, each in list(smaller.items())[:MOST_TRIED] if _holds(cases, hashes, each))
    return [] if hashes is None else _sample(cases, hashes, np.argsort(hashes)[:SAMPLE]), next(held, None)


def _holds(cases: Cases, hashes: np.ndarray | None, earlier: PastCheck) -> bool:
    """By the sample of its ids or, without one, by rows that were added at either end."""
    if hashes is None or not earlier.sample:
        ends = np.arange(earlier.n), np.arange(len(cases) - earlier.n, len(cases))
        return any(_truth_of(cases, rows) == earlier.test_set for rows in ends)
    wanted = [int(each, 16) for each in earlier.sample[:-1] if re.fullmatch("[0-9a-f]{16}", each)]
    rows = np.flatnonzero(np.isin(hashes, np.array(wanted, np.uint64)))
    return len(rows) > 0 and _sample(cases, hashes, rows[np.argsort(hashes[rows])]) == earlier.sample


def _sample(cases: Cases, hashes: np.ndarray, rows: Ints) -> list[str]:
    return [*(f"{each:016x}" for each in hashes[rows].tolist()), _truth_of(cases, rows) or ""]


def _truth_of(cases: Cases, rows: Ints) -> str | None:
    return fingerprints(Tally.of(cases.take(rows))).test_set
