"""Ask questions on a terminal."""

from collections.abc import Callable
from typing import Any

from tolok.cli.terminal import say
from tolok.common.errors import InputError
from tolok.common.wording import printable
from tolok.report.screen import paragraph


class Prompts:
    def tell(self, text: str) -> None:
        say("\n" + paragraph(text, indent=""))

    def ask(self, question: str, default: str | None = None, check: Callable[[str], Any] = str) -> Any:
        self.tell(question)
        return self._answer(default, check)

    def choose(self, question: str, choices: dict[Any, str], default: Any = ...) -> Any:
        """Ask for one of the choices, by its number or by the start of its words."""
        keys = list(choices)

        def chosen(text: str) -> int:
            if text in map(str, range(1, len(keys) + 1)):
                return int(text) - 1
            fits = [
                at
                for at, key in enumerate(keys)
                if text.casefold() in _spellings(key, choices[key], len(text))
            ]
            if len(fits) != 1:
                raise InputError(f"Type a number from 1 to {len(keys)}.")
            return fits[0]

        self.tell(question)
        say("".join(paragraph(f"{at}. {words}") for at, words in enumerate(choices.values(), 1)))
        while (at := self._answer(str(keys.index(default) + 1) if default in keys else None, chosen)) is None:
            say(paragraph(f"This one cannot be left open. Type a number from 1 to {len(keys)}."))
        return keys[at]

    def _answer(self, default: str | None, check: Callable[[str], Any]) -> Any:
        while True:
            try:
                text = input(f"[{printable(default)}] > " if default else "> ").strip() or default
                return check(text) if text else None
            except InputError as error:
                say(paragraph(str(error)))
            except EOFError:
                say("\n")
                raise InputError("The input ended, so nothing was written.") from None


def _spellings(key: Any, words: str, length: int) -> tuple[str, str]:
    return str(key).casefold(), words[:length].casefold()
