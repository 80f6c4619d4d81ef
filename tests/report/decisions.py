"""A result for each task and verdict."""

from functools import cache

import numpy as np

from tests.report.results import TARGETS
from tests.samples import TASKS, sample

SIZE = 60
VERDICTS = [(task, verdict) for task in TASKS for verdict in ("pass", "inconclusive", "fail")]
LONG = "Electronics > Computers > Laptops > 超薄笔记本电脑"


@cache
def decided(task, verdict):
    """The target is set beyond the interval, within it, or beyond the value. One slice is the worst cases."""
    data, (name, sign, _) = sample(task, SIZE), TARGETS[task].split()
    found = data.evaluate(metrics=name)[name]
    near, far = found.interval if sign == ">=" else found.interval[::-1]
    limit = {"pass": near - (far - near) / 100, "inconclusive": (near + found.value) / 2, "fail": far}[
        verdict
    ]
    by = {} if task == "ranking" else {"by": {"department": np.array([LONG, "Garden"])[np.arange(SIZE) % 2]}}
    result = data.evaluate(require=f"{name} {sign} {limit:.3f}", goal="Be useful to customers", **by)
    assert result.verdict == verdict
    return result
