"""Print a result and write its files."""

from tolok.api.result import Result
from tolok.cli.terminal import say


def deliver(result: Result, format: str) -> None:
    """The files come first, so that a verdict is never printed by a run that then fails."""
    say(_rendered(result.written(), format))


def _rendered(result: Result, chosen: str) -> str:
    if chosen == "json":
        return result.to_json()
    if chosen == "markdown":
        return result.to_markdown()
    from tolok.report.screen import Screen
    from tolok.report.text import to_text

    return to_text(result.record, Screen.of_stdout())
