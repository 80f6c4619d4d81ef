"""A model that loses a comparison only because its answers are paired with the wrong rows."""

from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.shared_findings import FEW_CASES
from tolok.core.tally import Tally
from tolok.tasks.classification.cases import Classified, class_scores
from tolok.tasks.classification.skill import score_skill

GLANCE = 1000  # rows


def handicapped(tally: Tally, rival: Tally, compared: Sequence[BoundMetric]) -> list[Finding]:
    """Find scores without ids that were sorted, while the truth kept its order."""
    cases = tally.cases
    if not isinstance(cases, Classified) or cases.score is None or not cases.task.one_sided:
        return []
    positive = cases.task.require_positive("A score")
    is_by_id = cases.ids() is not None and rival.rows().ids() is not None
    if is_by_id or not _is_sorted(score := cases.score_of(positive)):
        return []
    skill = score_skill(tally.state(class_scores, positive))
    if skill is None or skill.is_real() or np.count_nonzero(np.diff(score)) < FEW_CASES:
        return []
    return [
        Finding(
            "unrelated_scores",
            f"The scores are sorted, and say nothing of the truth beside them (roc_auc {skill.value:.3f}).",
            "They were probably sorted without it. Save them in the order of the test set, or with ids.",
            "invalid",
            {skill.metric: skill.value},
        )
    ]


def _is_sorted(score: Floats) -> bool:
    steps = (np.diff(part) for part in (score[:GLANCE], score))
    return all((each >= 0).all() or (each <= 0).all() for each in steps)
