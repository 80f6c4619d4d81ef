"""A first look at the inputs: whether they are ranked lists, and in which form."""

import re
from collections.abc import Collection, Mapping, Set
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.names import MetricName
from tolok.io.columns.cells import text_of
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.json_tables import decode_all_keys
from tolok.io.readers.table import Table
from tolok.io.readers.text import read_opening, read_text

_PLURALS = {"items", "item_ids", "docs", "doc_ids", "documents", "products", "ids"}
_RANKED = {"recommendations", "recommendation", "recs", "recommended", "ranking", "retrieved", "results"}
LIST_NAMES = _PLURALS | _RANKED
RELEVANT_NAMES = _PLURALS | {"relevant", "relevant_items", "relevant_docs", "held_out"}
RECORD_NAMES = LIST_NAMES | {"hits", "matches", "ctxs", "contexts"}  # of a list of records
LIST_COLUMNS = LIST_NAMES | RELEVANT_NAMES
COLUMN_NAMES = LIST_COLUMNS.union(*NAMES.values())
_JSON_OBJECT = re.compile(r'\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*[\[{]')


def detect(inputs: Inputs, settings: Settings) -> bool:
    """Whether the inputs or the options leave no doubt that these are ranked lists."""
    if settings.query_col or settings.item_col or settings.rank_col or settings.min_relevance is not None:
        return True
    asked = [MetricName.parse(text) for text in settings.metric]
    if (
        settings.positive
        or settings.id_col
        or any(not (each.parameter or each.lookup("ranking")) for each in asked)
    ):
        return False
    if inputs.pred is None:
        return False
    lists = loaded(inputs.pred, inputs, settings, is_truth=False)
    if not isinstance(lists, Table):
        return inputs.truth is not None and _is_by_user(lists, inputs.truth.value)
    roles = _roles(lists)
    if "query" not in roles:
        return False
    if inputs.truth is None:
        # Beside a label or a prediction, a user and a position may be mere features.
        is_labelled = settings.truth_col or roles & {"truth", "pred"}
        telling = ({"rank"}, {"item", "score"}, {"relevance", "score"}, {"relevance", "ranked"})
        return not is_labelled and any(each <= roles for each in telling)
    if {"item", "rank"} <= roles and "pred" not in roles:
        return True
    truth = loaded(inputs.truth, inputs, settings, is_truth=True)
    if not isinstance(truth, Table):
        return isinstance(truth, Mapping)
    truth_roles = _roles(truth)
    if not truth_roles & {"item", "lists"}:
        return False
    # With a value to predict for each pair of user and item, it may as well be another task.
    if (settings.truth_col or "truth" in truth_roles) and _are_same_cases(truth, lists):
        return any(not each.fits("binary") for each in asked) or ("pred" not in roles and _is_graded(truth))
    if "item" in roles and (
        roles & {"rank", "score"} or (len(lists) > len(truth) and "truth" not in truth_roles)
    ):
        return True
    return "lists" in roles or not truth_roles & {"truth", "relevance"}


def _is_graded(truth: Table) -> bool:
    """Whether the truth holds grades of relevance.

    One score cannot choose among more than two classes, so a few whole labels are grades.
    """
    labels = [truth[name] for name in truth.names if plain(name) == "label"]
    return any(kind_of(each) == "whole" and 2 < text_of(each).n_unique() <= 10 for each in labels)


def _are_same_cases(truth: Table, lists: Table) -> bool:
    """Whether the tables have one row for each case: by its id, or with the same user and item in each."""
    if len(truth) != len(lists):
        return False
    if "id" in _roles(truth) & _roles(lists):
        return True
    names = [name for name in lists.names if plain(name) in NAMES["query"] | NAMES["item"]]
    return len(names) > 1 and all(
        (own := truth.find(name)) and text_of(truth[own]).equals(text_of(lists[name])) for name in names
    )


def _is_by_user(lists: Any, truth: Any) -> bool:
    """Whether this is a dict with a list for each user, and not a single column beside the truth's."""
    first = next(iter(lists.values()), None) if isinstance(lists, Mapping) else None
    if isinstance(first, str) or not isinstance(first, Collection):
        return False
    has_records = isinstance(first, Mapping) or isinstance(next(iter(first), None), Mapping)
    if has_records or len(lists) > 1 or not isinstance(truth, Mapping) or len(truth) != 1:
        return True
    (column,) = truth.values()
    return (
        isinstance(column, Mapping | Set) or not isinstance(column, Collection) or len(column) != len(first)
    )


def _roles(table: Table) -> set[str]:
    names = set(map(plain, table.names))
    known = NAMES | {"lists": LIST_COLUMNS | RECORD_NAMES, "ranked": _RANKED}
    roles = {role for role, usual in known.items() if names & usual}
    # Beside a prediction, a distance is a feature.
    return roles | {"score"} if roles & {"distance", "similarity"} and "pred" not in roles else roles


def loaded(source: Source, inputs: Inputs, settings: Settings, is_truth: bool) -> Any:
    """A table, a dict by user, or an array. Each file is read once."""
    key = f"ranking {source.role} {id(source)}"
    if key not in inputs.cache:
        # The source is kept too, so that no later one can take its id.
        inputs.cache[key] = source, _load(source, inputs, settings, is_truth)
    return inputs.cache[key][1]


def _load(source: Source, inputs: Inputs, settings: Settings, is_truth: bool) -> Any:
    value = source.value
    if source.is_file:
        if (table := _trec_table(source, inputs, settings, is_truth)) is not None:
            return table
        value = _json_object(source)
    if isinstance(value, Mapping) and not _names_columns(value, settings):
        return value
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        return source.table() if _names_columns(value[0], settings) else value
    return source.table(header_hints(settings) | LIST_COLUMNS) if source.is_tabular else value


def _trec_table(source: Source, inputs: Inputs, settings: Settings, is_truth: bool) -> Table | None:
    from tolok.tasks.ranking.formats import trec

    expected = trec.QRELS if is_truth else trec.RUN
    layout = trec.trec_layout(source.value, expected)
    if layout and layout is not expected:
        raise InputError(
            f"{source.name} looks like a {layout.kind} file, not a {expected.kind} file. "
            "The run is the predictions, and the qrels go with --truth."
        )
    # Three nameless columns could be anything, unless the task is known.
    if not (layout or is_truth) and (
        settings.task == "ranking"
        or (inputs.truth and inputs.truth.is_file and trec.trec_layout(inputs.truth.value, trec.QRELS))
    ):
        layout = trec.three_column_layout(source.value)
    return trec.read_trec(source.value, layout) if layout else None


def _json_object(source: Source) -> Any:
    if not _JSON_OBJECT.match(read_opening(source.value)):
        return None
    try:
        return decode_all_keys(read_text(source.value).encode(), source.name)
    except InputError:
        return None  # one object on each line, or damage that the table reader will name


def _names_columns(entries: Mapping[Any, Any], settings: Settings) -> bool:
    """Whether the keys are the names of columns, and not users or items."""
    if len(entries) > 10_000:
        return False
    names = {plain(key) for key in entries if isinstance(key, str)}
    chosen = (settings.query_col, settings.truth_col, settings.pred_col, *settings.score_col)
    usual = (
        len(names & (COLUMN_NAMES - {"y"})) >= min(2, len(entries))
        or names & NAMES["query"]
        or "columns" in names
    )
    return bool(entries and (usual or names & {plain(name) for name in chosen if name}))
