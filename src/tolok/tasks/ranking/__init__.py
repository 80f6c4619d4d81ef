"""Ranking: a list of items for each user or query, scored as `trec_eval -c` scores it.

inputs -> `recognise` -> `sources` (`Rows`) -> `query_index`, `run` (ids matched) -> `hits` -> `metrics`
"""

from tolok.common.settings import Settings
from tolok.core.tally import Cases
from tolok.io.inputs import Inputs
from tolok.tasks.ranking import metrics
from tolok.tasks.ranking.formats.recognise import claims

__all__ = ["claims", "metrics", "read"]


def read(inputs: Inputs, settings: Settings, name: str) -> Cases:
    # Every task's inputs pass by `claims`, and they should not pay for importing the rest.
    from tolok.tasks.ranking.task import read_users

    return read_users(inputs, settings)
