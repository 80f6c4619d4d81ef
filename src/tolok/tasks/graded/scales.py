"""The scale of each grade: the one that was declared, or what the grades themselves allow."""

import math
import re

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.core.targets import NUMBER
from tolok.io.columns.cells import first_row
from tolok.io.readers.table import Column
from tolok.tasks.graded.task import Scale

LARGEST = 1e50  # its powers must fit in a float
_END = rf"[-+]?(?:{NUMBER}|inf)"
_RANGE = re.compile(rf"(?:(.+)=)?[\s(\[]*({_END})\s*(?:,|-|\.\.|:|\sto\s)\s*({_END})[\s)\]]*", re.IGNORECASE)
# The names of times and costs, as lower-case words, and of marks that are given for them.
_COST = re.compile(r"\b(latency|ttft|duration|elapsed|seconds|ms|cost|usd)\b|\b(time|tokens)( s| secs?)?$")
_MERIT = re.compile(r"\b(score|rating|grade|efficiency|saved|savings?|reduction)\b")


def scales_of(columns: dict[str, Column], settings: Settings) -> dict[str, Scale]:
    ranges = _declared(settings, list(columns))
    costs = {name for name, column in columns.items() if _is_cost(column)}
    scales = {}
    for name, column in columns.items():
        scale = _scale(column.values, ranges.get(name.casefold(), ranges.get("")), name in costs)
        whose = f"{name}=" * (len(columns) > 1)
        require_within(column, scale, f"Correct it, or give its scale: --grade-range {whose}LOW,HIGH.")
        if name in costs or (settings.lower_is_better and not costs):
            scale = scale._replace(better="lower")
        elif settings.lower_is_better or (len(columns) > 1 and not scale.is_bounded):
            scale = scale._replace(better="neither")  # the option may be meant for the costs alone
        scales[name] = scale
    return scales


def _is_cost(column: Column) -> bool:
    """Whether this is a time or a cost, which has no upper limit and is better when lower."""
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column.name.rpartition(".")[2])).lower()
    return bool(_COST.search(words)) and not _MERIT.search(words) and not _are_binary(column.values)


def _are_binary(grades: Floats) -> bool:
    return bool(((grades == 0) | (grades == 1) | np.isnan(grades)).all())


def _scale(grades: Floats, declared: tuple[float, float] | None, is_cost: bool) -> Scale:
    grades = grades[~np.isnan(grades)]
    if declared is not None:
        low, high = declared
    elif is_cost or grades.min(initial=0) >= 0:
        low, high = 0.0, math.inf if is_cost or grades.max(initial=0) > 1 else 1.0
    else:
        low, high = -math.inf, math.inf
    centre = next(filter(math.isfinite, (low, high)), None)
    if centre is None:
        centre = float(np.median(grades)) if len(grades) else 0.0
    return Scale(low, high, (low, high) == (0, 1) and _are_binary(grades), centre, "higher")


def require_direction(scale: Scale, settings: Settings, grade: str) -> None:
    if settings.lower_is_better and scale.better == "neither":
        raise InputError(
            f"It is unclear whether --lower-is-better is meant for {quoted(grade)} too. Leave it out, since "
            "a time or a cost needs none, or read that grade by itself."
        )


def require_within(column: Column, scale: Scale, advice: str) -> None:
    if (
        outside := (column.values < max(scale.low, -LARGEST)) | (column.values > min(scale.high, LARGEST))
    ).any():
        row = first_row(outside)
        raise InputError(
            f"{column.where(row)}: {column.values[row]:g} is outside the scale {scale}. {advice}"
        )


def _declared(settings: Settings, names: list[str]) -> dict[str, tuple[float, float]]:
    """The ends of each declared scale by its grade's name, or under "" if it is for all."""
    texts = settings.grade_range
    if len(texts) == 2 and all(re.fullmatch(_END, each) for each in texts):  # as in grade-range = [1, 5]
        texts = (",".join(texts),)
    found = {}
    for text in texts:
        match = _RANGE.fullmatch(text.strip()[:1000])
        if match is None or not float(match[2]) < float(match[3]):
            raise InputError(
                f"--grade-range takes the lowest and the highest grade, such as 1,5, not {quoted(text)}."
            )
        name = (match[1] or "").strip().casefold()
        if name and name not in map(str.casefold, (*names, *settings.grade_col)):
            raise InputError(f"--grade-range names {quoted(match[1])}, and the grades are {listing(names)}.")
        if name in found:
            raise InputError("--grade-range gives one grade two scales. Say whose each is, as in judge=1,5.")
        found[name] = float(match[2]), float(match[3])
    return found
