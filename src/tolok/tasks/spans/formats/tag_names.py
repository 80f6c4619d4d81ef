"""The tag that each id stands for."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.labels import label_name
from tolok.io.inputs import Inputs
from tolok.io.readers.text import read_text


def names_of(inputs: Inputs, settings: Settings) -> dict[str, str]:
    """The name of each id, from --classes, a file of names, or a Hugging Face model's config.json."""
    given: Any = inputs.arrays.get("names", settings.names)
    if given is not None and settings.classes:
        raise InputError("--classes and --names each name the ids. Keep one.")
    if isinstance(given, str):
        inputs.also_read.append(given)
        text = read_text(given)
        given = text.rstrip().splitlines()
        with suppress(ValueError, RecursionError):
            given = json.loads(text)
    if isinstance(given, Mapping):
        given = given.get("id2label", given)
    given = settings.classes if given is None else given
    try:
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        return {str(int(key)): label_name(name) for key, name in pairs}
    except (TypeError, ValueError):
        raise InputError("--names lists the tags in the order of their ids, or maps ids to tags.") from None
