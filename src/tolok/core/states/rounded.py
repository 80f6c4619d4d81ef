"""Sorted states whose values were rounded to bound their memory, and which know how much that can matter."""

from __future__ import annotations

from typing import Self

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Bools
from tolok.core.states.scores import Areas, SortedScores
from tolok.core.states.values import Values

DIGITS = 52  # binary digits after a float's first


class RoundedScores(SortedScores, frozen=True, kw_only=True):
    """The outcomes of a side have distinct scores, and no groups."""

    dropped: int  # binary digits
    moved: Bools  # whether rounding changed any score of the outcome

    def bracket(self) -> tuple[Self, Self]:
        """The two states whose metrics enclose the exact ones.

        Only the order within a rounded score is lost, so take the worst such order and the best.
        """
        ends, scores = np.array([self.areas, self.areas]), np.array([self.score, self.score])
        for segment in range(len(self.segments)):
            negative, positive = self.sides(segment)
            cuts = self.score[positive]
            unsure = self.moved[positive] | np.isin(cuts, self.score[negative][self.moved[negative]])
            scores[:, positive] = np.nextafter(cuts, np.where(unsure, [[-np.inf], [np.inf]], cuts))
            cuts, weight = cuts[unsure], self.weight[positive][unsure]
            fp, fp_above, tp, tp_above = (
                self.weight_from(side, cuts, strictly)
                for side in (negative, positive)
                for strictly in (False, True)
            )
            ends[:, 0, segment] += np.array([-0.5, 0.5]) * (weight * (fp - fp_above)).sum()
            with np.errstate(invalid="ignore"):
                tied, *limits = np.nan_to_num(
                    [tp / (tp + fp), tp_above / (tp_above + fp), tp / (tp + fp_above)], nan=1
                )
            ends[:, 1, segment] += (weight * (limits - tied)).sum(axis=1)
        worst, best = (replace(self, score=each) for each in scores)
        vars(worst)["areas"], vars(best)["areas"] = Areas(*ends[0]), Areas(*ends[1])
        return worst, best


class RoundedValues(Values, frozen=True, kw_only=True):
    dropped: int
    moved: Bools

    def bracket(self) -> tuple[Self, Self]:
        step = np.abs(self.value) * 2.0 ** (self.dropped - DIGITS)
        return replace(self, value=self.value - step), replace(self, value=self.value + step)
