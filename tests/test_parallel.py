"""A thread that works ahead of its caller."""

import threading

import pytest

from tolok.common import parallel
from tolok.common.parallel import ahead


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 2)


@pytest.mark.parametrize("count", [0, 1, 2, parallel.LEAD, 50])
def test_results_come_in_order(count):
    with ahead(str, range(count)) as results:
        assert list(results) == list(map(str, range(count)))


def test_an_error_reaches_the_caller_at_its_item():
    with ahead(lambda item: 6 // item, [3, 2, 0, 1]) as results:
        assert (next(results), next(results)) == (2, 3)
        with pytest.raises(ZeroDivisionError):
            next(results)


def test_leaving_early_stops_the_thread():
    before, seen = threading.active_count(), []
    with ahead(seen.append, range(1000)) as results:
        next(results)
    assert len(seen) <= parallel.LEAD + 1
    assert threading.active_count() == before
