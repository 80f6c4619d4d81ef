"""Turn the truth and the lists into users."""

from __future__ import annotations

import math

import numpy as np

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.roles import plain
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.tasks.ranking.attributes import Attributes
from tolok.tasks.ranking.cases import Users
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.formats.single_rows import FEWEST_ROWS, no_lists
from tolok.tasks.ranking.formats.sources import truth_and_lists
from tolok.tasks.ranking.hits import is_rejected
from tolok.tasks.ranking.run import Run, run_of
from tolok.tasks.ranking.task import Ranking, Search
from tolok.tasks.rows.weights import weighted

CONVENTION = (
    "Conventions are those of trec_eval -c: means are over the whole truth, precision@K divides by K and MAP "
    "by all relevant items, NDCG's gain is the relevance, and in a tie the last id as text comes first."
)


def read(inputs: Inputs, settings: Settings, name: str) -> Users:
    if settings.min_relevance is not None and not math.isfinite(settings.min_relevance):
        raise InputError("--min-relevance must be a finite number.")
    truth, lists = truth_and_lists(inputs, settings)
    run = run_of(truth, lists, settings, whole=not inputs.partial)
    _check(run, truth, settings, whole=not inputs.partial)
    kind = Search if plain(truth.users.name).startswith(("quer", "qid", "topic")) else Ranking
    task = kind(name="ranking", settings=settings, names_items=lists.names_items)
    task.notes += dict.fromkeys([*lists.notes, *truth.notes, *run.notes, *_conventions(run, task)])
    given = {name: column_of(values, name) for name, values in inputs.attributes.items()}
    users = Users(task=task, run=run, attributes=Attributes(run, given), numbers=np.arange(len(run)))
    return weighted(users, inputs)


def _check(run: Run, truth: ItemRows, settings: Settings, whole: bool) -> None:
    if whole:
        require_rivals(run)
    if whole and settings.min_relevance is not None and not run.hits.relevant_counts.any():
        raise InputError(
            f"Nothing is relevant at --min-relevance {settings.min_relevance:g}: the highest relevance in "
            f"{truth.name} is {truth.values.max():g}. Lower it, or name the ratings with --truth-col."
        )
    if settings.catalogue_size is not None and settings.catalogue_size < len(run.items_seen):
        raise InputError(
            f"--catalogue-size is {settings.catalogue_size:,}, but the inputs hold {len(run.items_seen):,} "
            "different items. Give the number of all items that exist."
        )


def _conventions(run: Run, task: Ranking) -> list[str]:
    notes, settings = [CONVENTION], task.settings
    if settings.min_relevance is not None:
        notes.append(
            f"Items are relevant from {settings.min_relevance:g} up; NDCG counts every relevance above 0."
        )
    elif len(run.hits.ideal.relevance) and np.ptp(run.hits.ideal.relevance) > 0:
        notes.append("Any relevance above 0 counts as relevant; --min-relevance sets a cut-off.")
    if run.sources[1].are_distances:
        notes.append(f"The scores in {run.sources[1].name} are distances: the lowest comes first.")
    if not run.sources[1].names_items:
        notes.append("With no column of items, tied rows are put in the worst order.")
    if task.asks_for("judged"):
        notes.append("In judged@K, as in ir_measures, the first id of a tie comes first.")
    if task.asks_for("bpref") and (run.truth.values < 0).any():
        notes.append("As in trec_eval, bpref takes an item with a negative relevance to be unjudged.")
    if task.asks_for("bpref") and not is_rejected(run.truth.values, settings.min_relevance).any():
        notes.append(
            "No item is judged not relevant, so bpref is the recall of the whole list, in any order."
        )
    return notes


def require_rivals(run: Run) -> None:
    """Refuse data in which each user has one scored row, since such scores put nothing in order."""
    truth, lists = run.sources
    is_single = len(truth.values) == len(lists.values) == len(run) >= FEWEST_ROWS
    if is_single and not lists.are_ranks and run.lengths.max() == 1 and truth.values.min() <= 0:
        raise no_lists(lists.name)
