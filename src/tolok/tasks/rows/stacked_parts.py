"""Refuse splits and models that are stacked across the parts of a test set, where no one part shows it."""

from __future__ import annotations

from collections import Counter

import numpy as np
from msgspec import Struct

from tolok.common.errors import quoted
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.io.columns.cells import distinct
from tolok.io.columns.hashes import stable_hashes
from tolok.io.readers.table import Column
from tolok.tasks.rows import stacked
from tolok.tasks.rows.cases import RowCases
from tolok.tasks.rows.stretches import Stretches, are_shared, merge_stretches, sample_stretches, truth_hashes

OTHER = "other"  # stands for any value that names no split


class Runs(Struct, frozen=True):
    """For the hash of each run's name, its rows and the sum of the hashes of their truth."""

    rows: dict[int, int] = {}
    truth: dict[int, int] = {}
    stretches: Stretches = []
    are_many: bool = False  # too many to be runs

    @classmethod
    def of(cls, runs: Column, truth: Column, may_be_design: bool) -> Runs:
        if distinct(runs, stacked.MOST_RUNS)[0] is None:
            return cls(are_many=True)
        names, run, rows = np.unique(stable_hashes(runs)[0], return_inverse=True, return_counts=True)
        short = truth_hashes(truth) >> np.uint64(44)  # so that floats add them exactly
        keys, sums = names.tolist(), map(int, np.bincount(run, short))
        return cls(
            dict(zip(keys, rows.tolist(), strict=True)),
            dict(zip(keys, sums, strict=True)),
            sample_stretches(truth, run, keys, may_be_design),
        )

    def merged(self, other: Runs) -> Runs:
        rows = Counter(self.rows) + Counter(other.rows)
        if self.are_many or other.are_many or len(rows) > stacked.MOST_RUNS:
            return Runs(are_many=True)
        truth = {run: self.truth.get(run, 0) + other.truth.get(run, 0) for run in rows}
        return Runs(dict(rows), truth, merge_stretches(self.stretches, other.stretches))

    @property
    def are_alike(self) -> bool:
        """Whether there are several, each with the same values of the truth."""
        return len(self.rows) > 1 and len(set(self.rows.values())) == len(set(self.truth.values())) == 1


class Stacking(Struct, frozen=True):
    """What the columns that are named like a split or a run have held so far, by their names."""

    splits: dict[str, set[str]] = {}
    runs: dict[str, Runs] = {}
    is_merged: bool = False  # a single part has been checked row by row

    @classmethod
    def of(cls, cases: Cases) -> Stacking:
        if not isinstance(cases, RowCases) or cases.view is None or not cases.view.rows.tables:
            return cls()
        rows, settings = cases.view.rows, cases.task.settings
        used, table = {each.name for each in rows.columns}, rows.tables[-1]
        splits = {
            name: {each if each in stacked.TRAINING | stacked.HELD_OUT else OTHER for each in values}
            for own in rows.tables
            for name, values in stacked.splits_in(own, used).items()
        }
        if settings.group_col or (rows.ids is not None and len(settings.id_col) < 2):
            return cls(splits)
        runs = {
            name: Runs.of(table[name], rows.truth, stacked.may_be_design(table, name))
            for name in stacked.run_columns(table, rows.truth, used)
            if not (stacked.may_be_pooled(name, settings) and stacked.entity_columns(table))
        }
        return cls(splits, runs)

    def merged(self, other: Stacking) -> Stacking:
        splits = {name: self.splits.get(name, set()) | own for name, own in other.splits.items()}
        runs = {name: self.runs.get(name, Runs()).merged(own) for name, own in other.runs.items()}
        return Stacking(self.splits | splits, self.runs | runs, is_merged=True)

    def check(self, settings: Settings) -> None:
        for name, splits in self.splits.items():
            stacked.check_splits(name, f"The column {quoted(name)}", splits, settings)
        if settings.independent or not self.is_merged:
            return
        for name in stacked.sliced_first(self.runs, settings):
            runs = self.runs[name]
            if not (runs.are_alike or are_shared(runs.stretches, len(runs.rows))):
                continue
            if stacked.is_sliced_by(name, settings):
                return
            rows = min(runs.rows.values()) if runs.are_alike else None
            raise stacked.same_truth_error(name, len(runs.rows), rows)
