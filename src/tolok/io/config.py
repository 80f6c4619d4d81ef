"""Read `tolok.toml`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tolok.common.errors import InputError, quoted, suggestion
from tolok.common.settings import (
    Acceptance,
    Errors,
    Mistake,
    Section,
    Settings,
    TargetEntry,
    options,
    settings_from,
)
from tolok.io.readers.text import read_text

FILE = "tolok.toml"
SECTIONS: dict[str, type[Section]] = {
    "errors": Errors,
    "false-negative": Mistake,
    "false-positive": Mistake,
    "target": TargetEntry,
    "accept": Acceptance,
}


def load(path: str | os.PathLike[str] | None, overrides: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """The file's settings under `overrides`, and notes on where they came from."""
    if path is None:
        return settings_from(overrides), []
    from_file = _read(Path(path))
    settings_from(from_file, f"{path}: ")
    notes = [f"Settings are from {path}."]
    if overrides.get("require") and from_file.pop("target", None):
        notes.append(f"The targets in {path} are set aside for those given with --require.")
    settings = settings_from({**from_file, **overrides})
    if overrides.get("rule") and any(each.rule not in (None, settings.rule) for each in settings.target):
        notes.append(f"The rules in {path} are set aside for --rule {settings.rule}.")
        settings = replace(settings, target=tuple(replace(each, rule=None) for each in settings.target))
    return settings, notes


def _read(path: Path) -> dict[str, Any]:
    text = re.sub("\r+\n?", "\n", read_text(path)).replace("\xa0", " ")  # as pasted from a web page
    try:
        document = msgspec.toml.decode(text)
    except (msgspec.DecodeError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_typing_hint(text)}") from None
    document = _spelled(document, [option.key for option in options().values()] + ["data"], path)
    data = document.pop("data", {})
    if not isinstance(data, dict):
        raise InputError(f'{path}: data is a table. Write [data], and below it predictions = "FILE".')
    data = _spelled(data, [option.key for option in options().values()], path)
    if twice := sorted(document.keys() & data.keys()):
        raise InputError(f"{path} sets {quoted(twice[0])} both at the top and under [data]. Keep one.")
    values = {key.replace("-", "_"): value for key, value in (document | data).items()}
    for name, value in values.items():
        if options()[name].is_path:
            values[name] = (
                [_beside(path, each) for each in value] if isinstance(value, list) else _beside(path, value)
            )
    if isinstance(exports := values.get("export"), list | str):
        pairs = (str(each).partition("=") for each in ([exports] if isinstance(exports, str) else exports))
        values["export"] = [table + equals + (file and _beside(path, file)) for table, equals, file in pairs]
    return values


def _spelled(table: Any, keys: list[str], path: Path, within: str = "") -> Any:
    """The table with its keys as Tolok spells them. An unknown key is an error, since it would be ignored."""
    if isinstance(table, list):
        return [_spelled(each, keys, path, within) if isinstance(each, dict) else each for each in table]
    if not isinstance(table, dict):
        return table
    spelled = {}
    for given, value in table.items():
        key = given.strip().lower().replace("_", "-")
        if key in spelled:
            raise InputError(f"{path} sets {quoted(key)}{within} twice. Keep one.")
        if key not in keys:
            misplaced = within and key.replace("-", "_") in options()
            hint = " Move it above the first [section]." if misplaced else suggestion(key, keys)
            raise InputError(f"{path}: there is no key {quoted(given)}{within}.{hint}")
        if section := SECTIONS.get(key):
            value = _spelled(value, list(section.__struct_encode_fields__), path, f" in {key}")
        spelled[key] = value
    return spelled


def _beside(config: Path, value: Any) -> Any:
    if not isinstance(value, str) or value == "-" or "://" in value:
        return value
    return os.path.join(os.path.dirname(config), os.path.expanduser(value))


def _typing_hint(text: str) -> str:
    if any(mark in text for mark in "\u201c\u201d\u2018\u2019"):
        return ' It holds curly quotes; type straight ones (").'
    if "\\" in text:
        return " Write paths with / or in 'single quotes'."
    return ' Text, percentages included, goes in quotes: require = "recall >= 95%".'
