"""The file that a tally is saved in: a signature, a version, a SHA-256 of the rest, then MessagePack.

The content is plain values, and maps whose "kind" says what they stand for. Nothing in it is run or imported.
"""

from __future__ import annotations

import dataclasses
import hashlib
import os
from collections.abc import Sequence
from inspect import get_annotations
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tolok.common.errors import InputError
from tolok.common.settings import Settings, settings_from
from tolok.core.states.calibration import Calibration
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.rounded import RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values
from tolok.engine.paths import named_paths, short_names
from tolok.io.inputs import Inputs
from tolok.report.files import destination, write_atomically
from tolok.scale.choice import TALLY
from tolok.scale.ids import Ids
from tolok.scale.parts import Accumulator, Kept
from tolok.scale.shards import Shard, add_marks, require_alike, stored_options
from tolok.scale.summary import SliceBins, Summary
from tolok.scale.totals import Totals
from tolok.scale.unlabelled import Unlabelled
from tolok.scale.validate import is_sound
from tolok.tasks import FAMILIES
from tolok.tasks.merging import merger_of

SIGNATURE = b"tolok tally "
VERSION = 1
KINDS: dict[str, type] = {
    "summary": Summary,
    "kept": Kept,
    "unlabelled": Unlabelled,
    "cut": SliceBins,
    "totals": Totals,
    "ids": Ids,
    "cells": ConfusionCounts,
    "set cells": LabelSetCounts,
    "ranked": SortedScores,
    "rounded ranked": RoundedScores,
    "values": Values,
    "rounded values": RoundedValues,
    "calibration": Calibration,
    "sums": Sums,
}
ARRAY_TYPES = ("|b1", "|u1", "<i4", "<i8", "<f8")
SERIES_TYPES = {"Int64": int, "Float64": float, "String": str}
PLAIN: dict[Any, Any] = {  # the types of field that are checked, as modules with lazy annotations spell them
    **{each.__name__: each for each in (str, int, float, bool)},
    **{str(each): each for each in (str | None, float | None, bool | None, list[str], tuple[str, ...])},
}
UNSAVED = {"asked"}  # a task's record of the metrics that were bound


def target_of(path: str | os.PathLike[str], inputs: Inputs, settings: Settings) -> Path:
    return destination(path, [TALLY], inputs, msgspec.structs.replace(settings, save_tally=None))


def save(shard: Shard, path: str | os.PathLike[str], inputs: Inputs) -> None:
    target = target_of(path, inputs, shard.settings)
    kind = shard.part.task or Unlabelled.SAVED_AS
    task = kind if isinstance(kind, str) else kind.name
    names = {kind: name for name, kind in (KINDS | merger_of(task).stored).items()}
    content = {"task": task, "settings": stored_options(shard.settings), "marks": sorted(shard.marks)}
    part = _encoded(shard.part, names)
    _shorten_paths(part, short_names(named_paths(inputs, shard.settings)))
    write_atomically(target, sealed(content | {"part": part}))


def sealed(content: dict[str, Any]) -> bytes:
    body = msgspec.msgpack.encode(content)
    return b"".join([SIGNATURE, b"%d\n" % VERSION, hashlib.sha256(body).digest(), body])


def unsealed(path: str | os.PathLike[str]) -> Any:
    try:
        with open(path, "rb") as file:
            head = file.readline(len(SIGNATURE) + 8)
            if not head.startswith(SIGNATURE):
                raise InputError(f"{path} is not a tally. One is saved with --save-tally or Evaluator.save.")
            version = head.removeprefix(SIGNATURE).strip()
            if version.isdigit() and int(version) > VERSION:
                raise InputError(f"{path} is a tally of version {int(version)}. Upgrade Tolok to read it.")
            digest, body = file.read(32), file.read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if version != b"%d" % VERSION or hashlib.sha256(body).digest() != digest:
        raise _damaged(path)
    try:
        return msgspec.msgpack.decode(body)
    except (msgspec.DecodeError, RecursionError, ValueError):
        raise _damaged(path) from None


def load(path: str | os.PathLike[str]) -> Shard:
    content = unsealed(path)
    try:
        settings = settings_from(stored_options(settings_from(content["settings"])))  # and no others
        kinds = KINDS | merger_of(FAMILIES[content["task"]]).stored
        part = _decoded(content["part"], kinds, settings)
        if is_sound(part, content["task"]):
            return Shard(part, settings, dict.fromkeys(map(str, content["marks"]), os.fspath(path)))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        pass
    raise _damaged(path)


def load_all(paths: Sequence[str]) -> Shard:
    running, first = Accumulator(), load(paths[0])
    running.add(first.part)
    for path in paths[1:]:
        shard = load(path)
        require_alike(first.settings, shard.settings, (paths[0], path))
        add_marks(first.marks, shard.marks)
        running.add(shard.part)
    return Shard(running.whole(), first.settings, first.marks)


def _damaged(path: str | os.PathLike[str]) -> InputError:
    return InputError(f"{path} is damaged or cut short. Tally its rows again.")


def _shorten_paths(part: dict[str, Any], names: dict[str, str]) -> None:
    """In notes and names. A later report prints them, and cannot know which folders were this machine's."""
    fields = part.get("fields", {})
    if "name" in fields:
        fields["name"] = names.get(fields["name"], fields["name"])
    for path in sorted(names, key=len, reverse=True) if "notes" in fields else ():
        fields["notes"] = [note.replace(path, names[path]) for note in fields["notes"]]
    for each in (*fields.values(), *(part["items"] if part["kind"] == "tuple" else ())):
        if isinstance(each, dict):
            _shorten_paths(each, names)


def _encoded(value: Any, names: dict[type, str]) -> Any:
    if isinstance(value, np.ndarray):
        wide = {"f": "<f8", "i": "<i8", "u": "<i8"}.get(value.dtype.kind)
        array = np.ascontiguousarray(value, value.dtype if value.dtype.str in ARRAY_TYPES else wide)
        return {"kind": "array", "type": array.dtype.str, "shape": array.shape, "data": array.tobytes()}
    if type(value) in names:
        return {"kind": names[type(value)], "fields": _encoded_fields(value, names)}
    if isinstance(value, dict):
        return {"kind": "map", "items": [[_encoded(each, names) for each in pair] for pair in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encoded(each, names) for each in value]
        return items if isinstance(value, list) else {"kind": "tuple", "items": items}
    if isinstance(value, Settings):
        return {"kind": "settings"}
    if hasattr(value, "to_list"):
        return {"kind": "series", "type": str(value.dtype), "items": value.to_list()}
    return value.item() if isinstance(value, np.generic) else value


def _encoded_fields(value: Any, names: dict[type, str]) -> dict[str, Any]:
    own = getattr(value, "_fields", None) or [
        each.name
        for each in dataclasses.fields(value)
        if each.metadata.get("saved", each.name not in UNSAVED)
    ]
    repeats = {"weight", "square"} if getattr(value, "weight", 0) is getattr(value, "count", None) else set()
    return {name: _encoded(getattr(value, name), names) for name in own if name not in repeats}


def _decoded(value: Any, kinds: dict[str, type], settings: Settings) -> Any:
    if isinstance(value, list):
        return [_decoded(each, kinds, settings) for each in value]
    if not isinstance(value, dict):
        return value
    kind = value["kind"]
    if kind == "array":
        stored = np.frombuffer(value["data"], ARRAY_TYPES[ARRAY_TYPES.index(value["type"])])
        return stored.reshape(value["shape"]).astype(stored.dtype.newbyteorder("="))
    if kind == "series":
        import polars as pl

        items = msgspec.convert(value["items"], list[SERIES_TYPES[value["type"]] | None])  # type: ignore[valid-type]
        return pl.Series(items, dtype=getattr(pl, value["type"]))
    if kind in ("tuple", "map"):
        return (tuple if kind == "tuple" else dict)(_decoded(value["items"], kinds, settings))
    if kind == "settings":
        return settings
    fields = {name: _decoded(each, kinds, settings) for name, each in value["fields"].items()}
    if "count" in fields:  # unweighted outcomes weigh what they count
        fields = dict.fromkeys(("weight", "square"), fields["count"]) | fields
    for owner in kinds[kind].__mro__:
        for name, declared in get_annotations(owner).items():
            if name in fields and (plain := PLAIN.get(declared, declared)) in PLAIN.values():
                msgspec.convert(fields[name], plain)
    return kinds[kind](**fields)
