"""What a saved tally holds. This layout is a stored format: add to it, never change it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from tolok.common.families import TaskName
from tolok.common.settings import Settings, settings_from
from tolok.core.answers import Copied
from tolok.core.design import Factor
from tolok.core.factors import FINEST, Levels
from tolok.core.layout import Extent, are_finite, from_fields, has_shape, to_fields
from tolok.core.states import layouts  # noqa: F401 (it declares the shared kinds)
from tolok.core.states.merging import can_merge
from tolok.core.task import Task
from tolok.io.columns.factor_names import Kind
from tolok.io.columns.settling import Question, Topic
from tolok.scale.bins import MOST_DIGITS
from tolok.scale.cells import Cells
from tolok.scale.ids import Ids
from tolok.scale.mergers import merger_of
from tolok.scale.parts import Kept, Part
from tolok.scale.shards import Shard, stored_options
from tolok.scale.summary import SliceBins, Summary
from tolok.scale.totals import Totals
from tolok.scale.unlabelled import Unlabelled
from tolok.scale.watch import Watch
from tolok.tasks.rows import merging  # noqa: F401 (it declares the rows that were left out)
from tolok.tasks.rows.stacked_parts import Stacking

Fields = dict[str, Any]  # under a kind of `core.layout`


SavedStates = list[tuple[tuple[str | bool | int | float | None, ...], Fields]]  # by key and arguments


class SavedFactor(Struct):
    name: str
    kind: Kind
    is_declared: bool
    fewest: int
    exponent: Annotated[int, Meta(ge=FINEST, le=1000)]
    keys: np.ndarray  # of each cell: the hash of its name, or its time
    may_be_feature: bool = False


class SavedCells(Struct):
    factors: Annotated[list[SavedFactor], Meta(min_length=1)]
    cases: np.ndarray
    errors: dict[str, np.ndarray]


class SavedTotals(Struct, omit_defaults=True):
    size: Annotated[int, Meta(gt=0)]
    states: SavedStates
    cells: SavedCells | None = None
    by_cell: SavedStates = []


class SavedSlicing(Struct):
    column: str
    slices: dict[str, SavedTotals]
    digits: Annotated[int, Meta(ge=1, le=MOST_DIGITS)] | None = None


class Manifest(Struct, omit_defaults=True):
    """What a saved tally holds.

    It has `pieces`, or a `reading` with its `whole`, or only the rows that were `left_out`.
    """

    settings: dict[str, Any]
    marks: list[str]
    task: TaskName | None = None
    pieces: list[Fields] = []
    reading: Fields | None = None
    whole: SavedTotals | None = None
    slicings: dict[str, SavedSlicing] = {}
    groups: Any = None
    group_source: str = ""
    ids: list[Any] = []
    ids_unchecked: bool = False
    answers: list[tuple[Topic, str, str, list[str]]] = []
    left_out: Fields | None = None
    screens: list[SavedCells] = []
    pinned: list[str] = []
    unread: list[str] = []
    stacking: Stacking = Stacking()
    copied: Copied = Copied()


def of(shard: Shard, shorten: Callable[[str], str]) -> Manifest:
    """Describe a shard for saving. `shorten` takes this machine's folders out of the names of the inputs."""
    part, found = shard.part, Manifest(stored_options(shard.settings), sorted(shard.marks))
    if isinstance(part, Unlabelled):
        found.left_out = to_fields(part.left_out)
    elif isinstance(part, Kept):
        found.task, found.pieces = part.task, [_named(to_fields(each), shorten) for each in part.pieces]
    else:
        found.task, found.reading = part.task.name, _named(to_fields(part.task), shorten)
        found.whole, found.groups = _saved(part.whole), part.groups
        found.slicings = {
            by: SavedSlicing(
                cut.column, {name: _saved(each) for name, each in cut.slices.items()}, cut.digits
            )
            for by, cut in part.cuts.items()
        }
        found.group_source = shorten(part.group_source)
        found.ids, found.ids_unchecked = list(part.ids.parts), part.ids.unchecked
        found.answers = [(*question, sorted(answer)) for question, answer in part.answers.items()]
        found.stacking, found.copied = part.stacking, part.copied
        found.screens = list(map(_saved_cells, part.watch.screens.values()))
        found.pinned, found.unread = sorted(part.watch.pinned), list(map(shorten, part.watch.unread))
    return found


def shard_of(content: dict[str, Any], path: str) -> Shard:
    saved = msgspec.convert(content, Manifest)
    settings = settings_from(stored_options(settings_from(saved.settings)))  # and no others
    return Shard(_part(saved, settings), settings, dict.fromkeys(saved.marks, path))


def _part(saved: Manifest, settings: Settings) -> Part:
    if saved.task is None:
        return Unlabelled(from_fields({**(saved.left_out or {}), "kind": "left out"}, Extent()))
    merger_of(saved.task)  # which declares the task's kinds
    if saved.pieces:
        return Kept(saved.task, tuple(from_fields(each, Extent()) for each in saved.pieces))
    if saved.reading is None or saved.whole is None:
        raise ValueError("no states")
    task = from_fields(saved.reading, Extent(), settings=settings)
    sizes = [sum(each.size for each in cut.slices.values()) for cut in saved.slicings.values()]
    if not isinstance(task, Task) or task.name != saved.task or set(sizes) - {saved.whole.size}:
        raise ValueError("parts that disagree")
    groups = None if saved.groups is None else saved.groups.len()
    extent = Extent(len(task.classes), groups, intervals=settings.intervals)
    cuts = {
        by: SliceBins(
            cut.column, {name: _totals(each, extent) for name, each in cut.slices.items()}, cut.digits
        )
        for by, cut in saved.slicings.items()
    }
    if any(each.null_count() for each in saved.ids):
        raise ValueError("a missing id")
    ids = Ids(tuple(saved.ids), saved.ids_unchecked)
    answers = {Question(topic, column, mark): frozenset(own) for topic, column, mark, own in saved.answers}
    screens = {factor: cells for cells in map(_cells, saved.screens) for factor in cells.levels}
    watch, whole = Watch(screens, frozenset(saved.pinned), tuple(saved.unread)), _totals(saved.whole, extent)
    slices = [each for cut in cuts.values() for each in cut.slices.values()]
    if len({each.cells and frozenset(each.cells.levels) for each in (whole, *slices)}) > 1:
        raise ValueError("slices with other factors")
    found = Summary(task, whole, cuts, saved.groups, ids, saved.group_source, answers, watch)
    return replace(found, stacking=saved.stacking, copied=saved.copied)


def _saved(totals: Totals) -> SavedTotals:
    both: list[Any] = [
        [(key, to_fields(each)) for key, each in own.items()] for own in (totals.states, totals.by_cell)
    ]
    return SavedTotals(
        totals.size, both[0], None if totals.cells is None else _saved_cells(totals.cells), both[1]
    )


def _totals(saved: SavedTotals, extent: Extent) -> Totals:
    extent = extent._replace(size=saved.size)
    if saved.cells is None:
        return Totals(saved.size, _states(saved.states, extent))
    cells = _cells(saved.cells)
    by_cell = _states(saved.by_cell, extent._replace(groups=len(cells)))
    return Totals(saved.size, _states(saved.states, extent), cells, by_cell)


def _states(saved: SavedStates, extent: Extent) -> dict[Any, Any]:
    states = {key: from_fields(each, extent) for key, each in saved}
    if not all(map(can_merge, states.values())):
        raise ValueError("no state")
    return states


def _saved_cells(cells: Cells) -> SavedCells:
    factors = [
        SavedFactor(
            each.name,
            each.kind,
            each.is_declared,
            each.fewest,
            own.exponent,
            cells.keys(each),
            each.may_be_feature,
        )
        for each, own in cells.levels.items()
    ]
    return SavedCells(factors, cells.cases, dict(cells.errors))


def _cells(saved: SavedCells) -> Cells:
    size = len(saved.cases)
    fits = [
        has_shape(each.keys, np.float64 if each.kind == "time" else np.int64, size) for each in saved.factors
    ]
    fits += [has_shape(each, np.float64, size, 4) for each in saved.errors.values()]
    if not (all(fits) and are_finite(saved.cases, size) and saved.cases.min() >= 1):
        raise ValueError("unsound cells")
    levels = {
        Factor(each.name, each.kind, each.is_declared, each.fewest, each.may_be_feature): Levels.of(
            each.keys, each.exponent
        )
        for each in saved.factors
    }
    return Cells(levels, saved.cases, saved.errors)


def _named(fields: Fields, shorten: Callable[[str], str]) -> Fields:
    """Shorten the paths in names and notes.

    A later report prints these names and notes, and cannot know which folders were this machine's.
    """
    nested = {name: each for name, each in fields.items() if isinstance(each, dict)}
    found: Fields = {
        name: _named(each, shorten) for name, each in nested.items() if isinstance(each.get("kind"), str)
    }
    found |= {"name": shorten(fields["name"])} if "name" in fields else {}
    found |= {"notes": list(map(shorten, fields["notes"]))} if "notes" in fields else {}
    return fields | found
