"""Why an interval is wide or open. Each is a clause that follows "because"."""

import math

from tolok.common.wording import plural
from tolok.core.metric import Metric
from tolok.core.tally import Tally
from tolok.stats.bounds import Moments

FEW_GROUPS = 30
NOTABLE_JUMP = 0.7  # standard deviations; the bound is then nearly twice as far out as a textbook's
NOTABLE_BIAS = 0.02  # only metrics on a scale of 1 have a bias

NO_MAXIMUM = "a sample cannot show that no larger value exists"
TIED = "many cases have the same error, so the median moves in jumps"
TIED_SCORES = "tied scores leave the order open, and it spans the worst order and the best"
HEAVY_TAIL = "the largest errors make up much of it, and still larger ones may not have turned up yet"
FEW_ERRORS = "it rests on few errors, so one more would move it a long way"
FEW_CASES = "it rests on few cases, so one more could move it a long way"
ONE_COUNTS = "a single case or group can count for much of it"
FEW_CHANGES = "the models differ little, so one case on which they differ widely would change much"
FLATTERED = "a test set with so few cases per class tends to flatter it"


def too_few(tally: Tally, size: float, fewest: float = FEW_GROUPS) -> str | None:
    """If the cases come in few groups, or weigh so unequally that they are worth few."""
    if size >= fewest:
        return None
    cases, worth = tally.cases, max(1, round(size))
    if tally.groups is not None if cases is None else cases.group is not None:
        return f"its evidence is worth only {plural(worth, 'independent group')}"
    if fewest < FEW_GROUPS or (cases is not None and cases.weight is not None):
        return f"its evidence is worth only {plural(worth, tally.task.unit)}"
    return None


def of_moments(moments: Moments, tally: Tally, metric: Metric, usual: str) -> str | None:
    """`usual` is the reason to give if the assumed unit, and not the sample's spread, sets a bound."""
    if few := too_few(tally, moments.size):
        return few
    moments = moments if moments.power == 1 else moments.squared()
    value, size, (low, high) = moments.value, moments.size, moments.extremes
    jump, deviation = max(value - low, high - value) / (size + 1), math.sqrt(moments.variance)
    lower_is_better = metric.better == "lower"
    if moments.bias[lower_is_better] > max(jump, deviation, NOTABLE_BIAS):
        return FLATTERED
    if jump <= NOTABLE_JUMP * deviation:
        return None
    if size < FEW_GROUPS:
        return FEW_CASES
    many_errors = abs(value - moments.range[not lower_is_better]) > 10 * jump
    return ONE_COUNTS if usual == FEW_ERRORS and many_errors else usual
