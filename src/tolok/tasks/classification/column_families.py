"""Columns whose names differ only in the class, such as prob_cat and prob_dog."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from tolok.io.columns.labels import label_name
from tolok.io.columns.roles import as_class_score


class ColumnFamily(Struct, frozen=True):
    """Columns whose names differ only in the class."""

    columns: dict[str, str]  # by the `class_key` of their class
    is_marked: bool = False  # by a word such as "prob"
    is_bare: bool = False  # named as the classes themselves


def class_key(name: str) -> str:
    """A class as a column's name may spell it: very_good for 'Very good'."""
    return re.sub(r"(?<=\w)[\s_.-]+(?=[^\W\d])", "_", label_name(name).casefold())


def codes_in_order(headers: list[str], seen: Sequence[str]) -> tuple[str, ...]:
    """The numbers that a label encoder gives to the classes of columns such as prob_cat and prob_dog."""
    family = next(
        (each for each in families_of(headers) if len(each.columns) == len(headers) and each.is_marked), None
    )
    keys = [] if family is None else list(family.columns)
    if not keys or keys != sorted(keys) or has_digit(*keys):
        return ()
    codes = tuple(map(str, range(len(headers))))
    return codes if set(seen) <= set(codes) and ("0" in seen or len(seen) == 1) else ()


def families_of(names: Sequence[str]) -> list[ColumnFamily]:
    found: dict[tuple[str, str, bool], dict[str, str]] = defaultdict(dict)
    for name in names:
        for match in as_class_score(name):
            start, end = match.span("label")
            found[name[:start], name[end:], "mark" in match.groupdict()][class_key(match["label"])] = name
    return [ColumnFamily(columns, is_marked) for (_, _, is_marked), columns in found.items()]


def has_digit(*names: str) -> bool:
    return bool(re.search("[0-9]", "".join(names)))
