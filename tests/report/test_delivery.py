"""What CI systems receive."""

import os
import subprocess
import sys

import pytest
from junitparser import JUnitXml

import tolok


def test_junit_cases_have_names_of_their_own(tmp_path):
    rules = ("observed", "prove", "prove")
    targets = [{"require": "accuracy >= 70%", "rule": rule} for rule in rules]
    tolok.evaluate([0, 1] * 5, [0, 1] * 4 + [0, 0], target=targets).save(tmp_path / "r.xml")
    (suite,) = JUnitXml.fromfile(str(tmp_path / "r.xml"))
    assert len({case.name for case in suite}) == 3
    assert [case.is_passed for case in suite] == [True, False, False]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["eval", "p.csv"], ["metrics"], ["--help"], ["completion", "bash"]])
@pytest.mark.parametrize("errors_too", [False, True])
def test_a_full_standard_output_is_no_verdict(tmp_path, arguments, errors_too):
    (tmp_path / "p.csv").write_text("truth,pred\n1,1\n0,1\n")
    with open("/dev/full", "w") as full:
        errors = full if errors_too else subprocess.PIPE
        command = [sys.executable, "-m", "tolok", *arguments]
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=errors, text=True)
    assert done.returncode == 2
    assert errors_too or done.stderr == "error: Cannot write to standard output: No space left on device.\n"
