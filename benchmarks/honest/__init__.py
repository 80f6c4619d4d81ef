"""Honest inputs that lie close to a refusal or to a finding of a misreading, and must meet neither.

Each module of this package holds the inputs for one kind of data. An input is a function of a seeded
generator, an empty folder and the model's skill, and returns the keywords of `tolok.evaluate`.
"""

import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import tolok

SKILLS = {"guessing": 0.0, "weak": 0.25, "good": 0.9}  # 0 is a guess and 1 is perfect
INPUTS = {}


def honest(guard):
    """Register an input under the name of the stop or the finding that it comes close to."""

    def register(make):
        INPUTS[guard] = make
        return make

    return register


def all_inputs():
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return INPUTS


def false_alarm(make, skill, seed):
    """The message with which Tolok refuses or voids this input, if it does."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = tolok.evaluate(**make(np.random.default_rng(seed), Path(folder), skill))
        except tolok.InputError as error:
            return str(error)
    return next((each.message for each in result.findings if each.invalidates), None)
