"""How wrong a classifier is on each row, to find the columns along which that is alike."""

import numpy as np

from tolok.common.arrays import Array, Bools
from tolok.common.indicators import row_sizes
from tolok.core.design import MIX, CaseErrors
from tolok.tasks.classification.cases import Classified


def case_errors(cases: Classified) -> CaseErrors:
    """Each side is looked at by itself too, since a rare class would be lost among the rest."""
    found: dict[str, tuple[Array, Bools | None]] = {}
    truth, score, positive = cases.truth, cases.score, cases.task.positive
    sides = {}
    if positive is not None and truth.ndim == 1:
        actual = cases.is_class(positive)
        sides = {"positives": actual, "negatives": ~actual}
    if cases.pred is not None:
        wrong = (truth != cases.pred if truth.ndim == 1 else row_sizes(truth != cases.pred)).astype(
            np.float64
        )
        found["wrong"] = wrong, None
        found |= {f"wrong {name}": (wrong, side) for name, side in sides.items()}
        if sides and positive in cases.task.index:
            found[MIX] = wrong, cases.pred == cases.task.index[positive]
    if score is None:
        return found
    if sides and positive is not None:
        own = np.ascontiguousarray(cases.score_of(positive), np.float64)
        return found | {f"scores of {name}": (own, side) for name, side in sides.items()}
    if score.ndim == 2 and truth.ndim == 1:
        found["score of the truth"] = np.take_along_axis(score, truth[:, None], axis=1)[:, 0], None
    elif score.ndim == 2:
        found["scores of the truth"] = np.where(truth, score, -score).sum(axis=1), None
    return found


def scored_answers(cases: Classified) -> tuple[Array, Array] | None:
    """One score for each case, and whether what it is a score of is true."""
    score, truth, task = cases.score, cases.truth, cases.task
    if score is None:
        return None if cases.confidence is None else (cases.confidence, np.asarray(cases.pred == truth))
    if score.ndim == 2 and truth.ndim == 1:
        return score.max(axis=1), score.argmax(axis=1) == truth
    label = min(task.classes) if score.ndim == 2 else task.positive
    return None if label is None else (cases.score_of(label), cases.is_class(label))
