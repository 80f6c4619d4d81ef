"""The `tolok` command."""

import errno
import gc
import io
import os
import sys

from tolok.cli.terminal import discard
from tolok.common.errors import InputError

BAD_INPUT = 2  # 1 means that the model failed, so nothing else may exit with it
INTERRUPTED = 130


def main() -> None:
    # Both are for start-up: Tolok has no use for BLAS threads, and imports make no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the locale, JSON and Markdown in a pipe are UTF-8
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    from cyclopts import CycloptsError, UnknownOptionError

    from tolok.cli.app import app
    from tolok.common import progress

    progress.enable()
    try:
        status = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except UnknownOptionError as error:
        return _complain(_misplaced(error.token.keyword or error.token.value, arguments[0]) or str(error))
    except (InputError, CycloptsError) as error:
        return _complain(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        return _complain("There is not enough memory for this input.")
    except Exception as error:
        # Whatever writes a file names it in an InputError, so this can only be standard output.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            discard(sys.stdout)
            return _complain(f"Cannot write to standard output: {error.strerror}.")
        import traceback

        traceback.print_exc()
        return _complain("This is a fault in Tolok, and no verdict was reached. Please report it.")
    return status or 0


def _misplaced(typed: str, command: str) -> str | None:
    """The message for an option that belongs to another command, if it does.

    A real option given to the wrong command is no typing mistake.
    """
    from tolok.common.settings import options

    flag = typed.partition("=")[0]
    if any(flag == f"--{each.key}" and each.group != "Project" for each in options().values()):
        return f"`tolok {command}` does not take {flag}. It is an option of `tolok check`."
    return None


def _complain(message: str) -> int:
    from tolok.common.wording import printable

    try:
        print("error:", *map(printable, message.splitlines()), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)
    return BAD_INPUT
