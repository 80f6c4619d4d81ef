"""Inputs that can be read only once."""

import pytest

import tolok


@pytest.mark.parametrize("options", [{"metrics": "mrr@2"}, {"metrics": "mrr@2", "task": "ranking"}])
def test_generators_are_read_as_lists(options):
    truth, lists = [[at] for at in range(6)], [[at, 9] if at % 2 else [9, at] for at in range(6)]
    result = tolok.evaluate((each for each in truth), map(list, lists), **options)
    assert (result.n, result["mrr@2"].value) == (6, 0.75)
