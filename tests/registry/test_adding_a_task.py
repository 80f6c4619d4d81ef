"""The task in the architecture page needs only its folder and its line."""

import re
import subprocess
import sys

from tests.conftest import ROOT

SCRIPT = """
import numpy as np
import tolok, tolok.tasks
from tolok.common import families

families.FOLDERS["angle"], families.TaskName = "angle", str
tolok.tasks.__path__.append(".")

truth = np.arange(400) % 360.0
near, far = (truth + 350) % 360, (truth + 40 + truth % 3) % 360
result = tolok.evaluate(
    truth, near, task="angle", require="angle_error <= 20", by=np.arange(400) % 5, group=np.arange(400) // 2
)
assert result.verdict == "pass" and result["angle_error"].low <= float(result["angle_error"]) == 10
assert [each.metrics["angle_error"].value for each in result.slices] == [10] * 5
assert "angle_error" in result.to_html() and "angle_error" in result.to_markdown()
assert tolok.compare(truth, [far, near], task="angle").comparisons[0].outcome == "better"
"""


def test_it_has_intervals_targets_slices_comparisons_and_reports(tmp_path):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    (tmp_path / "angle").mkdir()
    (tmp_path / "angle/family.py").write_text(re.search(r"from msgspec.*?(?=```)", page, re.DOTALL)[0])
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
