"""Write reports and tables: whole or not at all, and never over an input."""

from __future__ import annotations

import glob
import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.evidence import Evidence
from tolok.engine.paths import named_paths
from tolok.io.inputs import Inputs
from tolok.report import tables
from tolok.report.tables import Details

# By extension, the module and function that render a record. Each is imported only when it is used.
REPORTS = {".html": "page:to_html", ".json": "data:to_json_text", ".md": "markdown:to_markdown"}
REPORTS |= {".xml": "junit:to_junit"}
TABLES = (".csv", ".parquet", ".jsonl")
NEVER_INPUT = (".html", ".md")

PathLike = str | os.PathLike[str]


def check_outputs(inputs: Inputs, settings: Settings) -> None:
    """Refuse, before the work starts, what could not be written after it."""
    paths = [destination(each, REPORTS, inputs, settings) for each in settings.output]
    paths += [destination(path, TABLES, inputs, settings) for _, path in exports(settings)]
    for at, path in enumerate(paths):
        if path in paths[:at]:
            raise InputError(f"{path} is named for two outputs. Give each a file of its own.")


def exports(settings: Settings) -> list[tuple[str, str]]:
    pairs = [each.partition("=") for each in settings.export]
    for name, _, path in pairs:
        if not name or not path:
            raise InputError(
                f"--export takes a table and a file, like mistakes=worst.csv, not {quoted(name or path)}."
            )
    return [(name.strip(), path) for name, _, path in pairs]


def check_tables(evidence: Evidence) -> None:
    """Refuse an unknown table as soon as the task, and so its tables, are known."""
    for name in (*evidence.settings.show, *(name for name, _ in exports(evidence.settings))):
        tables.require_table(name, tables.names_for(evidence))


def write_outputs(details: Details) -> None:
    """The files that the settings ask for. All are made first, so that a failure leaves none half done."""
    _, settings = _read_for(details)
    made = [_exported(details, name, path) for name, path in exports(settings)]
    for target, content in [*made, *(_rendered(details, path) for path in settings.output)]:
        write_atomically(target, content)


def save(details: Details, path: PathLike) -> None:
    write_atomically(*_rendered(details, path))


def export(details: Details, name: str, path: PathLike) -> None:
    write_atomically(*_exported(details, name, path))


def _read_for(details: Details) -> tuple[Inputs, Settings]:
    """What no output may replace."""
    evidence = details.evidence
    return (Inputs(), Settings()) if evidence is None else (evidence.inputs, evidence.settings)


def _rendered(details: Details, path: PathLike) -> tuple[Path, bytes]:
    target = destination(path, REPORTS, *_read_for(details))
    extension = Path(path).suffix.lower()
    render = resolve_name(f"tolok.report.{REPORTS[extension]}")
    return target, render(details if extension == ".html" else details.record).encode(
        errors="backslashreplace"
    )


def _exported(details: Details, name: str, path: PathLike) -> tuple[Path, bytes]:
    from tolok.report.frames import encoded, frame_of

    target = destination(path, TABLES, *_read_for(details))
    return target, encoded(frame_of(details.table(name)), Path(path).suffix.lower())


def destination(given: PathLike, extensions: Collection[str], inputs: Inputs, settings: Settings) -> Path:
    """The file that a name stands for, once it is known to be safe to write."""
    extension = Path(given).suffix.lower()
    if extension not in extensions:
        hint = " A table is written with --export TABLE=FILE." if extension in TABLES else ""
        raise InputError(f"{given}: the name must end in one of {', '.join(extensions)}.{hint}")
    try:
        path = Path(os.path.realpath(os.path.expanduser(given)))
        if path.exists() and not path.is_file():
            raise InputError(f"{given} is not a file. Choose another name.")
        folder = next(each for each in path.parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{given} cannot be written: {folder} is not a folder that you may write in.")
        for source in _read_paths(inputs, settings):
            _keep_clear(path, source, given)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{quoted(given)} cannot be written: {getattr(error, 'strerror', error)}.") from None
    return path


def _read_paths(inputs: Inputs, settings: Settings) -> list[str]:
    """Every file and folder that was named as an input, or that a pattern matches."""
    paths = [
        "/dev/stdin" if each == "-" else os.path.expanduser(each) for each in named_paths(inputs, settings)
    ]
    paths += [match for each in paths for match in glob.glob(each, root_dir=inputs.folder, recursive=True)]
    return list(dict.fromkeys(os.path.join(inputs.folder, each) for each in paths))


def _keep_clear(path: Path, source: str, given: PathLike) -> None:
    read = Path(os.path.realpath(source))

    def is_read(other: Path) -> bool:  # under any name: a link, or another letter case
        return other == read or (os.path.exists(other) and os.path.exists(read) and other.samefile(read))

    if is_read(path):
        raise InputError(f"{given} is an input, and would be replaced. Choose another name.")
    if any(map(is_read, path.parents)) and path.suffix.lower() not in NEVER_INPUT:
        raise InputError(f"{given} is inside the input folder {source}. Write it somewhere else.")


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part. A replaced file keeps its permissions."""
    draft = path.with_name(f".tolok-{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb") as file:
            if path.exists():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
