"""Which columns of one or two tables are the truth, the prediction, the scores and the id."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.roles import (
    MLJAR_SCORE,
    NAMES,
    RECORDS,
    Tool,
    as_class_score,
    column_listing,
    conventional_column,
    find_column,
    named_column,
    plain,
    tool_of,
)
from tolok.io.readers.table import Column, Table, unnamed
from tolok.tasks.rows.left_out import rows_to_leave_out


class Roles(Struct, frozen=True):
    truth: str | None
    pred: str | None
    scores: tuple[str, ...]
    ids: tuple[str, str] | None
    namesake: str | None  # a column of the predictions that is named like the truth's, beside a prediction
    tool: Tool | None = None

    @classmethod
    def find(
        cls,
        first: Table | None,
        last: Table | None,
        given: dict[str, Column],
        settings: Settings,
        apart: bool,
        borrowed: bool = False,
        alone: bool = False,
    ) -> Roles:
        """Find the column of each role.

        `borrowed` says that `first` is another model's table, so `last` may hold the truth as well.
        `alone` says that the model is the one column that is named, so no other is looked for.
        """
        chosen = (
            settings.truth_col,
            settings.pred_col,
            *settings.score_col,
            *settings.id_col,
            settings.baseline_col,
            settings.weight_col,
        )
        both = [table for table in (first, last) if table is not None]
        taken = [table.find(name) for table in both for name in chosen if name]
        ids = id_names(both, settings)
        _require_named(first, last, settings)
        tool = None if last is None else _tool(last, first, settings, taken)
        truth = pred = namesake = None
        scores: list[str] = []
        if first is not None:
            answers = [tool.pred] if tool and first is last else []
            truth = find_column(first, "truth", settings.truth_col, "--truth-col", [*taken, *answers])
            truth = truth or (_only_column(first, ids, settings) if apart else None)
            truth = truth or (None if first.find("rating") in taken else first.find("rating"))
        if last is not None:
            scores = [named_column(last, name, "--score-col") for name in settings.score_col]
            if not scores and "score" not in given and not alone:
                scores = list(filter(None, [_score_name(last, tool, taken)]))
            if "pred" not in given and not (alone and scores):
                pred = find_column(
                    last, "pred", settings.pred_col or (tool and tool.pred), "--pred-col", taken
                )
            if apart and not settings.pred_col:
                namesake = last.find(truth) if truth else None
                namesake = None if namesake == pred else namesake
                if pred is None and not ((borrowed or alone) and scores):
                    pred, namesake = namesake or (None if scores else _only_column(last, ids, settings)), None
        if pred in scores:
            pred = None
        return cls(truth, pred, tuple(scores), ids, namesake, tool)

    def all(self) -> list[str | None]:
        return [self.truth, self.pred, *self.scores, *(self.ids or ()), self.namesake]

    def fill(self, role: str) -> bool:
        return bool(self.truth if role == "truth" else self.pred or self.scores)

    def no_truth(self, first: Table, last: Table | None) -> InputError:
        """The error for a missing truth, with any other role that is missing from `last`."""
        message = (
            f"{first.name} has no column that looks like the truth. Name it with --truth-col, or give its "
            "file with --truth."
        )
        if last is not None and not self.fill("pred") and not _has_class_scores(last):
            message += (
                f" Nor has {'it' if last is first else last.name} one that looks like a prediction or a "
                "score: name one with --pred-col or --score-col."
            )
        shown = [first] if last is None or last is first or self.fill("pred") else [first, last]
        columns = ", and ".join(column_listing(table.names) for table in shown)
        return InputError(f"{message} The columns are {columns}.")

    def without_truth_copy(self, first: Table, last: Table, settings: Settings, borrowed: bool) -> Roles:
        """Beside a prediction, a column named like the truth's can only be a copy of the truth."""
        if self.namesake and self.truth and not _same_truth(first[self.truth], last[self.namesake], settings):
            if self.pred is None or borrowed:
                raise InputError(
                    f"The truth in {last.name} differs from that in {first.name}. Score both models on one "
                    "test set, and give --id-col if their rows are in different orders."
                )
            raise InputError(
                f"In {last.name}, {listing([self.pred, self.namesake])} could each be the prediction, since "
                f"{quoted(self.namesake)} differs from the truth in {first.name}. Choose one with --pred-col."
            )
        return self

    def note(self) -> list[str]:
        roles = {
            "truth": [self.truth],
            "prediction": [self.pred],
            "score": self.scores,
            "id": (self.ids or ())[:1],
        }
        parts = [f"{role} {listing(names, 4)}" for role, names in roles.items() if any(names)]
        return [f"Columns: {'; '.join(parts)}."] if parts else []


def _require_named(first: Table | None, last: Table | None, settings: Settings) -> None:
    """Name all the columns that are not there, where there are several."""
    wanted = [(first, settings.truth_col, "--truth-col"), (last, settings.pred_col, "--pred-col")]
    wanted += [(last, name, "--score-col") for name in settings.score_col]
    absent = [
        (table, name, option)
        for table, name, option in wanted
        if table is not None and name and not table.find(name)
    ]
    if len(absent) > 1:
        tables = dict.fromkeys(table for table, _, _ in absent)
        raise InputError(
            " ".join(
                f"{table.name} has no column "
                + " and no ".join(
                    f"{quoted(name)} ({option})" for own, name, option in absent if own is table
                )
                + f". Its columns are {column_listing(table.names)}."
                for table in tables
            )
        )


def _tool(last: Table, first: Table | None, settings: Settings, taken: Sequence[str | None]) -> Tool | None:
    """The tool that wrote `last`, unless the user gave its prediction's column another role."""
    tool = tool_of(last) or (_label_as_answer(last, settings) if first is last else None)
    if tool is None or (settings.pred_col and last.find(settings.pred_col) == tool.pred):
        return tool
    return None if settings.pred_col or tool.pred in taken else tool


def _label_as_answer(table: Table, settings: Settings) -> Tool | None:
    """Beside another truth, the `label` that stands next to the scores is the model's answer."""
    names = list(map(plain, table.names))
    others = NAMES["truth"].intersection(names) - {"label", "labels"}
    if settings.truth_col or not others or "label" not in names or NAMES["pred"].intersection(names):
        return None
    at = names.index("label")
    if at > 1 and all(name.startswith("prediction_") for name in names[at - 2 : at]):
        return Tool("mljar", ("label",), table.names[at])
    is_pycaret = table.names[at:] == ("Label", "Score")  # as its second version writes them
    if names[at + 1 : at + 2] == ["score"] and (is_pycaret or others - {"y", "class", "target", "targets"}):
        return Tool(RECORDS.name, RECORDS.columns, table.names[at], table.names[at + 1])
    return None


def _score_name(table: Table, tool: Tool | None, taken: Sequence[str | None]) -> str | None:
    if tool and tool.score and tool.score not in taken:
        return tool.score
    found = conventional_column(table, "score", "--score-col", taken)
    return found or next((name for name in table.names if re.fullmatch(MLJAR_SCORE, name)), None)


def _has_class_scores(table: Table) -> bool:
    return sum(bool(as_class_score(name)) for name in table.names[-200:]) > 1


def id_names(tables: Sequence[Table], settings: Settings) -> tuple[str, str] | None:
    """The id's column in the first table and in the last, if both have one."""
    taken = [table.find(name) for table in tables for name in settings.factor_columns]
    named = [settings.id_name and table.find(settings.id_name) for table in tables]
    if any(named):  # the other table may call it id
        named = [own or table.find("id") for own, table in zip(named, tables, strict=True)]
    found = [
        own or find_column(table, "id", settings.id_name, "--id-col", taken)
        for own, table in zip(named, tables, strict=True)
    ]
    return (str(found[0]), str(found[-1])) if found and all(found) else None


def _only_column(table: Table, ids: tuple[str, str] | None, settings: Settings) -> str | None:
    named = [table.find(name) for name in (*settings.id_col, settings.baseline_col) if name]
    taken = (*(ids or ()), *named, unnamed(0))
    names = [name for name in table.names if name not in taken and name.casefold() != "id"]
    return names[0] if len(names) == 1 else None


def _same_truth(first: Column, second: Column, settings: Settings) -> bool:
    if settings.unlabelled == "skip":  # either copy may be the older one
        ours_open, theirs_open = (rows_to_leave_out(each, None, settings)[0] for each in (first, second))
        known = ~(ours_open | theirs_open)
        if not known.any():
            return True
        first, second = first.take(known), second.take(known)
    if holds_lists(first) and holds_lists(second):
        return _as_sets(first) == _as_sets(second)
    if kind_of(first) == "fraction" == kind_of(second):  # one file may have passed through float32
        return np.allclose(floats_with_gaps(first), floats_with_gaps(second), 1e-7, 0, equal_nan=True)
    ours, theirs = encode_keys(first, second, missing="")
    return np.array_equal(ours.codes, theirs.codes)


def _as_sets(column: Column) -> list[set[object]]:
    return [set() if cell is None else set(cell) for cell in column.values]
