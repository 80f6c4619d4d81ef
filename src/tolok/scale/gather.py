"""Evidence from an input that may come in parts: saved tallies, a cluster's partitions, or many files."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.evidence import Evidence
from tolok.engine.gather import gather
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import FileSet
from tolok.scale.choice import NEVER_STREAMED, files_read, is_dask
from tolok.scale.job import Job, sides_of
from tolok.scale.paths import as_whole, files_of, is_tally, loaded, refuse_tallies, rows_in

if TYPE_CHECKING:
    from tolok.scale.parts import Part
    from tolok.scale.shards import Marks
    from tolok.scale.survey import Parts

MOST_ROWS_LOADED = 10_000_000  # about; more are streamed


def gather_parts(inputs: Inputs, settings: Settings, saving: Settings) -> Evidence:
    """Gather the evidence, from whole inputs or from parts.

    `saving` also has the targets that are not judged now, for which a saved tally must provide.
    """
    truth_files, pred_files = (files_of(each, inputs.truth, settings) for each in (inputs.truth, inputs.pred))
    truth, pred = (files.paths if files else None for files in (truth_files, pred_files))
    inputs.also_read += [*(each.name for each in inputs.sources if each.path), *(truth or ()), *(pred or ())]
    tallying = saving if settings.save_tally else settings
    if settings.save_tally:
        from tolok.scale.saved import target_of

        target_of(settings.save_tally, inputs, settings)
    if any(map(is_tally, pred or ())):
        return _from_tallies(pred or [], inputs, settings)
    marks = _marks(pred, settings)
    sides = sides_of(inputs)
    files = {"truth": truth_files, "pred": pred_files if inputs.pred else truth_files}
    files = {role: files[role] if role in files else _files_beside(sides[role], inputs) for role in sides}
    reading: AbstractContextManager[Parts]
    if settings.scheduler or any(map(is_dask, sides.values())):
        from tolok.scale.cluster import on_cluster

        refuse_what_needs_rows(replace(inputs, baseline=None), settings, "A cluster")
        reading = on_cluster(inputs, files, tallying)
    elif on_disk := _to_stream(list(files.values()), inputs, settings):
        from tolok.scale.files import streamed
        from tolok.scale.together import check_together

        for each in on_disk:
            check_together(each.files, settings)
        reading = streamed(Job.of(inputs, tallying), on_disk)
    else:
        whole = replace(
            inputs,
            truth=loaded(inputs.truth, truth_files, settings),
            pred=loaded(inputs.pred, pred_files, settings),
            baseline=inputs.baseline and as_whole(inputs.baseline, inputs, settings),
        )
        if settings.save_tally:
            from tolok.scale.parts import part_of

            _save(part_of(replace(whole), tallying), marks, inputs, tallying)
        evidence = gather(whole, settings)
        evidence.notes[:0] = files_read([whole.truth, whole.pred, whole.baseline])
        return with_context(evidence)
    from tolok.scale.pairs import pair_up
    from tolok.scale.survey import settled

    with reading as parts:
        part, known = settled(parts)
        if part is None:
            raise InputError("The predictions have no rows.")
        _save(part, marks, inputs, tallying)
        evidence = part.evidence(inputs, settings)
        pair_up(evidence, partial(parts.paired, known))
    evidence.notes[:0] = [note for each in files.values() if each for note in each.notes]
    evidence.notes.append("The rows were tallied in parts, and not kept.")
    return with_context(evidence)


def _files_beside(baseline: Source, inputs: Inputs) -> FileSet | None:
    files = files_of(baseline, inputs.truth)
    refuse_tallies(files.paths if files else [])
    inputs.also_read += files.paths if files else []
    return files


def with_context(evidence: Evidence) -> Evidence:
    """Read the training and the production rows as one table each, where the audits will need them."""
    inputs = evidence.inputs = replace(evidence.inputs)
    if inputs.train or inputs.reference:
        from tolok.scale.mergers import merger_of

        if not getattr(merger_of(evidence.task.name), "reads_folders", False):
            inputs.train, inputs.reference = (
                each and as_whole(each, inputs, evidence.settings)
                for each in (inputs.train, inputs.reference)
            )
            evidence.notes += files_read([inputs.train, inputs.reference])
    return evidence


def refuse_what_needs_rows(inputs: Inputs, settings: Settings, who: str) -> None:
    baseline = "--baseline-col" if settings.baseline_col else "--baseline"
    for option, wanted in (baseline, inputs.baseline), ("--find-slices", settings.find_slices):
        if wanted:
            raise InputError(
                f"{who} keeps no rows, and {option} needs them. Leave it out, or read the rows in one call."
            )


def _to_stream(files: list[FileSet | None], inputs: Inputs, settings: Settings) -> list[FileSet]:
    """The files of each table, if they are too large to load and can be read in parts.

    Whatever asks for the rows gets them, so that no check is lost to the size of the input.
    """
    sides = [each for each in files if each is not None]
    beside = inputs.arrays, inputs.attributes, inputs.described, inputs.train, inputs.reference
    if len(sides) < len(files) or any((*beside, settings.find_slices, settings.show, settings.export)):
        return []
    if all(sum(map(rows_in, each.paths)) <= MOST_ROWS_LOADED for each in sides):
        return []
    if len(sides) > 1 and any(
        each.paths == [each.name] and each.name.lower().endswith(NEVER_STREAMED) for each in sides
    ):
        return []
    from tolok.scale.files import join_of, rows_to_join

    try:
        join = join_of(Job.of(inputs, settings), sides)
    except InputError:
        if len(sides) == 1:
            raise
        return []  # they may be no tables, but in a format of their task's own
    is_whole = join.keeper or join.without_ids or (inputs.baseline and not join.compares)
    fits = len(sides) > 1 and rows_to_join(join, sides) <= MOST_ROWS_LOADED  # its rows are long, and few
    return [] if is_whole or fits else sides


def _marks(pred: list[str] | None, settings: Settings) -> Marks:
    if not settings.save_tally:
        return {}
    from tolok.scale.files import marks_of

    return marks_of(pred or ()) | {os.urandom(16).hex(): ""}


def _save(part: Part, marks: Marks, inputs: Inputs, settings: Settings) -> None:
    if settings.save_tally:
        from tolok.scale.saved import save
        from tolok.scale.shards import Shard

        save(Shard(part, settings, marks), settings.save_tally, inputs)


def _from_tallies(paths: list[str], inputs: Inputs, settings: Settings) -> Evidence:
    from tolok.scale.saved import load_all
    from tolok.scale.shards import adopted

    if others := [path for path in paths if not is_tally(path)]:
        raise InputError(f"{others[0]} holds rows, and other inputs are tallies. Give one kind or the other.")
    if inputs.truth is not None and settings.truth is None:
        raise InputError("A tally has counted the truth already. Give the tallies alone.")
    refuse_what_needs_rows(inputs, settings, "A tally")
    shard = load_all(paths)
    settings = adopted(settings, shard.settings, paths[0])
    _save(shard.part, shard.marks, inputs, structs.replace(shard.settings, save_tally=settings.save_tally))
    evidence = shard.part.evidence(inputs, settings)
    evidence.notes += [f"{len(paths):,} tallies are merged."] if len(paths) > 1 else []
    return with_context(evidence)
