"""Settle how the cases depend on one another, and say so."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tolok.common.errors import listing, quoted
from tolok.core.cases import Cases
from tolok.core.design import MIX, Design, Factor, stretches
from tolok.core.evidence import Evidence
from tolok.core.factors import read_factors
from tolok.core.task import Task
from tolok.core.tuning import BLOCKS
from tolok.io.inputs import Inputs
from tolok.stats.dependence import chosen, is_testable, power_sums
from tolok.tasks.catalogue import family

OFF = "--independent turns this off."


def design_of(models: Sequence[Cases], inputs: Inputs, evidence: Evidence) -> Design | None:
    """The design of the first model's cases. The errors of any of the models can show a factor."""
    factors, unread = read_factors(models[0], inputs)
    evidence.not_checked += unread
    design = Design({factor: each.level for factor, each in factors.items()})
    tested = [
        factor
        for factor, each in factors.items()
        if not factor.is_declared and is_testable(factor, np.bincount(each.level))
    ]
    errors: dict[str, Any] = {}
    for at, cases in enumerate(models if tested else ()):
        own = family(cases.task.name).errors(cases)
        errors |= {
            f"{name} {at}" if at else name: each for name, each in own.items() if not at or name != MIX
        }
    with np.errstate(all="ignore"):
        found = chosen(design, lambda level: power_sums(errors, level))
    describe(found, tested, evidence)
    return found


def describe(design: Design | None, tested: Iterable[Factor], evidence: Evidence) -> None:
    """Note each factor in use, and the columns that were tested and showed nothing."""
    levels = design.levels if design else {}
    has_groups = False
    for factor, level in levels.items():
        assert design is not None
        units = stretches(level, design.cases, BLOCKS) if factor.kind == "time" else level
        if has_groups or not (factor.is_declared and factor.kind == "groups"):  # the first has its own note
            evidence.notes.append(
                _note(factor, int(np.count_nonzero(np.bincount(units))), evidence.task, len(levels) > 1)
            )
        has_groups |= factor.kind == "groups"
    if cleared := [each.name for each in tested if each not in levels]:
        evidence.checked.append(f"no {'further ' * bool(levels)}dependence shows along {listing(cleared, 6)}")


def _note(factor: Factor, count: int, task: Task, is_one_of_several: bool) -> str:
    name = quoted(factor.name)
    units = {
        "groups": f"the {count:,} groups in {name}",
        "time": f"{count:,} stretches of {name}",
        "folds": f"the {count:,} folds in {name}, with Nadeau and Bengio's correction",
    }[factor.kind]
    effect = f"intervals allow for {units}" if is_one_of_several else f"units of evidence are {units}"
    if factor.is_declared:
        return f"The {effect}."
    if factor.kind == "folds":
        return f"The {task.units} are taken to be from cross-validation, so the {effect}. {OFF}"
    along = f"along {name}" if factor.kind == "time" else f"within {name}"
    cause = {
        "errors": f"Errors {'persist' if factor.kind == 'time' else 'are alike'} {along}, so the",
        "mix": f"The truth is alike {along}, so for the metrics that depend on its mix, the",
        "doubt": f"With no error in sight, the {task.units} {along} may yet fail together, so the",
    }[factor.found_by or "errors"]
    return f"{cause} {effect}. {OFF}"
