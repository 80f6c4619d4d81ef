"""The output of promptfoo, as JSON or JSON Lines: a result for each test, prompt and provider."""

import hashlib
from typing import Any

import msgspec
import numpy as np

from tolok.common.errors import InputError
from tolok.io.columns.numbers import floats_with_gaps, to_floats
from tolok.io.readers.json_tables import json_in
from tolok.io.readers.memory import table_of_records
from tolok.io.readers.table import Column, Origin, Table
from tolok.io.readers.text import PathLike, name_of
from tolok.tasks.graded.formats.recognise import harness_of
from tolok.tasks.graded.formats.sheet import Sheet

ERROR = 2  # as a `failureReason`; a failed assertion is 1, though it fills `error` too


def read_output(path: PathLike) -> Sheet:
    name = name_of(path)
    results = json_in(path)["results"].get("results")
    if not isinstance(results, list) or not results:
        raise InputError(f"{name} holds no results.")
    table = table_of_records(results, Origin(name, "result", first=1, is_file=True))
    if harness_of(table) != "promptfoo":
        raise InputError(f"{name} is from an old promptfoo. Write it again with a current one.")
    return sheet_of(table)


def sheet_of(table: Table) -> Sheet:
    try:
        ids = [_test_id(each) for each in table["testCase"].values]
        variants = _variants(table)
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{table.name} does not hold its tests as promptfoo's JSON does. Give that."
        ) from None
    errored = floats_with_gaps(table["failureReason"]) == ERROR if "failureReason" in table else None
    columns = (
        Column(name, np.array(own, object), table.origin)
        for name, own in (("test", ids), ("prompt", variants))
    )
    notes = [f"{table.name} is read as the output of promptfoo."]
    return Sheet(table, ["success"], next(columns), next(columns), errored, notes, is_log=True)


def _test_id(test: dict[str, Any]) -> str:
    """A digest of what a test asks, since --repeat gives each repeat a `testIdx` of its own."""
    variables = {name: value for name, value in (test.get("vars") or {}).items() if not name.startswith("__")}
    content = msgspec.json.encode([variables, test.get("description"), test.get("assert")], order="sorted")
    return hashlib.sha256(content).hexdigest()[:16]


def _variants(table: Table) -> list[str]:
    """What each result's column in promptfoo's own table is called here. A prompt's text is left out."""
    places = to_floats(table["promptIdx"]).astype(int).tolist()
    rows = dict(sorted({place: row for row, place in enumerate(places)}.items()))
    providers = [each.get("label") or each["id"] for each in table["provider"].values[list(rows.values())]]
    prompts = [each["label"] for each in table["prompt"].values[list(rows.values())]]
    numbers = {prompt: at for at, prompt in enumerate(dict.fromkeys(prompts), 1)}
    names = [
        " ".join([provider] * (len(set(providers)) > 1) + [f"prompt {numbers[prompt]}"] * (len(numbers) > 1))
        for provider, prompt in zip(providers, prompts, strict=True)
    ]
    if "" in names or len(set(names)) < len(names):
        names = [f"prompt {place + 1}" for place in rows]
    return list(map(dict(zip(rows, names, strict=True)).__getitem__, places))
