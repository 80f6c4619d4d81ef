"""The check for leaks on a test set of which only the ids and the groups are left."""

import polars as pl

from tolok.common.errors import InputError
from tolok.core.evidence import Evidence
from tolok.core.review import Context
from tolok.core.shared_findings import overlap
from tolok.io.columns.compound_ids import with_compound_id
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import header_hints
from tolok.io.inputs import Source
from tolok.io.readers.files import read_batches
from tolok.io.readers.table import Column
from tolok.tasks.rows.audits.ids import Numbering
from tolok.tasks.rows.cases import RowTask

INSTEAD = "Check it on the rows themselves, in one call, or leave the option out."


def refuse_without_rows(option: str, why: str = "") -> InputError:
    return InputError(f"{option} cannot be checked: the test rows were tallied, and not kept{why}. {INSTEAD}")


def shared_keys(evidence: Evidence, train: Source) -> Context:
    settings = evidence.settings
    if settings.time_col:
        raise refuse_without_rows("--time-col")
    if len(settings.group_col) > 1:
        raise refuse_without_rows("--train", ", and only the names of the first kind of group are left")
    ours = {role: Column(role, keys) for role, keys in evidence.keys.items() if keys is not None}
    numbering = Numbering.of(ours["id"]) if "id" in ours else None
    texts = {role: key_text(column) for role, column in ours.items()}
    shared: dict[str, list[pl.Series]] = {}
    names = {"id": settings.id_name or "id", "group": next(iter(settings.group_col), "group")}
    if train.path is not None:
        tables = read_batches(train.value, hints=header_hints(settings))
    elif train.is_tabular:
        tables = iter([train.table(header_hints(settings))])
    else:
        raise refuse_without_rows("--train", ", and the training data has no column of ids or groups")
    for table in filter(len, tables):
        table = with_compound_id(table, settings, required=False)
        for role in ours:
            is_compound = role == "id" and len(settings.id_col) > 1  # no column called id can stand for it
            if name := table.find(names[role]) or (None if is_compound else table.find(role)):
                theirs = key_text(table[name], "")
                shared.setdefault(role, []).append(theirs.filter(theirs.is_in(texts[role].implode())))
                if role == "id" and numbering is not None:
                    numbering.add(table[name])
    found = Context(
        not_checked=["copies of training rows under other ids, and overfitting (no rows were kept)"]
    )
    if "id" in shared and numbering is not None and numbering.restarts:  # row numbers name no case
        del shared["id"]
        if not shared:
            raise refuse_without_rows("--train", ", and in both sets the ids may be only row numbers")
        found.not_checked.append("shared ids (in both sets they are row numbers)")
    if not shared or ("group" in ours and "group" not in shared):
        raise refuse_without_rows("--train", f", and {train.name} lacks ids or groups to compare with theirs")
    is_forecast = isinstance(evidence.task, RowTask) and evidence.task.may_be_forecast
    for role, parts in shared.items():
        if count := pl.concat(parts).n_unique():
            if role == "group" and is_forecast:  # whose series may be there, if that is their past
                raise refuse_without_rows("--train", ", so nothing shows that each series follows its past")
            found.findings.append(overlap(train.name, count, len(ours[role]), f"{role}s"))
    found.apart = not found.findings
    if found.apart:
        found.checked.append(
            f"no test case is in the training data (by {', '.join(f'{each}s' for each in shared)})"
        )
    return found
