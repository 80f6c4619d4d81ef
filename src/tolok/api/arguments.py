"""Sort a call's arguments into data and settings."""

import os
from collections.abc import Mapping
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings, settings_from
from tolok.io.inputs import Inputs, Source, source_of
from tolok.io.readers.memory import collected_together

ROLES = ("score", "weight", "group", "id")
CONTEXT = ("baseline", "train", "reference")
SYNONYMS = {"metrics": "metric", "sample_weight": "weight", "groups": "group", "ids": "id"}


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
    if inputs.pred is None and not inputs.arrays.keys() & {"pred", "score"}:
        inputs.pred = source_of(settings.predictions, "pred")
    if inputs.pred is None and inputs.truth is not None and inputs.truth.is_tabular:  # one table holds both
        inputs.pred, inputs.truth = Source(inputs.truth.value, "data"), None
    for role in ("truth", *CONTEXT):
        if getattr(inputs, role) is None:
            setattr(inputs, role, source_of(getattr(settings, role), role))
    return inputs, settings, notes


def _inputs(truth: Any, pred: Any, given: dict[str, Any]) -> Inputs:
    """Take the data out of `given`, leaving settings. Text names a column wherever there is a table."""
    data = given.pop("data", None)
    columns = {role: given.pop(role) for role in ROLES if role in given}
    if data is None:
        inputs = Inputs(source_of(truth, "truth"), source_of(pred, "pred"))
    else:
        inputs = Inputs(pred=Source(data, "data"))
        columns |= {role: value for role, value in (("truth", truth), ("pred", pred)) if value is not None}
    for role, value in columns.items():
        if isinstance(value, str) or (role == "score" and _is_names(value)):
            given[f"{role}_col"] = value
        else:
            inputs.arrays[role] = value
    named = [name for name in given if name.endswith("_col")]
    if named and data is None and inputs.sources and not any(map(_has_columns, inputs.sources)):
        raise InputError(f"{named[0].removesuffix('_col')} names a column, so pass the table as data=.")
    if inputs.pred is not None and data is not None and isinstance(given.get("baseline"), str):
        hints = [each.casefold() for each in given.values() if isinstance(each, str)]
        table = inputs.pred.table(hints)
        if name := table.find(given["baseline"]):  # otherwise it is a path
            given["baseline"] = table[name]
    for role in CONTEXT:
        if role in given and not isinstance(given[role], str | os.PathLike):
            setattr(inputs, role, Source(_computed(given.pop(role)), role))
    if not isinstance(given.get("names", ""), str | os.PathLike):
        inputs.arrays["names"] = given.pop("names")
    if "by" in given:
        given["by"] = _slicings(given["by"], inputs)
    return inputs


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
    from tolok.core.slices import split_request

    inputs.attributes |= {split_request(str(name))[0]: values for name, values in by.items()}
    return [str(name) for name in by]


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(isinstance(each, str) for each in value)
