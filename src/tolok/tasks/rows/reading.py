"""Find the columns of a task that has one case per row, in arrays, one table, or two joined tables."""

from __future__ import annotations

import os

from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import mark_as_truth
from tolok.io.columns.compound_ids import with_compound_id
from tolok.io.columns.factor_names import MOST_SUSPECTS, suspect_named
from tolok.io.columns.roles import column_listing, header_hints
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import check_aligned, column_of
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.columns import Rows
from tolok.tasks.rows.left_out import LeftOut, NothingLabelled, leaves_rows_out, rows_to_leave_out
from tolok.tasks.rows.model_columns import are_points, refuse_same_column
from tolok.tasks.rows.roles import Roles
from tolok.tasks.rows.stacked import refuse_mixed_splits, refuse_stacked_runs
from tolok.tasks.rows.unpacking import unpacked, with_bare_values, with_numbered_labels, without_one_hot

ROLES = ("truth", "pred", "score", "weight", "id")


def rows_of(inputs: Inputs, settings: Settings) -> Rows:
    if "rows" not in inputs.cache:
        inputs.cache["rows"] = _gather(inputs, settings)
    rows = inputs.cache["rows"]
    return rows if inputs.column is None else _answered_by(inputs.column, rows, inputs, settings)


def rows_as_given(inputs: Inputs, settings: Settings) -> Rows:
    """The rows with their cells untouched, for a task that reads many answers from each cell."""
    rows = _checked(_found(inputs, settings), settings)
    if inputs.column is None:
        return rows
    option = "--pred-col" if inputs.model_columns else "--baseline-col"
    column = rows.further(inputs.column, option)
    refuse_same_column(column, [rows.truth], option)
    return replace(rows, pred=column)


def _answered_by(name: str, rows: Rows, inputs: Inputs, settings: Settings) -> Rows:
    """The first model's rows, with the answers in another column."""
    are_scores = bool(inputs.model_columns and settings.score_col)
    option = "--score-col" if are_scores else "--pred-col" if inputs.model_columns else "--baseline-col"
    column = rows.further(name, option)
    own = () if inputs.model_columns else filter(None, (rows.pred, *rows.scores))
    refuse_same_column(column, [rows.truth, *own], option)
    if are_scores or ((rows.scores or settings.threshold is not None) and are_points(column, rows.truth)):
        rows = replace(rows, pred=None, scores=(column,))
    else:
        rows = replace(rows, pred=column, scores=())
    rows = unpacked(replace(rows, tool=None, is_one_column=True), settings)
    return with_numbered_labels(with_bare_values(rows, settings))


def _gather(inputs: Inputs, settings: Settings) -> Rows:
    rows = _found(inputs, settings)
    if len(rows.truth):
        rows = with_bare_values(unpacked(rows, settings), settings, inputs.like)
    if leaves_rows_out(settings):
        rows = rows.without(*rows_to_leave_out(rows.truth, rows.pred, settings), settings)
    return without_one_hot(with_numbered_labels(_checked(rows, settings)), settings)


def _found(inputs: Inputs, settings: Settings) -> Rows:
    given = {role: column_of(inputs.arrays[role], role) for role in ROLES if role in inputs.arrays}
    if _must_borrow(inputs, given, settings):
        inputs = replace(inputs, truth=inputs.first)
    tables: dict[str, Table] = {}
    for role, source in (("truth", inputs.truth), ("pred", inputs.pred)):
        if source is not None and source.is_tabular:
            tables[role] = _table(source, settings)
        elif source is not None:
            given[role] = _column(source)
    rows = _from_tables(inputs, tables, given, settings) if tables else _from_arrays(inputs, given, settings)
    check_aligned(*(column for column in rows.columns if len(tables) < 2), *rows.attributes.values())
    return rows


def _checked(rows: Rows, settings: Settings) -> Rows:
    if not len(rows.truth):
        if rows.left_out != LeftOut():
            raise NothingLabelled(rows.left_out)
        raise InputError(f"{rows.truth.label} has no rows.")
    if rows.ids is not None and len(rows.tables) < 2:
        from tolok.io.columns.pairing import require_unique

        require_unique(rows.ids)
    used = {each.name for each in rows.columns}
    for table in rows.tables:
        refuse_mixed_splits(table, used, settings)
    if rows.tables and (rows.ids is None or len(settings.id_col) > 1):
        refuse_stacked_runs(rows.tables[-1], rows.truth, used, settings)
    mark_as_truth(rows.truth)
    return rows


def _must_borrow(inputs: Inputs, given: dict[str, Column], settings: Settings) -> bool:
    """Whether another model's table lacks the truth, the groups or the weights that the first model's has."""
    if inputs.truth or not inputs.first or not inputs.pred or not inputs.first.is_tabular or "truth" in given:
        return False
    table = _table(inputs.pred, settings)
    if settings.truth_col and not table.find(settings.truth_col):
        return True
    names = Roles.find(table, table, given, settings, apart=False)
    lacks = any(name and not table.find(name) for name in (*settings.group_col, settings.weight_col))
    if names.truth is None or (lacks and names.fill("pred")):
        return True
    if settings.unlabelled != "skip" or not names.fill("pred"):
        return False
    # Labels arrive over time, so the first model's table says which rows have one.
    first = _table(inputs.first, settings)
    both = Roles.find(first, table, given, settings, apart=True, borrowed=True)
    return both.namesake == names.truth and (both.ids is not None or len(first) == len(table))


def _table(source: Source, settings: Settings) -> Table:
    return with_compound_id(source.table(header_hints(settings)), settings)


def _column(source: Source) -> Column:
    return source.value if isinstance(source.value, Column) else column_of(source.value, source.role)


def _attributes(inputs: Inputs) -> dict[str, Column]:
    return {name: column_of(each, name) for name, each in inputs.attributes.items()}


def _from_arrays(inputs: Inputs, given: dict[str, Column], settings: Settings) -> Rows:
    if settings.weight_col and "weight" not in given:
        raise InputError(
            f"The weights are in the column {quoted(settings.weight_col)}. Pass them as weight=."
        )
    if "truth" not in given or not {"pred", "score"} & set(given):
        raise InputError("Give the truth and the predictions, as in evaluate(y_true, y_pred) or with score=.")
    scores = (given["score"],) if "score" in given else ()
    return Rows(
        given["truth"],
        given.get("pred"),
        scores,
        given.get("weight"),
        given.get("id"),
        (),
        _attributes(inputs),
    )


def _from_tables(
    inputs: Inputs, tables: dict[str, Table], given: dict[str, Column], settings: Settings
) -> Rows:
    first, last = tables.get("truth", tables.get("pred")), tables.get("pred")
    assert first is not None
    apart = inputs.truth is not None
    borrowed = apart and inputs.truth is inputs.first
    alone, rivals = bool(inputs.model_columns), (*inputs.model_columns, settings.baseline_col)
    names = Roles.find(None if "truth" in given else first, last, given, settings, apart, borrowed, alone)
    notes = [note for table in tables.values() for note in table.notes]
    for role, source in (("truth", inputs.truth), ("pred", inputs.pred)):
        # A frame in which no column has a role is a matrix: a column per class.
        has_role = names.fill(role) or (role == "pred" and names.ids)
        if apart and role in tables and source and source.path is None and not has_role:
            given[role] = _column(source)
    if "truth" not in given and names.truth is None:
        raise names.no_truth(first, None if given.keys() & {"pred", "score"} else last)
    for table in tables.values():
        wanted = [*names.all(), settings.weight_col, *settings.factor_columns, *settings.by, *rivals]
        if settings.intervals and not settings.independent and not borrowed:
            suspects = [name for name in table.names if suspect_named(name) and table.names.count(name) == 1]
            wanted += suspects[:MOST_SUSPECTS]
        table.load([found for name in wanted if name and (found := table.find(name))])
    _refuse_one_column_in_two_roles(inputs, first, last, names, given)
    rows = Rows(
        truth=given["truth"] if "truth" in given else first[str(names.truth)],
        pred=given.get("pred"),
        scores=(given["score"],) if "score" in given else (),
        weight=given.get("weight"),
        ids=first[names.ids[0]] if names.ids else given.get("id"),
        tables=(first,),
        attributes=_attributes(inputs),
    )
    if last is not None and first is not last:
        from tolok.io.columns.pairing import pair_rows

        if names.ids and leaves_rows_out(settings):
            rows, last = _without_unpaired(rows, last, names.ids[1], settings)
            (first,) = rows.tables
        ignored = [name for name in (names.truth, names.pred, *names.scores) if name]
        if "pred" in given and given["pred"].headers:  # a matrix: its columns are answers, and may differ
            ignored += last.names
        last = pair_rows(first, last, names.ids, ignored)
        notes.append(
            f"{first.name} and {last.name} are paired by {quoted(names.ids[0]) if names.ids else 'row'}."
        )
        names = names.without_truth_copy(first, last, settings, borrowed)
        rows = replace(rows, tables=(first, last))
    return replace(
        rows,
        pred=last[names.pred] if last is not None and names.pred else rows.pred,
        scores=rows.scores or tuple(rows.tables[-1][name] for name in names.scores),
        weight=rows.other(settings.weight_col, "--weight-col") if settings.weight_col else rows.weight,
        notes=(*notes, *names.note()),
        tool=names.tool,
        rivals=tuple(filter(None, rivals)),
        is_one_column=alone,
    )


def _refuse_one_column_in_two_roles(
    inputs: Inputs, first: Table, last: Table | None, names: Roles, given: dict[str, Column]
) -> None:
    if names.truth is None or "truth" in given:
        return
    is_named = names.truth in (names.pred, *names.scores) and _is_one_table(inputs, first, last)
    if is_named or any(given.get(role) is first[names.truth] for role in ("pred", "score")):
        raise InputError(
            f"{first[names.truth].label} is given as both the truth and the model's answer, so every row "
            "would be right. Name two columns with --truth-col and --pred-col (or --score-col), or give two "
            f"files. The columns are {column_listing(first.names)}."
        )


def _is_one_table(inputs: Inputs, first: Table, last: Table | None) -> bool:
    if last is None or first is last or inputs.truth is None or inputs.pred is None:
        return first is last
    if inputs.truth.value is inputs.pred.value:
        return True
    ours, theirs = (os.path.realpath(table.name) for table in (first, last))
    return first.origin.is_file and last.origin.is_file and ours == theirs


def _without_unpaired(rows: Rows, last: Table, id_name: str, settings: Settings) -> tuple[Rows, Table]:
    """A row that is left out needs no prediction, and a prediction may have no row in the truth yet."""
    from tolok.io.columns.keys import comparable_keys

    assert rows.ids is not None
    ours, theirs = comparable_keys(rows.ids, last[id_name])
    unpredicted = ~ours.is_in(theirs.implode()).to_numpy()
    if unpredicted.any():
        unlabelled, ignored = rows_to_leave_out(rows.truth, None, settings)
        rows = rows.without(unlabelled & unpredicted, ignored & unpredicted, settings)
    early = ~theirs.is_in(ours.implode()).to_numpy()
    if settings.unlabelled != "skip" or not early.any():
        return rows, last
    waiting = last.take(early)
    left_out = LeftOut.of(
        len(waiting), 0, lambda by: waiting[name] if (name := waiting.find(by)) else None, settings
    )
    return replace(rows, left_out=rows.left_out + left_out), last.take(~early)
