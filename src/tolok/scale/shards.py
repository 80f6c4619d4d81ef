"""Parts that were tallied apart, which merge only if they were read alike and are not the same one twice."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, structs

from tolok.common.errors import InputError
from tolok.common.settings import READING, Settings, options
from tolok.core.targets import slicings
from tolok.scale.parts import Part

# A result may choose these afresh, within what was tallied.
CHOICES = ("metric", "by", "intervals", "errors", "independent")
TELLING = 200  # bytes, once compressed; content with less could be the same in two shards by chance

Marks = dict[str, str]  # what tells a shard from others, and where that shard came from


class Shard(Struct, frozen=True):
    part: Part
    settings: Settings
    marks: Marks


def stored_options(settings: Settings) -> dict[str, Any]:
    """The settings that shape a tally, where they are not the defaults."""
    settings = structs.replace(settings, by=tuple(slicings(settings)))
    shaping = [
        each
        for each in options().values()
        if (each.group in READING and not each.is_path) or each.name in CHOICES
    ]
    return {each.name: value for each in shaping if (value := getattr(settings, each.name)) != each.default}


def require_alike(ours: Settings, theirs: Settings, names: tuple[str, str]) -> None:
    first, second = stored_options(ours), stored_options(theirs)
    for name in sorted(first.keys() | second.keys()):
        values = first.get(name), second.get(name)
        if values[0] != values[1] and not (
            name in ("metric", "by") and {*(values[0] or ())} == {*(values[1] or ())}
        ):
            raise InputError(
                f"{options()[name].key} is {_shown(values[0])} in {names[0]}, but {_shown(values[1])} in "
                f"{names[1]}. Tallies merge only if they were made with the same settings."
            )


def adopted(given: Settings, tallied: Settings, name: str) -> Settings:
    """The settings of a result: a tally's own, with the targets and outputs that are given now."""
    stored, wanted = stored_options(tallied), stored_options(given.without_targets())
    stored |= {option: wanted[option] for option in CHOICES if option in wanted}
    for option in wanted.keys() - CHOICES:
        if wanted[option] != stored.get(option):
            raise InputError(
                f"{options()[option].key} is {_shown(wanted[option])} here, but {_shown(stored.get(option))} "
                f"in {name}. It cannot change once the rows are tallied: leave it out, or tally them again."
            )
    return structs.replace(given, **stored)


def add_marks(ours: Marks, theirs: Marks) -> None:
    for mark in filter(ours.__contains__, theirs):
        first, second = ours[mark], theirs[mark]
        who = f"{first} is given twice" if first == second else f"{first} and {second} hold the same cases"
        raise InputError(f"{who}, which would count them twice. Give each shard once.")
    ours |= theirs


def mark_of(blocks: Iterable[bytes]) -> str | None:
    """A digest of the content, unless it is too plain to tell one shard from another."""
    digest, telling = hashlib.sha256(), 0
    for block in blocks:
        digest.update(block)
        telling += len(zlib.compress(block[: 1 << 16], 1)) if telling < TELLING else 0
    return digest.hexdigest() if telling >= TELLING else None


def _shown(value: Any) -> str:
    return "not set" if value is None else ", ".join(value) if isinstance(value, tuple) else str(value)
