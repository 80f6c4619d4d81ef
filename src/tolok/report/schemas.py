"""JSON Schemas of a result and of `tolok.toml`. To write them: python -m tolok.report.schemas docs/schemas"""

import sys
from pathlib import Path
from typing import Any

import msgspec

from tolok.common.settings import Settings, options
from tolok.engine.record import Record
from tolok.report.data import to_json

Schema = dict[str, Any]
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def result_schema() -> Schema:
    return DIALECT | msgspec.json.schema(
        Record, schema_hook=lambda table: msgspec.json.schema(list[dict[str, Any]])
    )


def config_schema() -> Schema:
    """The JSON Schema of tolok.toml.

    An option stands at the top or under [data]. One value may stand for a list, and "95%" for 0.95.
    """
    definitions = msgspec.json.schema(Settings)["$defs"]
    settings = definitions.pop("Settings")
    keys = settings["properties"]
    for option in options().values():
        typed = keys[option.key]
        forms = [typed["items"]] if option.repeats and "$ref" not in typed["items"] else []
        if option.type in (float, float | None):
            forms.append({"type": "string", "pattern": "^[0-9.]+ ?%$"})
        if option.name == "positive":
            forms.append({"type": ["number", "boolean"]})
        if option.name == "classes":
            forms.append({"type": "array", "items": {"type": ["number", "boolean"]}})
        if forms:
            keys[option.key] = {"description": typed.pop("description"), "anyOf": [typed, *forms]}
    same = {key: {"$ref": f"#/properties/{key}"} for key in keys}
    keys["data"] = {"type": "object", "properties": same, "additionalProperties": False}
    return DIALECT | settings | {"title": "tolok.toml", "$defs": definitions}


SCHEMAS = {"result.json": result_schema, "tolok-toml.json": config_schema}

if __name__ == "__main__":
    for name, schema in SCHEMAS.items():
        Path(sys.argv[1], name).write_text(to_json(schema()), "utf-8")
