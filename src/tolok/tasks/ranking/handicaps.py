"""Lists that are cut short or missing, so that another model leads without ranking any better."""

import math
from collections.abc import Iterator

from tolok.common.arrays import Floats
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.tasks.ranking.cases import Users
from tolok.tasks.ranking.metrics import FORMULAS, k_of

MATERIAL = 0.03  # of the rival's value: a few empty lists are usual, as from a search by keyword
CLEAR = 2  # standard errors


def handicaps(users: Users, rival: Users, measure: BoundMetric) -> Iterator[Finding]:
    """Compare again on equal terms: the users that both serve, to the depth that both reach."""
    ours, theirs = (each.own(each.run.lengths) for each in (users, rival))
    served, k = (ours > 0) | (theirs == 0), k_of(measure)
    depth = int(ours.max())
    is_cut = 0 < depth < min(k or math.inf, int(theirs.max()))
    if served.all() and not is_cut:
        return

    def values(of: Users, cut: int | None) -> Floats:
        return of.own(of.run.values(FORMULAS[measure.metric.name], cut))

    fair = depth if is_cut else k
    leads = (values(rival, fair) - values(users, fair))[served]
    lead = float((values(rival, k) - values(users, k)).mean())
    fair_lead = float(leads.mean()) if len(leads) else 0.0
    if lead - fair_lead <= MATERIAL * values(rival, k).mean():
        return
    is_settled = len(leads) > 1 and fair_lead > CLEAR * leads.std(ddof=1) / math.sqrt(len(leads))
    missing = int((~served).sum())
    gaps = [f"no list goes past rank {depth:,}"] * is_cut
    gaps += [f"{missing:,} of the other model's {len(users):,} lists are missing"] * (missing > 0)
    yield Finding(
        "incomplete_lists",
        f"{' and '.join(gaps).capitalize()}. The other model's lead in {measure} is {lead:+.3f}, "
        f"but {fair_lead:+.3f} where both have lists.",
        "Save both models' lists in full. If this one really returns no more, accept the finding.",
        "warning" if is_settled else "invalid",
        {"missing": missing, "depth": depth, "lead": lead, "lead_on_equal_terms": fair_lead},
    )
