"""Check that several files are parts of one table: they share its columns, and none is a copy."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.roles import CONFIDENCE, NAMES, as_class_score, header_hints, plain
from tolok.io.readers.folders import ONLY_THE_RIGHT_FILES, DataFile
from tolok.io.readers.table import Table, folded
from tolok.scale import copies, fingerprints, mixtures

GLANCE = 1000  # rows
BATCH_ROWS = 1 << 18

Mapper = Callable[[Callable[[DataFile], Any], Sequence[DataFile]], Iterable[Any]]


def check_together(
    files: Sequence[DataFile],
    settings: Settings,
    tables: Mapping[DataFile, Table] | None = None,
    each: Mapper = map,
) -> None:
    """Refuse files that are not parts of one test set.

    `tables` has the files that are read already. `each` maps work over files, where they can be read.
    """
    if not tables:  # a pipe can be read only once
        files = [file for file in files if os.path.isfile(file.path)]
    if len(files) < 2:
        return
    copies.refuse_repeated_paths(files)
    mixtures.refuse_mixed_splits(files)
    hints = header_hints(settings)
    read = partial(_batches, hints, tables or {})
    names = dict(zip(files, each(partial(_names, read), files), strict=True))
    _refuse_strangers(names)
    suspects = copies.suspects([file for file in files if names[file][1]])
    if len(suspects) < 2:
        return
    columns = _compared({file: names[file][0] for file in suspects}, hints)
    forms = fingerprints.shared_forms(list(each(partial(_forms, read, columns), suspects)))
    if forms:
        most = max(fingerprints.LEAST_KEPT, fingerprints.MOST_KEPT // len(suspects))
        samples = each(partial(_sample, read, forms, most), suspects)
        orders = {file: tuple(map(folded, names[file][0])) for file in suspects}
        copies.refuse_copies(dict(zip(suspects, samples, strict=True)), orders)
    truth = _truth_of_nameless_cases(columns, settings)
    # Parts may share their truth by design, as translations do. So their names or features must tell too.
    are_runs = mixtures.are_named_like_runs(suspects)
    features = (
        [] if are_runs else [name for name in forms if name != truth and not _is_answer(name, settings)]
    )
    if truth in forms and (are_runs or features):
        cases = each(partial(_order_of_cases, read, truth, features, forms), suspects)
        mixtures.refuse_repeated_truth(dict(zip(suspects, cases, strict=True)))


Read = Callable[[DataFile, int], Iterable[Table]]


def _batches(
    hints: Collection[str], tables: Mapping[DataFile, Table], file: DataFile, rows: int
) -> Iterable[Table]:
    return [tables[file]] if file in tables else file.batches(hints, rows)


def _names(read: Read, file: DataFile) -> tuple[tuple[str, ...], bool]:
    """The file's columns, and whether it has rows."""
    table = next(iter(read(file, GLANCE)))
    return table.names, len(table) > 0


def _forms(read: Read, columns: Sequence[str], file: DataFile) -> dict[str, fingerprints.Form | None]:
    return fingerprints.forms_of(next(iter(read(file, GLANCE))), columns)


def _sample(
    read: Read, forms: dict[str, fingerprints.Form], most: int, file: DataFile
) -> fingerprints.HashSample:
    return fingerprints.sample_of(read(file, BATCH_ROWS), forms, most)


def _order_of_cases(
    read: Read, truth: str, features: Sequence[str], forms: Mapping[str, fingerprints.Form], file: DataFile
) -> tuple[int, int] | None:
    """Checksums of the first rows' truth and features, unless honest parts may share them."""
    table = next(iter(read(file, GLANCE)))
    found = {name: table.find(name) or name for name in (truth, *features)}
    table.load(found.values())
    order = mixtures.order_of_truth(table[found[truth]], forms[truth])
    columns = [(table[found[name]], forms[name]) for name in features]
    checksum = mixtures.checksum_of_features(columns) if columns else 0
    return None if order is None or checksum is None else (order, checksum)


def _is_answer(name: str, settings: Settings) -> bool:
    """Whether a column holds what a model said, by its name or by an option."""
    named = map(plain, filter(None, (settings.pred_col, *settings.score_col)))
    if plain(name) in {*NAMES["pred"], *NAMES["score"], *CONFIDENCE, *named}:
        return True
    return any("mark" in match.groupdict() for match in as_class_score(name))


def _truth_of_nameless_cases(columns: Sequence[str], settings: Settings) -> str:
    """The truth's column, if there is one and no ids, users or groups tell the cases apart."""
    named = settings.id_col or settings.group_col or settings.query_col
    if named or any(plain(name) in NAMES["id"] | NAMES["query"] for name in columns):
        return ""
    usual = {plain(settings.truth_col)} if settings.truth_col else NAMES["truth"]
    return next((name for name in columns if plain(name) in usual), "")


def _refuse_strangers(names: Mapping[DataFile, tuple[tuple[str, ...], bool]]) -> None:
    """Refuse a file that has none of the table's columns: it is something else, or lacks its header."""
    own = {
        file: {folded(name): name for name in columns if name not in dict(file.partition)}
        for file, (columns, _) in names.items()
    }
    outcomes = NAMES["truth"] | NAMES["pred"] | NAMES["score"]
    telling = {
        file: [name for name in columns if plain(name) in outcomes] for file, (columns, _) in names.items()
    }
    usual = Counter(map(frozenset, own.values()))
    model = max(own, key=lambda file: (names[file][1], bool(telling[file]), usual[frozenset(own[file])]))
    for file, (columns, has_rows) in names.items():
        if own[file].keys().isdisjoint(own[model]):
            raise InputError(
                f"{file.path} has none of the columns of {model.path}: it begins with {listing(columns, 4)}."
                f" If it is a part of the table, give it the same header. If not, {ONLY_THE_RIGHT_FILES}"
            )
        for has, lacks in [(model, file), (file, model)] * has_rows:
            known = set(map(folded, names[lacks][0]))
            if missing := [name for name in telling[has] if folded(name) not in known]:
                raise InputError(
                    f"{lacks.path} has no column {quoted(missing[0])}, as {has.path} has. If one of them is"
                    f" no part of the table, {ONLY_THE_RIGHT_FILES}"
                )


def _compared(names: Mapping[DataFile, Sequence[str]], hints: Collection[str]) -> list[str]:
    """The columns that all files have, those with a role first.

    A partition tells rows apart only if it has a role: `user=1` and `user=2` do, `run=1` and `run=2` do not.
    """
    shared = set.intersection(*(set(map(folded, columns)) for columns in names.values()))
    roles = set(map(folded, hints))
    shared -= {folded(name) for file in names for name, _ in file.partition} - roles
    first = next(iter(names.values()))
    once = [
        name for name in first if folded(name) in shared and not name.startswith(("Unnamed: ", "__index_"))
    ]
    return sorted(once, key=lambda name: folded(name) not in roles)[: fingerprints.MOST_COLUMNS]
