"""Why an interval is wide or open. Each is a clause that follows "because"."""

from typing import Any, TypeAlias

import numpy as np

from tolok.common.elementwise import PerSlice, larger, where
from tolok.common.errors import quoted
from tolok.common.wording import plural
from tolok.core.design import Partition
from tolok.core.metric import Metric
from tolok.core.tally import Tally
from tolok.stats.bounds import Moments

Caution: TypeAlias = Any  # a text or None, or an array with one per slice

FEW_GROUPS = 30
NOTABLE_JUMP = 0.7  # standard deviations; the bound is then nearly twice as far out as a textbook's
NOTABLE_EFFECT = 1.5  # times the variance of independent cases
NOTABLE_BIAS = 0.02  # only metrics on a scale of 1 have a bias

NO_MAXIMUM = "a sample cannot show that no larger value exists"
TIED = "many cases have the same value, so it moves in jumps"
TIED_SCORES = "tied scores leave the order open, and it spans the worst order and the best"
HEAVY_TAIL = "the largest errors make up much of it, and still larger ones may not have turned up yet"
FEW_ERRORS = "it rests on few errors, so one more would move it a long way"
FEW_CASES = "it rests on few cases, so one more could move it a long way"
ONE_COUNTS = "a single case or group can count for much of it"
FEW_CHANGES = "the models differ little, so one case on which they differ widely would change much"
UNPAIRED = "there were too many rows to resample in pairs, so each model is taken at the end of its interval"
UNSEEN_CLASS = "a declared class has no test case, so its part in the average is unknown"
ONE_BLOCK = {
    "time": "nearly all its cases are of one time, which shows nothing of other times",
    "folds": "nearly all its cases are in one fold, which shows nothing of other folds",
}
FLATTERED = "a test set with so few cases per class tends to flatter it"


def too_few(tally: Tally, size: PerSlice, fewest: float = FEW_GROUPS) -> Caution:
    """The caution for cases that come in few groups, or weigh so unequally that they are worth few."""
    if np.ndim(size):
        found, few = np.full(len(size), None), size < fewest
        found[few] = [too_few(tally, each, fewest) for each in size[few].tolist()]
        return found
    if size >= fewest:
        return None
    cases, worth = tally.cases, max(1, round(size))
    if tally.has_groups:
        return f"its evidence is worth only {plural(worth, 'independent group')}"
    if fewest < FEW_GROUPS or (cases is not None and cases.weight is not None):
        return f"its evidence is worth only {plural(worth, tally.task.unit)}"
    return None


def of_blocks(blocks: Partition, effect: float) -> Caution:
    """The caution for a variance that is `effect` times as large between stretches of time, or folds."""
    if blocks.kind == "folds":
        return f"it rests on {len(blocks.sizes)} folds, whose models learnt from much the same rows"
    if effect < NOTABLE_EFFECT:
        return None
    return f"errors change with {quoted(blocks.name)}, so cases that are close in time say much the same"


def of_moments(moments: Moments, tally: Tally, metric: Metric, usual: str) -> Caution:
    """The caution for an interval from moments, if it needs one.

    `usual` is the reason to give if the assumed unit, and not the sample's spread, sets a bound.
    """
    moments = moments if moments.power == 1 else moments.squared()
    value, size, (low, high) = moments.value, moments.size, moments.extremes
    jump, deviation = larger(value - low, high - value) / (size + 1), np.sqrt(moments.variance)
    lower_is_better = metric.better == "lower"
    is_flattered = moments.bias[lower_is_better] > larger(larger(jump, deviation), NOTABLE_BIAS)
    many_errors = usual == FEW_ERRORS and abs(value - moments.range[not lower_is_better]) > 10 * jump
    of_jump = where(size < FEW_GROUPS, FEW_CASES, where(many_errors, ONE_COUNTS, usual))
    other = where(is_flattered, FLATTERED, where(jump <= NOTABLE_JUMP * deviation, None, of_jump))
    few = too_few(tally, size)
    return where(np.equal(few, None), other, few)  # type: ignore[call-overload]
