"""`tolok.Evaluator`: one result from many batches, processes or jobs."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from tolok.api.arguments import prepare
from tolok.api.evaluate import refuse_bad_outputs
from tolok.api.feed import Feed
from tolok.api.result import Result
from tolok.common import parallel
from tolok.common.errors import InputError
from tolok.common.forks import fork_safe
from tolok.core.targets import asked_in
from tolok.io.inputs import Source
from tolok.scale.gather import refuse_what_needs_rows
from tolok.scale.mergers import require_known
from tolok.scale.paths import paths_of

if TYPE_CHECKING:
    from tolok.api.keywords import BatchOptions, EvaluatorOptions
    from tolok.api.types import Data, FilePath, Label

MOST_BYTES_WAITING = 32 << 20


class Evaluator:
    """Takes a test set in batches, and gives the result that `evaluate` would give for all of them.

    It can be updated from several threads, pickled, merged, and saved to a file that holds no pickle.

    Args:
        **options: The settings among `Options`, such as `task`, `metrics`, `positive` and `require`, and the
            names of columns. The data goes to `update`. There is no `baseline` and no `find_slices`.
    """

    def __init__(self, **options: Unpack[EvaluatorOptions]) -> None:
        settings: dict[str, Any] = dict(options)
        for role in "truth", "pred":
            if isinstance(settings.get(role), str):
                settings[f"{role}_col"] = settings.pop(role)
        context, given, _ = prepare(None, None, settings)
        if context.sources or context.attributes or context.arrays.keys() - {"names"}:
            raise InputError("An Evaluator takes settings and column names. Give the data to update().")
        if given.scheduler or given.save_tally:
            raise InputError("An Evaluator runs in this process, and is saved with save().")
        refuse_what_needs_rows(context, given, "An Evaluator")
        refuse_bad_outputs(context, given)
        require_known(asked_in(given), given.task)
        self._start = context, given
        self._lock = threading.RLock()
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            feed = self._feed.snapshot(narrow=not parallel.polars_is_orphaned())
            return vars(self) | {"_feed": feed, "_waiting": list(self._waiting), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def reset(self) -> None:
        """Forget every batch, as at the start of an epoch."""
        with self._lock:
            self._feed = Feed(*self._start)
            # After a fork the work is done in a fresh interpreter, so batches wait until that is worth it.
            self._waiting: list[bytes] = []
            self._bytes = 0

    def update(
        self,
        truth: Data | Label | None = None,
        pred: Data | Label | None = None,
        **data: Unpack[BatchOptions],
    ) -> None:
        """Add a batch, with `evaluate`'s keywords for data: `score`, `data`, `weight`, `group`, `id`, `by`.

        The values are copied. A batch that is refused leaves the earlier ones as they were.
        """
        with self._lock:
            if not self._waiting and not parallel.polars_is_orphaned():
                self._feed.update(truth, pred, dict(data))
                return
            self._waiting.append(pickle.dumps((truth, pred, data)))
            self._bytes += len(self._waiting[-1])
            if self._bytes > MOST_BYTES_WAITING:
                self._call(None)

    def merge(self, *others: Evaluator) -> Self:
        """Take in what other Evaluators have seen, and return this one. They stay as they are."""
        for other in others:
            if not isinstance(other, Evaluator):
                raise InputError(f"merge() takes Evaluators, not {type(other).__name__}.")
            with other._lock:  # never both locks at once, since two threads may merge in opposite ways
                if other._waiting:
                    other._call(None)
                theirs = other._feed.snapshot()
            self._call(Feed.merge, theirs)
        return self

    def result(self) -> Result:
        """The result of every batch so far. More may follow."""
        return self._call(Feed.result)

    def save(self, path: FilePath) -> None:
        """Write a .tally file, which `Evaluator.load`, `tolok eval` and `tolok check` merge with others."""
        self._call(Feed.save, path)

    @classmethod
    def load(cls, *paths: FilePath, **options: Unpack[EvaluatorOptions]) -> Self:
        """Merge saved tallies. They bring their own settings, to which `options` may add targets."""
        evaluator, found = cls(**options), paths_of(Source(list(map(Path, paths)), "data"))
        if not found:
            raise InputError("Name at least one .tally file.")
        evaluator._call(Feed.load, found)
        return evaluator

    def _call(self, method: Callable[..., Any] | None, *arguments: Any) -> Any:
        with self._lock:
            self._feed, answer, error = _caught_up(self._feed, self._waiting, method, arguments)
            self._waiting, self._bytes = [], 0
        if error is not None:
            raise error
        return answer


@fork_safe
def _caught_up(
    feed: Feed, waiting: list[bytes], method: Callable[..., Any] | None, arguments: tuple[Any, ...]
) -> tuple[Feed, Any, InputError | None]:
    """The feed comes back beside any error, since it may have changed in another process."""
    errors = []
    for batch in waiting:
        try:
            feed.update(*pickle.loads(batch))
        except InputError as error:
            errors.append(str(error))
    if errors:
        return feed, None, InputError(" ".join(list(dict.fromkeys(errors))[:5]))
    try:
        return feed, method and method(feed, *arguments), None
    except InputError as error:
        return feed, None, error
