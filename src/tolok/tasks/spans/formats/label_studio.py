"""Label Studio's exports as a table with a task in each row."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tolok.common.settings import Settings
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Table
from tolok.tasks.spans.formats.cells import cells_of
from tolok.tasks.spans.formats.recognise import answer_columns, named_like


def as_tasks(table: Table, settings: Settings) -> Table:
    """Any other table stays as it is."""
    if "annotation_id" in table and "annotator" in table:
        names = [settings.truth_col] if settings.truth_col else named_like("truth", table.names)
        marked = [own for name in names if (own := table.find(name))]
        others = table.select([name for name in table.names if name not in marked])
        return others.with_columns({name: partial(_with_empty_lists, table, name) for name in marked})
    if "data" not in table or not ("annotations" in table or "predictions" in table):
        return table
    data = cells_of(table["data"].values)
    if not all(isinstance(each, Mapping) for each in data):
        return table

    def field(key: str) -> Column:
        return Column("", column_of([each.get(key) for each in data], key).values, table.origin)

    keys = dict.fromkeys(key for each in data for key in each)
    taken = {"id", *table.names, *answer_columns(keys, Settings())}
    fields = {f"data.{key}" if key in taken else key: partial(field, key) for key in keys}
    return table.select([name for name in table.names if name != "data"]).with_columns(fields)


def _with_empty_lists(table: Table, name: str) -> Column:
    """JSON-MIN and CSV leave the cell empty where an annotation marks nothing."""
    pairs = zip(cells_of(table[name].values), cells_of(table["annotation_id"].values), strict=True)
    cells: list[object] = [
        [] if _is_empty(cell) and not _is_empty(annotation) else cell for cell, annotation in pairs
    ]
    return Column("", np.fromiter(cells, object, len(table)), table.origin)


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str | float) and str(cell) in ("", "nan"))
