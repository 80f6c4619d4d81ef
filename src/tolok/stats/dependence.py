"""Find the factors along which a model's errors are alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.chance import normal_quantile
from tolok.common.parallel import in_parallel
from tolok.core.design import MIX, CaseErrors, Design, Factor, crossed, effective_size, stretches
from tolok.core.states.outcomes import sum_by
from tolok.core.tuning import BLOCKS, FALSE_ALARMS, FEWEST_BLOCKS, SCALES
from tolok.io.columns.factor_names import FEW_PERIODS
from tolok.kernels.counts import add_powers

# For each kind of error: a row per level, with the sums of its powers 0 to 3.
PowerSums = Mapping[str, Floats]
ALL = np.empty(0, np.uint8)


def power_sums(errors: CaseErrors, level: Ints) -> dict[str, Floats]:
    level = np.ascontiguousarray(level, np.int32)
    levels = int(level.max()) + 1

    def sums_of(kind: str) -> Floats:
        (values, counted), sums = errors[kind], np.zeros((levels, 4))
        flags = ALL if counted is None else np.ascontiguousarray(counted).view(np.uint8)
        add_powers(level, np.ascontiguousarray(values, np.float64), flags, sums)
        return sums

    return dict(zip(errors, in_parallel(sums_of, errors, len(level)), strict=True))


def pooled(sums: PowerSums, level: Ints) -> dict[str, Floats]:
    """The sums of the coarser levels that the present ones belong to."""
    return {name: sum_by(level, each.T, int(level.max()) + 1).T for name, each in sums.items()}


def is_testable(factor: Factor, sizes: Floats) -> bool:
    """Whether a column that was not declared has the levels, of these `sizes`, that its name suggests."""
    if factor.kind == "time":
        return len(sizes) >= 2 and not _are_few(sizes, factor.fewest - 1)
    return factor.fewest <= len(sizes) and sizes.max() > 1


def _are_few(sizes: Floats, most: int) -> bool:
    """Whether there are at most so many levels, and they repeat."""
    return len(sizes) <= most and 2 * len(sizes) < sizes.sum()


def _is_like_a_feature(factor: Factor, sizes: Floats) -> bool:
    """Whether a month or a year may as well describe the cases as say when they were seen."""
    return factor.may_be_feature and _are_few(sizes, FEW_PERIODS)


def too_few_kinds(sizes: Mapping[Factor, Floats]) -> list[str]:
    """What was not checked because a column has so few values that they are taken to be all there are."""
    return [
        f"dependence along {factor.name} (its {len(own)} values are taken to be all there are; "
        f"{'--time-col' if factor.kind == 'time' else '--group-col'} says otherwise)"
        for factor, own in sizes.items()
        if len(own) > 1 and own.max() > 1 and not is_testable(factor, own)
    ]


def screened(factor: Factor, sizes: Floats, sums: PowerSums, suspects: int) -> Factor | None:
    """The factor as it is to be used, if errors are alike within its levels.

    The chance of a false alarm is shared among so many `suspects`.
    """
    if factor.kind == "folds":  # what their models share, no test set shows
        return factor
    if _is_like_a_feature(factor, sizes):
        if effective_size(sizes) < FEWEST_BLOCKS:
            return None
        sums = {name: own for name, own in sums.items() if name != MIX}  # the truth goes with any feature
    scales = [sums]
    if factor.kind == "time":
        ticks = np.arange(len(sizes))
        if len(sizes) > BLOCKS and (is_usual := sizes < sizes.sum() / 4).sum() < len(sizes):
            # One time for many cases, as where dates are missing, would drown the others.
            sizes, sums = sizes * is_usual, {name: own * is_usual[:, None] for name, own in sums.items()}
            scales.append(sums)
        scales += [pooled(sums, stretches(ticks, sizes, each)) for each in SCALES if 2 * each <= len(sizes)]
    scores = [(name, likeness(own)) for scale in scales for name, own in scale.items()]
    made = [(name, score) for name, score in scores if not math.isnan(score)]
    if factor.kind == "groups" and all(name == MIX or not _varies(own) for name, own in sums.items()):
        return replace(factor, found_by="doubt")  # a whole group may yet fail
    bar = -normal_quantile(FALSE_ALARMS / suspects / max(1, len(made)))
    if not (alike := {name for name, score in made if score > bar}):
        return None
    return replace(factor, found_by="mix" if alike == {MIX} else "errors")


def chosen(
    design: Design, sums_by: Callable[[Ints], PowerSums], suspects: int | None = None
) -> Design | None:
    """The declared factors, and those of the others along which errors are alike.

    One that only mirrors a finer factor, as hospitals do their patients, is left out.
    """
    sizes = {factor: np.bincount(level, design.cases) for factor, level in design.levels.items()}
    used = {factor: level for factor, level in design.levels.items() if factor.is_declared}
    tested = [each for each in design.levels if not each.is_declared and is_testable(each, sizes[each])]
    suspects = suspects or len(tested)
    for factor in sorted(tested, key=lambda each: (each.kind != "groups", -len(sizes[each]), each.name)):
        has_time = any(each.kind == "time" and each.found_by != "mix" for each in used)
        if has_time and _is_like_a_feature(factor, sizes[factor]):
            continue
        level = design.levels[factor]
        found = screened(factor, sizes[factor], sums_by(level), suspects)
        for other, its in used.items():
            if found is not None and _may_mirror(found, other):
                units = stretches(its, design.cases, BLOCKS) if other.kind == "time" else its
                found = _beyond(found, level, units, design.cases, sums_by, suspects)
        if found is not None:
            used[found] = level
    return Design(used, design.cases) if used else None


def _may_mirror(factor: Factor, other: Factor) -> bool:
    """Whether the likeness along a factor may be no more than that along an `other`, which is in use."""
    if factor.kind == "folds" or (other.found_by == "mix" and factor.found_by != "mix"):
        return False
    return factor.kind != "groups" or other.kind == "groups"  # a patient seen on one day is still a patient


def _beyond(
    factor: Factor,
    level: Ints,
    other: Ints,
    cases: Floats | None,
    sums_by: Callable[[Ints], PowerSums],
    suspects: int,
) -> Factor | None:
    """Test a factor again, with all that shares a level of an `other` factor as a single case."""
    if factor.kind != "time":
        return _on_cells(factor, level, other, sums_by, suspects)
    as_groups = replace(factor, kind="groups")
    for scale in (*(stretches(level, cases, each) for each in SCALES), level):
        found = _on_cells(as_groups, scale, other, sums_by, suspects)
        if found is not None and found.found_by == factor.found_by:
            return factor
    return None


def _on_cells(
    factor: Factor, level: Ints, other: Ints, sums_by: Callable[[Ints], PowerSums], suspects: int
) -> Factor | None:
    cell = crossed([level, other])
    home = np.empty(int(cell.max()) + 1, np.int32)
    home[cell] = level
    means = {name: (own[:, 1] / own[:, 0].clip(1), own[:, 0] > 0) for name, own in sums_by(cell).items()}
    sizes = np.bincount(home)
    return screened(factor, sizes, power_sums(means, home), suspects) if sizes.max() > 1 else None


def likeness(sums: Floats) -> float:
    """How much more alike the values of one level are than if they were shuffled, as a normal score.

    The statistic is the sum, over the pairs of cases that share a level, of the product of their distances
    from the mean. Its variance and skew under shuffling are known, so rare errors do not mislead it.
    """
    sizes, (count, total, squares, cubes) = sums[:, 0], sums.sum(axis=0)
    pairs = sizes * (sizes - 1)
    if not _varies(sums) or not pairs.any():
        return math.nan
    mean, all_pairs = total / count, pairs.sum()
    variance = squares / count - mean * mean
    skew = (cubes / count - 3 * mean * variance - mean**3) / variance**1.5
    products = ((sums[:, 1] - sizes * mean) ** 2).sum() / variance - count + all_pairs / (count - 1)
    spread = 2 * (all_pairs - 2 * (pairs * (sizes - 1)).sum() / count + (all_pairs / count) ** 2)
    if not spread > 1e-9 * all_pairs:
        return math.nan
    lean = (4 * skew**2 * all_pairs + 8 * (pairs * (sizes - 2)).sum()) / (2 * all_pairs) ** 1.5
    lean = max(lean, 1e-6)
    # A gamma of that skew, made normal (Wilson and Hilferty, 1931).
    return float(6 / lean * (np.cbrt(1 + lean * products / math.sqrt(spread) / 2) - 1) + lean / 6)


def _varies(sums: Floats) -> bool:
    count, total, squares, _ = sums.sum(axis=0)
    return bool(count * squares > total * total * (1 + 1e-8))
