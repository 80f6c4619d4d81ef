"""Build the kernels with every index checked, and run the tests that stress them on that build."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

SUITES = [
    "stats",
    "io",
    "detection",
    "dropin",
    "ranking",
    "registry",
    "rows",
    "gate",
    "scale",
    "dependence",
    "measures",
    "segmentation",
]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The environment in which that build is the one imported."""
    copy = tmp_path_factory.mktemp("checked")
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("*.so", "*.pyd", "*.egg-info"))
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    environment = os.environ | {"TOLOK_CHECK_BOUNDS": "1", "PYTHONPATH": str(copy / "src")}
    build = python("setup.py", "-q", "build_ext", "--inplace", environment=environment, folder=copy)
    assert build.returncode == 0, build.stderr
    return environment


def python(*arguments, environment, folder=ROOT):
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_no_kernel_reads_or_writes_out_of_bounds(checked):
    overrun = (
        "import numpy as np; from tolok.kernels.counts import count_pairs;"
        "codes = np.ones(1, np.uint8); count_pairs(codes, codes, 2, np.zeros(3, np.int64))"
    )
    assert "IndexError" in python("-c", overrun, environment=checked).stderr, "the checks are not on"
    suites = [f"tests/{name}" for name in SUITES]
    done = python(
        "-m",
        "pytest",
        "-q",
        "-x",
        "-p",
        "no:cacheprovider",
        "-k",
        "not cluster",
        *suites,
        environment=checked,
    )
    assert done.returncode == 0, done.stdout[-4000:]
