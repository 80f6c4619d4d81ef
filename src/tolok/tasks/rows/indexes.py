"""The index that pandas keeps beside the rows, which may say when or who as a column would."""

from collections.abc import Sequence

from tolok.io.columns.factor_names import suspect_named
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Table, unnamed


def index_levels(columns: Sequence[Column], tables: Sequence[Table]) -> dict[str, Column]:
    """The levels of the index of these columns, or of one that was saved without a name, that may matter."""
    found = {unnamed(0): each[unnamed(0)] for each in tables[:1] if each.names.count(unnamed(0)) == 1}
    index = next((each.index for each in columns if each.index is not None), None)
    if index is None or hasattr(index, "step"):  # a range only counts the rows
        return found
    for at, name in enumerate(index.names):
        values = index.get_level_values(at)
        values = values.to_timestamp() if hasattr(values, "to_timestamp") else values
        if name is None or (values.dtype.kind == "M" and not suspect_named(str(name))):
            name = "index"
        if isinstance(name, str) and suspect_named(name) and not any(name in each for each in tables):
            found[name] = column_of(values.to_series(), name)
    return found
