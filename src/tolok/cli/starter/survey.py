"""Look at a data file, and propose its task and columns."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from tolok.api.arguments import prepare
from tolok.cli.starter.brief import Brief
from tolok.common.errors import InputError
from tolok.common.settings import settings_from
from tolok.core.cases import Cases
from tolok.core.review import Profile
from tolok.core.tally import Tally
from tolok.io.columns.cells import distinct, holds_lists
from tolok.io.columns.labels import label_name
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.roles import NAMES, header_hints, named_column, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.files import read_table
from tolok.io.readers.table import Column, Table
from tolok.tasks.catalogue import family, read_cases
from tolok.tasks.detection.formats.recognise import holds_boxes
from tolok.tasks.detection.formats.sources import read_boxes
from tolok.tasks.rows.roles import Roles

FEW_CLASSES = 20
PREDICTION = re.compile(r"pred|guess|forecast|estimat|model|hat$|output")
SCORE = re.compile(r"^p_|prob|score|conf|risk")
TRUTH = re.compile(r"tru|actual|label|target|class|outcome|gold")


def read_predictions(brief: Brief) -> None:
    """Read the files as `tolok check` will, and note what was inferred. Raises what it would raise."""
    inputs, settings, _ = prepare(None, None, brief.options)
    cases = read_cases(inputs, settings)
    brief.options |= _learn(brief, cases).columns
    brief.is_ready = True


def read_truth(brief: Brief, table: Table) -> None:
    """Read a file that has no predictions yet. The truth stands in for them."""
    truth = table[named_column(table, brief.options["truth_col"], "--truth-col")]
    given = {name: brief.options.get(name) for name in ("task", "positive", "ignore_label", "unlabelled")}
    if not given["task"] and kind_of(truth) == "whole" and distinct(truth, FEW_CLASSES)[0] is None:
        given["task"] = "regression"
    _learn(brief, read_cases(Inputs(Source(truth, "truth"), Source(truth, "pred")), settings_from(given)))


def _learn(brief: Brief, cases: Cases) -> Profile:
    profile = family(cases.task.name).profile(Tally.of(cases))
    brief.options["task"] = cases.task.name
    brief.shares, brief.spread, brief.conventional = profile.shares, profile.spread, profile.positive
    brief.suited = list(profile.advice)
    return profile


def table_in(brief: Brief) -> Table | None:
    """The file of predictions, unless it holds boxes."""
    path = brief.options["predictions"]
    return None if holds_boxes(path) else read_table(path, header_hints(settings_from(brief.options)))


def looks_ranked(table: Table) -> bool:
    names = set(map(plain, table.names))
    lists = (table[name] for name in table.names if plain(name) == "relevant")
    has_items = names & NAMES["item"] or any(
        kind_of(each) == "text" and len(classes_in(each)) != 2 for each in lists
    )
    return bool(names & NAMES["query"] and has_items)


def is_scored(brief: Brief, table: Table | None) -> bool:
    """Whether lists or boxes come from a model: the truth has no scores or ranks."""
    if table is not None:
        names = set(map(plain, table.names))
        return bool(names & (NAMES["score"] | NAMES["rank"])) and not names & NAMES["relevance"]
    try:
        boxes = read_boxes(brief.options["predictions"], settings_from(brief.options), is_truth=False)
    except InputError:
        return False
    return boxes.score is not None


def classes_in(column: Column) -> list[str]:
    """Nothing for a column of many values."""
    if holds_lists(column) or kind_of(column) == "fraction":
        return []
    codes, values = distinct(column, FEW_CLASSES)
    return [] if codes is None else sorted(set(filter(None, map(label_name, values))))


def guess_columns(table: Table, given: dict[str, Any]) -> dict[str, Any]:
    """Propose the columns' roles from their names and values. The user sees the proposal, and can edit it."""
    names = [name for name in table.names[:200] if table.names.count(name) == 1]
    table.load(names)
    truth, pred, scores = given.get("truth_col"), given.get("pred_col"), given.get("score_col")
    if not (truth or pred or scores) and (roles := _of_a_tool(table)):
        return {"truth_col": roles.truth, "pred_col": roles.pred, "score_col": list(roles.scores)}

    def first(role: str, pattern: re.Pattern[str], among: list[str]) -> str | None:
        among = [name for name in among if name not in (truth, pred, *(scores or ()))]
        found = [name for name in among if plain(name) in NAMES[role]]
        return next(iter(found or [name for name in among if pattern.search(plain(name))]), None)

    if not scores:
        shares = [name for name in names if name not in (truth, pred) and _holds_probabilities(table[name])]
        score = first("score", SCORE, shares)
        scores = [score] if score else None
        if len(shares) > 1 and np.allclose(
            sum(floats_with_gaps(table[name]) for name in shares), 1, atol=0.02
        ):
            scores = shares  # one for each class
    pred = pred or first("pred", PREDICTION, names)
    if truth is None:
        rest = [name for name in names if name != pred and name not in (scores or ())]
        classes = {name: set(classes_in(table[name])) for name in rest}
        predicted = set(classes_in(table[pred])) if pred in table else set()  # type: ignore[index]
        named = {word for name in scores or () for word in plain(name).split("_")[1:]}
        alike = [name for name in rest if classes[name] & predicted or set(map(plain, classes[name])) & named]
        stem = [name for name in rest if pred and plain(name) in plain(pred).split("_")]
        exact = [name for name in rest if plain(name) in NAMES["truth"]]
        truth = next(iter(exact or stem or alike[::-1]), None) or first("truth", TRUTH, rest)
    return {"truth_col": truth, "pred_col": pred, "score_col": scores}


def _of_a_tool(table: Table) -> Roles | None:
    """The roles in a table that a known tool wrote, if they include the truth."""
    try:
        roles = Roles.find(table, table, {}, settings_from({}), apart=False)
    except InputError:
        return None
    return roles if roles.tool and roles.truth else None


def _holds_probabilities(column: Column) -> bool:
    try:
        values = floats_with_gaps(column) if kind_of(column) == "fraction" else np.array([-1])
    except InputError:
        return False
    return not ((values < 0) | (values > 1)).any()
