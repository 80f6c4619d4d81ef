"""What the conventions did to this data: users on one side only, and ties."""

from collections.abc import Callable

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import quoted
from tolok.core.findings import Finding
from tolok.tasks.ranking.cases import Users
from tolok.tasks.ranking.metrics import Asked, ties_can_move

NEARLY_ALL = 0.9  # a split in time can leave well over half of the users new, and without a list
FEWEST_STRANGERS = 20

Counted = Callable[[float], str]


def noticed(users: Users, asked: Asked, counted: Counted) -> list[Finding]:
    run, found = users.run, []
    truth, lists = (rows.name for rows in run.sources)
    total = len(users)
    missing, extra = int((users.own(run.lengths) == 0).sum()), len(run.query_index) - len(run)
    if missing >= max(NEARLY_ALL * total, FEWEST_STRANGERS) and extra >= missing / 2:
        found.append(
            Finding(
                "missing_queries",
                f"There is no list for {missing:,} of {counted(total)} in the truth, while {lists} has lists "
                f"for {extra:,} others. The two seem to use different ids.",
                "Check --query-col, and that neither input has row numbers where the other has ids.",
                "invalid",
                {"missing": missing, "total": total},
            )
        )
    elif missing:
        found.append(
            Finding(
                "missing_queries",
                f"There is no list for {missing:,} of {counted(total)} in the truth. Each scores 0.",
                f"Give each a list, or take out of {truth} those that the model is not meant to serve.",
                evidence={"missing": missing, "total": total},
            )
        )
    if empty := int((users.own(run.hits.relevant_counts) == 0).sum()):
        found.append(
            Finding(
                "no_relevant_items",
                f"There is no relevant item for {empty:,} of {counted(total)}. "
                "Each scores 0 and stays in the mean.",
                f"No model can score there. To leave them out, take them out of {truth}.",
                "note",
                {"without": empty, "total": total},
            )
        )
    if extra:
        found.append(
            Finding(
                "extra_queries",
                f"{lists} has lists for {counted(extra)} that the truth lacks. They are left out.",
                "If that is a surprise, check that both inputs spell their ids alike.",
                "note",
                {"left_out": extra},
            )
        )
    if alike := run.alike:
        found.append(
            Finding(
                "similar_ids",
                f"The id {quoted(alike[0])} in {truth} and the id {quoted(alike[1])} in {lists} "
                "count as two, since other ids in the inputs differ as little.",
                "If they are one, spell them alike: mind letter case, accents and leading zeros.",
            )
        )
    return found + _ties(users, asked)


def _ties(users: Users, asked: Asked) -> list[Finding]:
    run = users.run
    if not any(ties_can_move(formula, run.hits) for formula, _ in asked.values()):
        return []
    worst, best = run.with_ties_broken("worst"), run.with_ties_broken("best")

    def mean(values: Floats) -> float:
        return float(np.average(users.own(values), weights=users.weight))

    moved = {}
    for name, (formula, k) in asked.items():
        low, high = mean(worst.values(formula, k)), mean(best.values(formula, k))
        if high - low > 1e-12:
            moved[name] = {"value": mean(run.values(formula, k)), "worst": low, "best": high}
    if not moved:
        return []
    ranges = "; ".join(f"{name} from {_apart(each['worst'], each['best'])}" for name, each in moved.items())
    kind = "ranks" if run.sources[1].are_ranks else "scores"
    return [
        Finding(
            "tied_scores",
            f"Tied {kind} leave the order open. From the worst order to the best: {ranges}.",
            "Give the ranks in which the items are really shown, or save the scores with more digits.",
            "warning" if max(each["best"] - each["worst"] for each in moved.values()) > 0.001 else "note",
            moved,
        )
    ]


def _apart(low: float, high: float) -> str:
    """Write two numbers with as many digits as tell them apart."""
    digits = next((digits for digits in range(4, 13) if round(low, digits) != round(high, digits)), 13)
    return f"{low:.{digits}f} to {high:.{digits}f}"
