"""The names of numbered classes, from a list, a text file or a data.yaml."""

import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tolok.common.errors import InputError
from tolok.io.readers.text import read_text

WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,30})(\.0*)?")
NUMBERED = re.compile(r"([0-9]+)(: |[,\t ])\s*(\S.*)")


def read_names(names: Any) -> dict[int | str, str]:
    """Class names by id, from a list, a mapping, or a file of either."""
    source = "names"
    if isinstance(names, str | os.PathLike):
        source, names = str(names), _names_in(Path(names))
    if not isinstance(names, Mapping):
        names = dict(enumerate(names)) if hasattr(names, "__len__") and not isinstance(names, str) else {}
    if not names or any(isinstance(name, list | dict) for name in names.values()):
        raise InputError(f"{source} has no list of class names.")
    named = {as_key(key): tidy(name) for key, name in names.items()}
    if blank := [key for key, name in named.items() if not name]:
        raise InputError(f"{source} has no name for class {blank[0]}. Is an empty line shifting the ids?")
    return named


def _names_in(path: Path) -> Any:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        content = read_yaml(path)
        is_data_set = isinstance(content, dict) and not all(key.isdigit() for key in content)
        return content.get("names") if is_data_set else content
    lines = read_text(path).strip().splitlines()
    numbered = [match for line in lines if (match := NUMBERED.fullmatch(line.strip()))]
    # '10 mph' and '20 mph' are names, so a mere space needs a count that starts at 0.
    if lines and len(numbered) == len(lines) and (numbered[0][1] == "0" or numbered[0][2] != " "):
        return {match[1]: match[3] for match in numbered}
    return lines[0].split(",") if len(lines) == 1 else lines


def read_yaml(path: Path) -> Any:
    import yaml

    try:
        # Every value stays text, so that a class called 'no' or 'on' keeps its name.
        return yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML or JSON: {' '.join(str(error).split())}") from None


def as_key(value: object) -> int | str:
    """A class as a whole number or else as text, so that 3, 3.0 and '3' are the same."""
    text = tidy(value)
    return int(whole[1]) if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def tidy(name: object) -> str:
    """A name without spaces round it, and with its accents composed, since macOS stores them apart."""
    return unicodedata.normalize("NFC", str(name)).strip()
