"""The scale of each grade: the one that was declared, or what the grades themselves allow."""

import math
import re

import numpy as np

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.core.targets import NUMBER
from tolok.io.columns.cells import first_row
from tolok.io.readers.table import Column
from tolok.tasks.graded.task import Scale

LARGEST = 1e50  # its powers must fit in a float
_END = rf"[-+]?(?:{NUMBER}|inf)"
_RANGE = re.compile(rf"(?:(.+)=)?[\s(\[]*({_END})\s*(?:,|-|\.\.|:|\sto\s)\s*({_END})[\s)\]]*", re.IGNORECASE)


def scale_of(column: Column, settings: Settings, names: list[str]) -> Scale:
    """`names` are those of all the grade columns."""
    grades = column.values[~np.isnan(column.values)]
    ranges = _declared(settings, names)
    if (declared := ranges.get(column.name.casefold(), ranges.get(""))) is not None:
        low, high = declared
    elif grades.min(initial=0) >= 0:
        low, high = 0.0, 1.0 if grades.max(initial=0) <= 1 else math.inf
    else:
        low, high = -math.inf, math.inf
    centre = next(filter(math.isfinite, (low, high)), None)
    is_binary = (low, high) == (0, 1) and bool(np.isin(grades, (0, 1)).all())
    scale = Scale(
        low, high, is_binary, float(np.median(grades)) if centre is None and len(grades) else centre or 0.0
    )
    require_within(
        column,
        scale,
        f"Correct it, or give its scale: --grade-range {f'{column.name}=' * (len(names) > 1)}LOW,HIGH.",
    )
    return scale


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
