import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tolok.cli import run
from tolok.core.metric import METRICS
from tolok.tasks.catalogue import register_all
from tolok.tasks.own.definition import DEFINITIONS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def clean_registry():
    """Forget the metrics that a test registers."""
    register_all()
    built_in = dict(METRICS)
    yield
    METRICS.clear()
    METRICS.update(built_in)
    DEFINITIONS.clear()


@pytest.fixture
def shared_data():
    """Public reference data, kept outside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public reference data is absent")
    return folder


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder with `files`, given as text or as (line, repeats) pairs."""
    monkeypatch.chdir(tmp_path)

    def run_line(line, files=None):
        for name, content in (files or {}).items():
            text = (
                content if isinstance(content, str) else "".join(f"{row}\n" * times for row, times in content)
            )
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        ran = Ran(run(shlex.split(line)), *capsys.readouterr())
        assert "Traceback" not in ran.err, ran.err
        return ran

    return run_line
