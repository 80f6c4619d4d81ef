"""The task of ranking items for users or queries."""

from tolok.common.wording import plural
from tolok.core.names import MetricName
from tolok.core.targets import asked_in
from tolok.core.task import Task

USUAL_K = 10
SEEN_ITEMS = (
    "Coverage is out of the items that the inputs name. Give --catalogue-size to count all that exist."
)


class Ranking(Task, kw_only=True):
    unit = "user"
    units = "users"

    names_items: bool = True

    def default_metrics(self) -> list[str]:
        cut = [f"{name}@{USUAL_K}" for name in ("precision", "recall", "ndcg", "hit_rate")]
        return [*cut, "map", "mrr"] + ([f"coverage@{USUAL_K}"] if self.settings.catalogue_size else [])

    def conventions(self, cuts: dict[str, str]) -> list[str]:
        return [SEEN_ITEMS] if self.asks_for("coverage") and not self.settings.catalogue_size else []

    def asks_for(self, metric: str) -> bool:
        return any(MetricName.parse(name).word == metric for name in asked_in(self.settings))

    def counted(self, users: float) -> str:
        return plural(users, self.unit, self.units)


class Search(Ranking):
    """The same task, where the input speaks of queries."""

    unit = "query"
    units = "queries"
