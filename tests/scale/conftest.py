import json

import pytest

from tolok import cli
from tolok.api import feed
from tolok.scale import files, gather


@pytest.fixture
def no_rows_kept(monkeypatch):
    """Treat even a few rows as too many to hold."""
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    monkeypatch.setattr(gather, "MOST_ROWS_LOADED", 0)
    monkeypatch.setattr(files, "BATCH_ROWS", 170)


@pytest.fixture
def tolok_json(capsys):
    """Run the command, and return its exit status with its JSON or, if it has none, its complaint."""

    def run(*arguments):
        status = cli.run([*map(str, arguments), "--format", "json"])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else err

    return run


@pytest.fixture(params=["held", "tallied"])
def either_way(request, monkeypatch):
    """Run a test with the batches held until the result, and with each tallied at once."""
    if request.param == "tallied":
        monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    return request.param
