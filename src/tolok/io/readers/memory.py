"""Columns and tables from Python objects. Frameworks are known by their modules, and never imported."""

from collections.abc import Callable, Iterable, Mapping, Set
from itertools import chain, islice
from typing import Any

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.io.readers.table import Column, Origin, Table

MOST_DENSE_CELLS = 2_000_000_000
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def column_of(values: Any, name: str) -> Column:
    """One argument as a column. Its rows are numbered from 0, as Python indexes them."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return Column(name, values)
    if isinstance(values, Column):
        return values
    library = _library(values)
    index = values.index if library == "pandas" and hasattr(values, "iloc") else None
    if is_frame(values) and not isinstance(values, Mapping | list | tuple):
        return _matrix(table_of(values, name), name, index)
    try:
        return Column(name, _converted(values, library, name), index=index)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read as one value per row: {str(error)[:200]!r}") from None


def is_frame(value: Any) -> bool:
    """Whether `table_of` takes this."""
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Mapping)
    if isinstance(value, Table | Mapping):
        return True
    kind = type(value)
    return _library(value) is not None and (hasattr(kind, "columns") or hasattr(kind, "column_names"))


def table_of(frame: Any, name: str) -> Table:
    """A frame as a table. A column is converted when it is first asked for."""
    if isinstance(frame, Table):
        return frame
    if not is_frame(frame):
        raise InputError(f"{name} must be a data frame or a dict of columns, not {type(frame).__name__}.")
    origin, library = Origin(name), _library(frame)
    if library == "polars":
        from tolok.io.readers.frames import polars_errors, table_of_polars

        with polars_errors(name):  # once, since unique and group_by give another order each time
            return table_of_polars(frame.collect() if hasattr(frame, "collect") else frame, origin)
    if library == "pandas":
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        frame = frame.reset_index(levels).set_axis(frame.index) if levels else frame
        table = lazy_table(origin, frame.columns, len(frame), lambda at: frame.iloc[:, at])
        table.index = frame.index
        return table
    if library == "pyarrow":
        return lazy_table(origin, frame.column_names, len(frame), frame.column)
    if isinstance(frame, Mapping):
        return table_of_columns(frame, origin)
    if isinstance(frame, np.ndarray):
        fields = frame.dtype.names or ()
        return lazy_table(origin, fields, len(frame), lambda at: frame[fields[at]])
    return table_of_records(frame, origin)


def collected_together(values: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call, with its Polars lazy frames run as one query, so that their rows line up."""
    lazy = {
        name: each for name, each in values.items() if _library(each) == "polars" and hasattr(each, "collect")
    }
    if not lazy:
        return dict(values)
    import polars as pl

    from tolok.io.readers.frames import polars_errors

    with polars_errors(" or ".join(lazy)):
        return {**values, **dict(zip(lazy, pl.collect_all(lazy.values()), strict=True))}


def table_of_columns(columns: Mapping[Any, Any], origin: Origin) -> Table:
    parts = [Column(f"{origin.name}[{key!r}]", values) for key, values in columns.items()]
    for part in parts:
        if isinstance(part.values, str | bytes | Mapping) or not hasattr(part.values, "__len__"):
            raise InputError(f"{part.name} must be a list with one value per row.")
        part.index = part.values.index if hasattr(part.values, "iloc") else None
    check_aligned(*parts)
    return lazy_table(origin, columns, len(parts[0]) if parts else 0, lambda at: parts[at].values)


def table_of_records(records: Any, origin: Origin) -> Table:
    keys: dict[Any, Any] = {}
    for row, record in enumerate(records):
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError(f"{origin.where(row)} is not a record of names and values, as the first is.")
        keys.update(record)
    names = list(keys)
    return lazy_table(origin, names, len(records), lambda at: [record.get(names[at]) for record in records])


def lazy_table(
    origin: Origin, names: Iterable[object], length: int, values_at: Callable[[int], object]
) -> Table:
    names = list(names)

    def fetch(positions: list[int]) -> list[Column]:
        parts = [column_of(values_at(at), f"column {names[at]!r} of {origin.name}") for at in positions]
        return [Column("", part.values, origin, part.index, part.headers) for part in parts]

    return Table(origin, names, length, fetch)


def check_aligned(*columns: Column) -> None:
    """Refuse columns that cannot be paired row by row."""
    indexed = None
    for column in columns:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"{columns[0].label} has {len(columns[0]):,} rows, but {column.label} has {len(column):,}."
                " They need one row for each case."
            )
        if column.index is None:
            continue
        if indexed is None:
            indexed = column
        elif not indexed.index.equals(column.index):
            raise InputError(
                f"{indexed.label} and {column.label} have different pandas indexes, so their rows may not"
                " match. Align them with .loc[...], or pass .to_numpy() to pair them by position."
            )


def _library(value: Any) -> str | None:
    for kind in type(value).__mro__:
        root = kind.__module__.partition(".")[0]
        if root in ("pandas", "polars", "pyarrow"):
            return root
    return None


def _converted(values: Any, library: str | None, name: str) -> Any:
    if library == "pandas":
        return _from_pandas(values, name)
    if library:
        return _from_arrow(values, name)
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if isinstance(values, list | tuple):
        return _from_list(values, name)
    if hasattr(values, "toarray"):
        if np.prod(values.shape, dtype=float) > MOST_DENSE_CELLS:
            raise InputError(
                f"{name} has more than {MOST_DENSE_CELLS:,} cells, the limit. Pass it in batches."
            )
        values = values.toarray()
    elif hasattr(values, "detach"):
        values = from_tensor(values)
    elif isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        if not hasattr(values, "__array__"):
            raise InputError(
                f"{name} must hold one value per row, in order; it is a {type(values).__name__}."
            )
    elif not hasattr(values, "__array__"):
        return _from_list(list(values), name)
    return _from_array(values, name)


def from_tensor(tensor: Any) -> Array:
    tensor = tensor.detach().cpu()
    return (tensor.float() if "bfloat16" in str(tensor.dtype) else tensor).numpy()


def _from_arrow(values: Any, name: str) -> Any:
    import polars as pl

    from tolok.io.readers.arrow_types import plain_series

    try:
        series = values if isinstance(values, pl.Series) else pl.Series(values)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):  # a type that Polars lacks
        return _from_list(values.to_pylist(), name)
    return plain_series(series, name)


def _from_array(values: Any, name: str) -> Any:
    if hasattr(values, "filled") and np.ma.is_masked(values):
        values = np.where(values.mask, None, values.data)
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} has the shape {array.shape}. Give one value, or one list of values, per row."
        )
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers. Give real ones.")
    if array.dtype.kind == "V":  # bfloat16 and the like, which other packages add to NumPy
        return array.astype(np.float64)
    if array.dtype.kind == "S":
        return array.astype(object)  # the bytes may be ids that are no text
    if array.dtype.kind == "T":
        return array.astype(object)
    if array.dtype == object and array.ndim == 1 and len(array) and _is_compound(array[0]):
        return _from_list(array.tolist(), name)
    return array


def _is_compound(cell: Any) -> bool:
    return isinstance(cell, _COLLECTIONS) or _is_vector(cell)


def _is_vector(cell: Any) -> bool:
    """Whether this is a vector of Spark's, as an object or as the record that files hold."""
    if not (isinstance(cell, Mapping) and "values" in cell):
        return hasattr(cell, "toArray")
    from tolok.io.readers.arrow_types import is_vector

    return is_vector(cell)


def _from_list(values: Any, name: str) -> Any:
    first = next((value for value in values if value is not None), None)
    if _is_vector(first):
        from tolok.io.readers.arrow_types import from_vectors

        return from_vectors(values, name)
    if hasattr(first, "detach"):
        return _from_list([value.tolist() if hasattr(value, "tolist") else value for value in values], name)
    if isinstance(first, _COLLECTIONS) and getattr(first, "shape", None) != ():
        return _from_rows(values, name)
    if isinstance(first, int | float | np.generic) and not isinstance(first, str):
        array = np.asarray(values)
        rounds_ids = array.dtype.kind == "f" and isinstance(first, int) and np.abs(array).max() > 2**53
        if array.dtype.kind in "biufM" and not rounds_ids:
            return array
    return np.fromiter(values, object, len(values))


def _is_record(item: Any) -> bool:
    """Whether this is a dict, or numbers with a name after them, as in (0, 4, "PER")."""
    if isinstance(item, list | tuple) and len(item) > 2:
        return isinstance(item[0], int | np.integer) and isinstance(item[-1], str)
    return isinstance(item, Mapping)


def _from_rows(rows: Any, name: str) -> Any:
    """Convert rows of values to a column.

    Numbers in rows of one length are a matrix. Anything else is a list for each row.
    """
    firsts = (next(iter(row)) for row in rows if isinstance(row, _COLLECTIONS) and len(row))
    if any(map(_is_record, islice(firsts, 100))):
        return np.fromiter(rows, object, len(rows))  # records, such as a pipeline's labels with their scores
    are_even = all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 0 for row in rows
    )
    if are_even and not isinstance(rows[0][0], str):
        matrix = np.asarray(rows)
        if matrix.dtype.kind in "biuf" or matrix.ndim != 2:
            return _from_array(matrix, name)
    import polars as pl

    from tolok.io.readers.lists import lists_of

    for at, row in enumerate(rows):
        if row is not None and not isinstance(row, _COLLECTIONS):
            raise InputError(f"{name} mixes lists with single values, first at position {at}.")
    lists = [
        None if row is None else row.tolist() if isinstance(row, np.ndarray) else list(row) for row in rows
    ]
    cells = list(chain.from_iterable(filter(None, lists)))
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, (*_COLLECTIONS, Mapping)) for kind in kinds):
        raise InputError(f"{name} holds lists within lists. Give one flat list per row.")
    if all(issubclass(kind, int | np.integer) for kind in kinds):
        convert: Any = int
    else:
        convert = float if all(issubclass(kind, int | float | np.number) for kind in kinds) else str
    if kinds != {convert}:
        cells = [None if cell is None else convert(cell) for cell in cells]
    flat = pl.Series(cells, dtype={int: pl.Int64, float: pl.Float64, str: pl.String}[convert])
    return lists_of(flat, np.array([-1 if row is None else len(row) for row in lists]))


def _from_pandas(values: Any, name: str) -> Any:
    if isinstance(values.dtype, np.dtype):
        return _from_array(values.to_numpy(), name)
    array = getattr(values, "array", values)
    if hasattr(array, "categories") and array.categories.inferred_type == "string":
        import polars as pl

        categories, codes = array.categories.tolist(), pl.Series(array.codes)
        return pl.Series(categories, dtype=pl.Enum(categories)).gather(codes.set(codes < 0, None))
    if getattr(array.dtype, "storage", None) == "pyarrow":
        return _converted(array.__arrow_array__(), "pyarrow", name)
    if array.dtype.kind in "biuf" and array.isna().any():
        return array.to_numpy(object, na_value=None)
    if getattr(array.dtype, "tz", None):
        return _from_zoned_times(array, name)
    return _from_array(array.to_numpy(), name)


def _from_zoned_times(array: Any, name: str) -> Any:
    """The zone is kept, since the hour in which clocks go back has each local time twice."""
    import polars as pl

    if not (zone := getattr(array.tz, "key", None) or getattr(array.tz, "zone", None)):
        return _from_array(array.to_numpy(object), name)
    utc = array.tz_convert(None).as_unit("ms" if array.unit == "s" else array.unit).to_numpy()
    return pl.Series(utc).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def _matrix(table: Table, name: str, index: Any) -> Column:
    names = table.names if index is None else [own for own in table.names if own not in index.names]
    if not names:
        raise InputError(f"{name} has no columns.")
    table.load(names)
    if len(names) == 1:
        return Column(name, table[names[0]].values, index=index, headers=tuple(names))
    parts = [_as_array(table[own].values) for own in names]
    return Column(name, np.column_stack(parts), index=index, headers=tuple(names))


def _as_array(values: Any) -> Array:
    return values if isinstance(values, np.ndarray) else values.to_numpy()
