"""The file that a tally is saved in: a signature, a version, a SHA-256 of the rest, then a manifest.

The manifest is MessagePack: plain values, and arrays under the kinds that `core.layout` declares. Nothing in
it is run or imported.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.engine.paths import named_paths, shortener
from tolok.io.inputs import Inputs
from tolok.report.files import destination, write_atomically
from tolok.scale import arrays, manifest
from tolok.scale.choice import TALLY
from tolok.scale.parts import Accumulator
from tolok.scale.shards import Shard, add_marks, require_alike

SIGNATURE = b"tolok tally "
VERSION = 2
UNSOUND = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError


def target_of(path: str | os.PathLike[str], inputs: Inputs, settings: Settings) -> Path:
    return destination(path, [TALLY], inputs, msgspec.structs.replace(settings, save_tally=None))


def save(shard: Shard, path: str | os.PathLike[str], inputs: Inputs) -> None:
    target = target_of(path, inputs, shard.settings)
    content = manifest.of(shard, shortener(named_paths(inputs, shard.settings)) or str)
    write_atomically(target, sealed(content))


def sealed(content: manifest.Manifest | dict[str, Any]) -> bytes:
    body = msgspec.msgpack.encode(content, enc_hook=arrays.encode)
    return b"".join([SIGNATURE, b"%d\n" % VERSION, hashlib.sha256(body).digest(), body])


def unsealed(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The manifest, in the current version."""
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
    if version not in (b"1", b"2") or hashlib.sha256(body).digest() != digest:
        raise _damaged(path)
    if version == b"1":
        from tolok.scale.version_1 import converted

        return converted(msgspec.msgpack.decode(body))
    return msgspec.msgpack.decode(body, ext_hook=arrays.decode)


def load(path: str | os.PathLike[str]) -> Shard:
    try:
        content = unsealed(path)
    except InputError:
        raise
    except UNSOUND:
        raise _damaged(path) from None
    try:
        return manifest.shard_of(content, os.fspath(path))
    except UNSOUND:
        raise _damaged(path) from None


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
