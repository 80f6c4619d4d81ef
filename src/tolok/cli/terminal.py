"""Write to standard output, whatever is or is no longer on the other end."""

import os
import shutil
import sys
from typing import Any, Protocol, TextIO


def say(text: str) -> None:
    """Print the text. A closed pipe must not change the exit status, which is the verdict."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        discard(sys.stdout)


def discard(stream: TextIO) -> None:
    """Send what is left of a stream that cannot be written to nowhere, or it would fail again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Answer(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def say_plain(answer: Answer, format: str) -> None:
    """Print something that has a text form and a `to_dict`."""
    from tolok.common.wording import printable
    from tolok.report.data import to_json

    lines = map(printable, str(answer).splitlines())
    say(to_json(answer.to_dict()) if format == "json" else "\n".join(lines) + "\n")


def columns() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 110)
