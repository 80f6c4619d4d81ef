"""Tables whose log says which files are current. Their folders also hold deleted and replaced rows."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from tolok.common.errors import InputError

_ICEBERG_METADATA = re.compile(r"(v\d+|\d+-[0-9a-f-]+)(\.gz)?\.metadata\.json(\.gz)?|version-hint\.text")
_MARKERS = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi", "_versions": "a Lance"}
_EXAMPLES = {"a Delta Lake": "polars.scan_delta", "an Iceberg": "polars.scan_iceberg"}


class _Commit(msgspec.Struct):
    removed: list[str] = []


def refuse_managed_tables(paths: Collection[str]) -> None:
    """Refuse files that lie anywhere within such a table, also through a link."""
    beside = {Path(path).parent for path in paths}
    real = {folder.resolve() for folder in beside} | {
        Path(p).resolve().parent for p in filter(os.path.islink, paths)
    }
    for folder in sorted({above for each in real for above in (each, *each.parents)}):
        if kind := _format_of(folder):
            example = f", as {_EXAMPLES[kind]} does," if kind in _EXAMPLES else ""
            raise InputError(
                f"{folder} is {kind} table, whose files also hold rows that were deleted or replaced."
                f" Read its current version{example} and pass that frame, or save it as Parquet elsewhere."
            )
    given = set(map(Path, paths))
    for folder in beside:
        if stale := sorted(given.intersection(_removed_by_commits(folder))):
            raise InputError(
                f"{stale[0]} was replaced by a later write, as a _committed_ file beside it says."
                " Run VACUUM on the folder, or delete the file."
            )


def _format_of(folder: Path) -> str | None:
    for marker, kind in _MARKERS.items():
        if os.path.isdir(folder / marker):
            return kind
    if all(os.path.isdir(folder / name) for name in ("snapshot", "manifest", "schema")):
        return "a Paimon"
    with suppress(OSError):
        if any(map(_ICEBERG_METADATA.fullmatch, os.listdir(folder / "metadata"))):
            return "an Iceberg"
    return None


def _removed_by_commits(folder: Path) -> list[Path]:
    removed = []
    for commit in folder.glob("_committed_*"):
        with suppress(OSError, msgspec.DecodeError):
            removed += msgspec.json.decode(commit.read_bytes(), type=_Commit).removed
    return [folder / name for name in removed]
