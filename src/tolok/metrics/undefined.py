"""Warnings. Each begins as scikit-learn's does, so that a filter on its first words still holds."""

import sys
import warnings
from functools import cache


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this data, and a stand-in was returned."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    """Warn that a metric is undefined.

    A program can only filter on scikit-learn's class if it has imported it, so there is no need to.
    """
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    warn(message, UndefinedMetricWarning if theirs is None else _also(theirs))


@cache
def _also(theirs: type[Warning]) -> type[Warning]:
    return type("UndefinedMetricWarning", (UndefinedMetricWarning, theirs), {"__module__": __name__})
