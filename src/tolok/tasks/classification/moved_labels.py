"""A sign that a multilabel model's columns are in another order than the truth's."""

import math

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.indicators import dense
from tolok.core.findings import Finding
from tolok.core.shared_findings import rows_per_unit
from tolok.core.tally import Tally
from tolok.tasks.classification.cases import confusion_counts
from tolok.tasks.classification.relabelling import swapped

GLANCE = 2000  # rows
MOST_LABELS = 100  # the commonest
FEWEST = 10  # units with a label, and without it
CLOSE = 0.5  # a correlation
SURE = 5  # standard errors, since any two labels could match
ADVICE = "Its columns are probably in another order. Give both sides the labels in one order."


def moved_labels(tally: Tally) -> list[Finding]:
    """Labels that are predicted as others, whose own cases go elsewhere in turn."""
    state = tally.state(confusion_counts)
    some = np.arange(0, len(state), len(state) // GLANCE + 1)
    weight, unit = state.count[some], max(rows_per_unit(tally), 1)
    truth, pred, rows = state.truth[some], state.pred[some], weight.sum()
    sizes = weight @ truth
    common = np.argsort(-sizes, kind="stable")[:MOST_LABELS]
    common = common[np.minimum(sizes, rows - sizes)[common] >= FEWEST * unit]
    if len(common) < 2:
        return []
    true, said = (_standard(dense(each[:, common]), weight / rows) for each in (truth, pred))
    match = true.T @ said
    best, needed = match.argmax(axis=1), max(CLOSE, SURE * math.sqrt(unit / rows))
    is_moved = (match.max(axis=1) >= needed) & (match.max(axis=1) > 2 * match.diagonal())
    names = [tally.task.classes[at] for at in common]
    moved = {names[at]: names[best[at]] for at in np.flatnonzero(is_moved & is_moved[best])}
    return [swapped(moved, tally.task.classes, ADVICE)] if moved else []


def _standard(columns: Bools, shares: Floats) -> Floats:
    """Scaled so that the product of two columns is their correlation."""
    mean = shares @ columns
    return (columns - mean) / np.sqrt((mean * (1 - mean)).clip(1e-18)) * np.sqrt(shares)[:, None]
