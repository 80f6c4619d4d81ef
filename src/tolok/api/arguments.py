"""Sort a call's arguments into data and settings."""

import os
from collections.abc import Mapping
from types import GeneratorType
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings, settings_from
from tolok.core.categories import split_request
from tolok.io.inputs import ANSWERS, Inputs, ModelColumn, Source, source_of
from tolok.io.readers.memory import collected_together, is_frame, table_of
from tolok.scale.choice import has_column, is_dask

ROLES = ("score", "grade", "trusted", "weight", "group", "id")
MOST_KEY_COLUMNS = 4  # of groups, or of one id
DESCRIBING = ("time", "fold", "lower", "upper")  # as arrays, these become columns of those names
CONTEXT = ("baseline", "train", "reference")
SYNONYMS = {"metrics": "metric", "sample_weight": "weight", "groups": "group", "ids": "id"}
ONE_PASS = (GeneratorType, map, zip, filter)


def prepare(
    truth: Any,
    pred: Any,
    keywords: Mapping[str, Any],
    config: str | os.PathLike[str] | None = None,
    inherit_data: bool = True,
) -> tuple[Inputs, Settings, list[str]]:
    """The inputs, the settings, and notes on where they came from. `inherit_data` takes the file's paths."""
    given = {SYNONYMS.get(name, name): value for name, value in keywords.items() if value is not None}
    given = collected_together(given | {"the truth": truth, "the predictions": pred})
    # Recognising the task looks at the values, which would use up a generator.
    given = {name: list(each) if isinstance(each, ONE_PASS) else each for name, each in given.items()}
    truth, pred = given.pop("the truth"), given.pop("the predictions")
    inputs = _inputs(truth, pred, given)
    notes: list[str] = []
    if config is None:
        settings = settings_from(given)
    else:
        from tolok.io.config import load

        settings, notes = load(
            config, given if inherit_data else dict.fromkeys(("predictions", "truth", *CONTEXT)) | given
        )
        inputs.also_read.append(os.fspath(config))
    if inputs.pred is None and not inputs.arrays.keys() & set(ANSWERS):
        inputs.pred = source_of(settings.predictions, "pred")
    if inputs.pred is None and inputs.truth is not None and inputs.truth.is_tabular:  # one table holds both
        inputs.pred, inputs.truth = Source(inputs.truth.value, "data"), None
    inputs.described = inputs.described or source_of(settings.attributes, "attributes")
    for role in ("truth", *CONTEXT):
        if getattr(inputs, role) is None:
            setattr(inputs, role, source_of(getattr(settings, role), role))
    if settings.baseline_col and (inherit_data or "baseline_col" in given):
        if inputs.baseline is not None:
            raise InputError("--baseline and --baseline-col each give the model to beat. Keep one.")
        inputs.baseline = ModelColumn(settings.baseline_col, settings.baseline_col)
    return inputs, settings, notes


def _inputs(truth: Any, pred: Any, given: dict[str, Any]) -> Inputs:
    """Take the data out of `given`, leaving settings. Text names a column wherever there is a table."""
    data = given.pop("data", None)
    columns = {role: given.pop(role) for role in (*ROLES, *DESCRIBING) if role in given}
    if data is None:
        inputs = Inputs(source_of(truth, "truth"), source_of(pred, "pred"))
    else:
        inputs = Inputs(pred=Source(data, "data"))
        columns |= {role: value for role, value in (("truth", truth), ("pred", pred)) if value is not None}
    if not isinstance(given.get("attributes", ""), str | os.PathLike):
        inputs.described = Source(_computed(given.pop("attributes")), "attributes")
    _sort_columns(columns, inputs, given)
    if inputs.pred is not None and data is not None and isinstance(given.get("baseline"), str):
        hints = [each.casefold() for each in given.values() if isinstance(each, str)]
        if "baseline_col" not in given and has_column(
            inputs.pred, given["baseline"], hints
        ):  # or else a path
            given["baseline_col"], given["baseline"] = given["baseline"], None
    on_cluster = given.get("scheduler") or any(map(is_dask, inputs.sources))
    for role in CONTEXT:
        if not isinstance(given.get(role), str | os.PathLike | None):
            value = given.pop(role)
            setattr(
                inputs, role, Source(value if role == "baseline" and on_cluster else _computed(value), role)
            )
    if not isinstance(given.get("names", ""), str | os.PathLike):
        inputs.arrays["names"] = given.pop("names")
    if "by" in given:
        given["by"] = _slicings(given["by"], inputs)
    return inputs


def _sort_columns(columns: dict[str, Any], inputs: Inputs, given: dict[str, Any]) -> None:
    """Put the names among `columns` into the settings, and the arrays into the inputs."""
    is_described = inputs.described is not None or "attributes" in given
    has_table = is_described or any(_has_columns(each) or each.role == "data" for each in inputs.sources)
    beside: dict[str, Any] = {}
    for role, value in columns.items():
        if isinstance(value, str) or _names_columns(role, value, inputs, is_described):
            given[f"{role}_col"] = value
        elif role == "group" and isinstance(value, Mapping):
            inputs.attributes |= {split_request(str(name))[0]: each for name, each in value.items()}
            beside["group_col"] = list(map(str, value))
        elif role in DESCRIBING:
            inputs.attributes[role], beside[f"{role}_col"] = value, role
        else:
            inputs.arrays[role] = value
    named = [name for name in given if name.endswith("_col")]
    if named and inputs.sources and not has_table:
        raise InputError(f"{named[0].removesuffix('_col')} names a column, so pass the table as data=.")
    given |= beside


def _names_columns(role: str, value: Any, inputs: Inputs, is_described: bool) -> bool:
    """Whether a list names columns. Text may also be each row's group or id, but names do not repeat."""
    if role not in ("score", "grade", "group", "id") or not _is_names(value):
        return False
    if role == "score":
        return True
    if role == "grade":  # without a table, these are grades such as "pass"
        return any(_has_columns(each) or each.role == "data" for each in inputs.sources)
    are_few = len(value) <= MOST_KEY_COLUMNS and len(set(value)) == len(value)
    is_table_in_config = not inputs.sources and "grade" not in inputs.arrays
    return are_few and (is_table_in_config or _are_columns(value, inputs, is_described))


def _are_columns(names: list[str], inputs: Inputs, is_described: bool) -> bool:
    """Whether these name columns. Only a frame in memory can be so short that they are its rows' values."""
    frames = [each.value for each in inputs.sources if each.path is None and is_frame(each.value)]
    if any(len(table_of(each, "data")) == len(names) for each in frames):
        return all(
            any(table_of(each, "data").find(split_request(name)[0]) for each in frames) for name in names
        )
    return is_described or any(_has_columns(each) or each.role == "data" for each in inputs.sources)


def _computed(value: Any) -> Any:
    """A Dask collection in memory. Only the test set can be read a partition at a time."""
    return value.compute() if hasattr(type(value), "__dask_graph__") else value


def _has_columns(source: Source) -> bool:
    return source.is_tabular or hasattr(source.value, "columns")  # as a Dask frame has


def _slicings(by: Any, inputs: Inputs) -> list[str]:
    """Names of columns, an array, or arrays by name. A list of text names columns if there is a table."""
    has_table = any(_has_columns(source) or source.role == "data" for source in inputs.sources)
    if (
        isinstance(by, str)
        or (_is_names(by) and (has_table or not inputs.sources))
        or (isinstance(by, list | tuple) and not by)
    ):
        return [by] if isinstance(by, str) else list(by)
    if not isinstance(by, Mapping):
        if not hasattr(by, "__len__"):
            raise InputError("by= takes a column's name, a list of names, an array, or a dict of arrays.")
        by = {str(getattr(by, "name", None) or "slice"): by}
    inputs.attributes |= {split_request(str(name))[0]: values for name, values in by.items()}
    return [str(name) for name in by]


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(isinstance(each, str) for each in value)
