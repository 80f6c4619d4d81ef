"""Run work that releases the GIL on every core. Results never depend on how many there are."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
SPAN = 1 << 18
LEAD = 4  # results that `ahead` keeps ready

_worker = threading.local()
_orphaned = False


def in_parallel(work: Callable[[Item], Done], items: Iterable[Item], rows: int = SPAN) -> list[Done]:
    """`work` of each item, in order. No thread outlives the call, so a later fork is safe.

    Work on fewer `rows` than a span is not worth a thread.
    """
    items = list(items)
    if len(items) < 2 or rows < SPAN or CORES < 2 or getattr(_worker, "busy", False):
        return [work(item) for item in items]
    waiting, done = deque(enumerate(items)), {}
    errors: dict[int, BaseException] = {}

    def serve() -> None:
        _worker.busy = True  # work that this work starts stays on its thread
        with suppress(IndexError):  # nothing is left
            while not errors:
                at, item = waiting.popleft()
                try:
                    done[at] = work(item)
                except BaseException as error:  # a panic in Rust is no Exception
                    errors[at] = error

    # Plain threads, since importing `concurrent.futures` takes as long as a pass over millions of rows.
    helpers = [threading.Thread(target=serve) for _ in range(min(CORES, len(items)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        serve()
    finally:
        waiting.clear()
        _worker.busy = False
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
    if errors:
        raise errors[min(errors)]
    return [done[at] for at in range(len(items))]


@contextmanager
def ahead(work: Callable[[Item], Done], items: Sequence[Item]) -> Iterator[Iterator[Done]]:
    """`work` of each item in turn, done on another thread while the caller uses the earlier results."""
    if len(items) < 2 or CORES < 2:
        yield map(work, items)
        return
    from queue import SimpleQueue

    wanted: SimpleQueue[int] = SimpleQueue()  # places in `items`; one past them ends the thread
    done: SimpleQueue[Done | BaseException] = SimpleQueue()

    def serve() -> None:
        try:
            while (at := wanted.get()) < len(items):
                done.put(work(items[at]))
        except BaseException as error:
            done.put(error)

    def result(at: int) -> Done:
        wanted.put(at + LEAD)
        if isinstance(found := done.get(), BaseException):
            raise found
        return found

    helper = threading.Thread(target=serve)
    helper.start()
    try:
        for at in range(LEAD):
            wanted.put(at)
        yield map(result, range(len(items)))
    finally:
        wanted.put(len(items))
        helper.join()


def spans(length: int, size: int = SPAN) -> list[slice]:
    """Cut `length` rows into runs whose bounds do not depend on the machine."""
    return [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)]


def polars_is_orphaned() -> bool:
    """Whether this process is a fork of one that had loaded Polars or vl-convert, whose threads it lacks."""
    return _orphaned


def _note_fork() -> None:
    global _orphaned
    _orphaned = "polars" in sys.modules or "vl_convert" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
