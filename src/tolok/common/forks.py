"""Keep calls safe after a fork.

Polars' threads do not survive a fork, and a child that uses it then waits for them for ever. So in a child
of a process that had loaded Polars, a call that may need it runs in a fresh interpreter instead.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from tolok.common import parallel
from tolok.common.errors import InputError
from tolok.common.settings import options

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def run_safely(
    data: list[Any] | None, function: Callable[..., Answer], *arguments: Any, **keywords: Any
) -> Answer:
    """Call the function. If its `data` are known and all arrays of numbers, it needs no Polars."""
    if parallel.polars_is_orphaned() and (data is None or not all(map(_is_numbers, data))):
        return _in_fresh_interpreter(function, arguments, keywords)
    return function(*arguments, **keywords)


def fork_safe(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """`run_safely` for one of Tolok's public functions."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        if not parallel.polars_is_orphaned():
            return function(*arguments, **keywords)
        defaults = function.__defaults__ or ()  # such as a tolok.toml, which may name files
        given = [*arguments, *defaults, *(each for name, each in keywords.items() if not _is_setting(name))]
        data = [each for each in given if each is not None]
        if data and all(map(_is_numbers, data)):
            return function(*arguments, **keywords)
        return _in_fresh_interpreter(call, arguments, keywords)

    return call


def _is_setting(name: str) -> bool:
    """Whether a keyword can bring no data, neither in memory nor as a path to read."""
    option = options().get("metric" if name == "metrics" else name)
    return (
        option is not None and name != "by" and (not option.is_path or option.group in ("Output", "Record"))
    )


def _pickled(value: Any) -> bytes:
    """Whole: a result keeps its rows, which a plain pickle leaves out."""
    import io
    import pickle

    class Whole(pickle.Pickler):
        def reducer_override(self, each: Any) -> Any:
            return each.reduce_whole() if hasattr(type(each), "reduce_whole") else NotImplemented

    Whole(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def _is_numbers(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "kind", "O") in "biuf"


def _in_fresh_interpreter(*job: Any) -> Any:
    import pickle
    import subprocess

    program = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"
    done = subprocess.run(
        [sys.executable, "-c", program], input=_pickled(job), stdout=subprocess.PIPE, check=True
    )
    answer = pickle.loads(done.stdout)
    if isinstance(answer, InputError):
        raise answer
    return answer


def serve() -> None:
    """The other end of `_in_fresh_interpreter`."""
    import pickle

    function, arguments, keywords = pickle.load(sys.stdin.buffer)
    try:
        answer = function(*arguments, **keywords)
    except InputError as error:
        answer = error
    sys.stdout.buffer.write(_pickled(answer))
