"""Reports are passed on, so they name an input without the folders of the machine that it lay on."""

import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath

from msgspec.structs import replace

from tolok.common.settings import Settings, options
from tolok.core.evidence import Evidence
from tolok.engine.record import Record
from tolok.io.inputs import Inputs

PATH_OPTIONS = [each.name for each in options().values() if each.is_path and not each.repeats]


def named_paths(inputs: Inputs, settings: Settings) -> list[str]:
    """Every file, folder and pattern that was given as an input, as it was written."""
    sources = filter(None, [*inputs.sources, inputs.baseline, inputs.train, inputs.reference])
    named = [getattr(settings, name) for name in PATH_OPTIONS]
    given = (*(each.name for each in sources if each.path), *named, *inputs.also_read)
    return list(dict.fromkeys(os.fspath(each) for each in given if each))


def short_names(paths: list[str]) -> dict[str, str]:
    """For each absolute path, as few of its last parts as tell it from the other paths."""
    parts = {path: PurePath(path).parts for path in paths}
    names: dict[str, str] = {}
    left, depth = [path for path in paths if os.path.isabs(path)], 0
    while left:
        depth += 1
        uses = Counter(each[-depth:] for each in set(parts.values()))
        names |= {path: str(PurePath(*parts[path][-depth:])) for path in left}
        left = [path for path in left if uses[parts[path][-depth:]] > 1]
    return names


def shortener(paths: list[str]) -> Callable[[str], str] | None:
    """What takes the folders out of a text, if any input was named by an absolute path."""
    names = short_names(paths)
    if not names:
        return None
    # The folders are for files that a pattern matched, or that were found beside an input.
    folders = {PurePath(re.split(r"[*?]", path)[0] + "_").parent for path in names}
    names = {f"{each}{os.sep}": "" for each in folders if each.name} | names
    found = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})")
    return lambda text: found.sub(lambda match: names[match[0]], text)


def shorten_paths(record: Record, evidence: Evidence) -> None:
    """Shorten the paths in every sentence and name that the record holds."""
    paths = named_paths(evidence.inputs, evidence.settings)
    # An input may name others, as a data.yaml does, and those are found from the current folder.
    if (short := shortener([*paths, os.path.join(evidence.inputs.folder, "*")] if paths else [])) is None:
        return
    record.headline = record.headline and short(record.headline)
    for each in (*record.comparisons, *record.slice_comparisons):
        each.model, each.first = short(each.model), short(each.first)
    evidence.rivals = {short(name): tally for name, tally in evidence.rivals.items()}
    record.checked, record.not_checked, record.notes = (
        list(map(short, each)) for each in (record.checked, record.not_checked, record.notes)
    )
    record.findings = [
        replace(
            each,
            message=short(each.message),
            advice=short(each.advice),
            evidence={key: short(v) if isinstance(v, str) else v for key, v in each.evidence.items()},
        )
        for each in record.findings
    ]
