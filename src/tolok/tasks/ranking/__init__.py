"""Ranking: a list of items for each user or query, scored as `trec_eval -c` scores it.

inputs -> `formats` (`ItemRows`) -> `query_index`, `run` (ids matched) -> `hits` -> `metrics`
"""

from tolok.tasks.ranking import metrics  # `detect` asks whether a metric is one of these
from tolok.tasks.ranking.formats.recognise import detect

__all__ = ["detect", "metrics"]
