"""What an `Evaluator` has been fed: batches that are still held, and the tallies of earlier ones."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import structs
from msgspec.structs import replace

from tolok.api.arguments import CONTEXT, ROLES, prepare
from tolok.api.result import Result
from tolok.common.errors import InputError
from tolok.common.settings import Settings, options
from tolok.core.categories import split_request
from tolok.core.merging import Keeper
from tolok.core.targets import asked_in
from tolok.engine.assess import assess
from tolok.engine.gather import gather
from tolok.io.inputs import Inputs
from tolok.scale import batches, saved
from tolok.scale.gather import with_context
from tolok.scale.mergers import keeper_for
from tolok.scale.parts import Accumulator, Kept
from tolok.scale.shards import Marks, Shard, add_marks, adopted, require_alike
from tolok.scale.summarising import summary_of
from tolok.tasks.catalogue import read_cases
from tolok.tasks.rows.left_out import leaves_rows_out

MOST_CELLS_HELD = 1 << 21  # values, over all columns; then they are tallied and dropped


class Feed:
    def __init__(self, context: Inputs, settings: Settings) -> None:
        self._context = context
        self._given = self._settings = settings  # the first batch may add the names of columns
        self._form: tuple[Settings, object] | None = None  # the first batch's arguments, which all share
        self._keeper: Keeper | None = None
        self._held: list[batches.Batch] = []
        self._running = Accumulator()
        self._marks: Marks = {}
        self._notes: list[str] = []
        self._cells = self._count = 0

    def snapshot(self, narrow: bool = False) -> Feed:
        """A copy that later batches leave alone. If `narrow`, frames keep only the columns in use, and
        those that serve only the search for dependence lose the names of their entities.
        """
        own = copy.copy(self)
        own._held, own._notes, own._marks = list(self._held), list(self._notes), dict(self._marks)
        own._running = Accumulator(list(self._running.parts))
        if narrow and self._held and self._held[0].frames:
            named = self._columns_in_use(structs.replace(self._settings, independent=True))
            own._held = batches.with_only(self._held, self._columns_in_use(self._settings), named)
        return own

    def _columns_in_use(self, settings: Settings) -> set[str]:
        inputs = self._inputs(self._held)
        with suppress(InputError):  # what stops these batches now will stop them later too
            if self._keeper:
                Kept.of(self._keeper, inputs, settings)
            else:
                summary_of(inputs, settings, self._running.like)
        tables = [each.table() for each in inputs.sources if each.is_tabular]
        needs_features = self._context.train or self._context.reference
        return {name for table in tables for name in (table.names if needs_features else table.loaded)}

    def update(self, truth: Any, pred: Any, data: dict[str, Any]) -> None:
        if unused := [role for role in (*CONTEXT, "baseline_col") if data.get(role) is not None]:
            raise InputError(
                f"update() takes no {unused[0]}=. Give train= and reference= to Evaluator(...), "
                "and baseline= to evaluate()."
            )
        self._count += 1
        data = {role: _as_rows(value) if role in ROLES else value for role, value in data.items()}
        if len(self._given.by) == 1 and not isinstance(data.get("by", ""), str | Mapping):
            data["by"] = self._named(data["by"])
        inputs, named, _ = prepare(_as_rows(truth), _as_rows(pred), data)
        values = [*(each.value for each in inputs.sources), *inputs.arrays.values()]
        if not values or any(each.path for each in inputs.sources):
            raise InputError(
                "update() takes arrays or frames, as in update(y_true, y_pred). Files go to evaluate()."
            )
        if not any(map(_has_rows, values)):
            return
        is_first = self._form is None
        settings = self._with(named) if is_first else self._settings
        keeper = keeper_for(inputs, settings, asked_in(settings)) if is_first else self._keeper
        is_held = keeper is None or keeper.waits_for_all(inputs, settings)
        batch = (
            batches.held(inputs, self._count, keeper is None, leaves_rows_out(settings)) if is_held else None
        )
        form = named, batch and batch.form
        if not is_first and form != self._form:
            raise InputError(
                f"batch {self._count} has other arguments than the first, or another number of scores in "
                "a row. Give the same ones each time."
            )
        if batch is not None:
            self._held.append(batch)
            self._cells += batch.cells
        elif keeper is not None:
            self._keep(keeper, inputs, settings)
        if is_first:
            self._settings, self._keeper, self._form = settings, keeper, form
            self._marks |= dict.fromkeys(
                filter(None, [os.urandom(16).hex(), batch and batch.mark()]), "An Evaluator"
            )
        self._tally_if_many()

    def merge(self, other: Feed) -> None:
        are_used = bool(self._marks and other._marks)
        ours, theirs = (each._settings if are_used else each._given for each in (self, other))
        require_alike(ours, theirs, ("this Evaluator", "the other"))
        for role in "train", "reference":
            if getattr(other._context, role) and not getattr(self._context, role):
                raise InputError(
                    f"Only the other Evaluator has {role}=, so its check would be lost. Give both."
                )
        if self._form and other._form and self._form[1] != other._form[1]:
            raise InputError("The two Evaluators were updated with different arguments. Give both the same.")
        marks, running = dict(self._marks), Accumulator(list(self._running.parts))
        add_marks(marks, other._marks)
        running.add_all(other._running.parts)
        if not self._marks and other._marks:
            self._settings = adopted(self._given, other._settings, "the other")
        if self._form is None:
            self._form, self._keeper = other._form, other._keeper
        self._marks, self._running = marks, running
        self._held, self._notes = self._held + other._held, self._notes + other._notes
        self._cells += other._cells
        self._tally_if_many()

    def result(self) -> Result:
        if self._running.parts or not self._held:
            evidence = self._shard().part.evidence(self._context, self._settings)
        else:
            task = self._keeper.name if self._keeper else self._settings.task
            with self._dropping_bad_batch():
                evidence = gather(self._inputs(self._held), structs.replace(self._settings, task=task))
        evidence.notes += self._notes
        return Result.of(assess(with_context(evidence))).written()

    def save(self, path: str | os.PathLike[str]) -> None:
        saved.save(self._shard(is_saved=True), path, self._context)

    def load(self, paths: list[str]) -> None:
        shard = saved.load_all(paths)
        self._settings = adopted(self._given, shard.settings, paths[0])
        self._running, self._marks = Accumulator([shard.part]), shard.marks

    def _named(self, by: Any) -> Any:
        """Values for the one slicing that the settings name."""
        are_names = by is None or (isinstance(by, list | tuple) and tuple(by) == self._given.by)
        return by if are_names else {self._given.by[0]: by}

    def _with(self, named: Settings) -> Settings:
        """The settings, with the columns that the first batch names."""
        changed = {
            name: value for name, each in options().items() if (value := getattr(named, name)) != each.default
        }
        known = {split_request(by)[0] for by in self._settings.by}
        changed["by"] = (
            *self._settings.by,
            *(by for by in named.by if by not in known and by not in self._settings.by),
        )
        return structs.replace(self._settings, **changed)

    def _keep(self, keeper: Keeper, inputs: Inputs, settings: Settings) -> None:
        inputs.arrays |= self._context.arrays
        try:
            self._running.add(Kept.of(keeper, inputs, settings))
        except InputError as error:
            raise InputError(f"batch {self._count}: {error}") from None

    def _inputs(self, held: list[batches.Batch]) -> Inputs:
        joined = batches.joined(held)
        return replace(
            joined,
            arrays=joined.arrays | self._context.arrays,
            train=self._context.train,
            reference=self._context.reference,
            described=self._context.described,
        )

    def _with_held(self, is_saved: bool = False) -> Accumulator:
        running = Accumulator(list(self._running.parts))
        if self._held:
            with self._dropping_bad_batch():
                inputs, keeper, settings = self._inputs(self._held), self._keeper, self._settings
                running.add(
                    Kept.of(keeper, inputs, settings)
                    if keeper
                    else summary_of(
                        inputs, settings, running.like, running.answers, reads_once=True, is_saved=is_saved
                    )
                )
        return running

    def _tally_if_many(self) -> None:
        """Whatever asks for the rows gets them, so that no check is lost to the size of the test set."""
        needs_rows = self._context.train or self._context.reference
        if self._cells > MOST_CELLS_HELD and self._keeper is None and not needs_rows:
            self._running, self._held, self._cells = self._with_held(), [], 0

    def _shard(self, is_saved: bool = False) -> Shard:
        running = self._with_held(is_saved)
        if not running.parts:
            raise InputError("There is nothing to evaluate yet. Call update() with a batch first.")
        return Shard(running.whole(), self._settings, self._marks)

    @contextmanager
    def _dropping_bad_batch(self) -> Iterator[None]:
        """A fault that shows only now costs its own batch, and no other."""
        try:
            yield
        except InputError as error:
            bad = [each for each in self._held if self._causes(each, error)]
            if not bad or self._keeper:
                raise
            self._held = [each for each in self._held if each is not bad[0]]
            self._notes.append(f"Batch {bad[0].number} was refused, and is left out.")
            raise InputError(f"{error} Batch {bad[0].number} is left out, and the others are kept.") from None

    def _causes(self, batch: batches.Batch, error: InputError) -> bool:
        """Whether the batch alone gives this error, and it is about that batch and not about any."""
        return self._complaint(batch) == str(error) != self._complaint(batch._replace(number=0))

    def _complaint(self, batch: batches.Batch) -> str | None:
        try:
            inputs = replace(batches.joined([batch]), partial=True)
            read_cases(inputs, self._settings, asked_in(self._settings), self._running.like)
        except InputError as error:
            return str(error)
        return None


def _as_rows(value: Any) -> Any:
    """A last batch of one row often comes squeezed to a scalar."""
    if getattr(value, "ndim", None) == 0:
        return value.reshape(1)
    return [value] if isinstance(value, int | float) else value


def _has_rows(value: Any) -> bool:
    try:
        return len(value) > 0
    except TypeError:
        return True
