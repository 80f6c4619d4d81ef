"""`tolok init`."""

import os
import re
import shlex
import sys
from contextlib import suppress
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from tolok.cli.options import GROUPS, takes
from tolok.cli.prompts import Prompts
from tolok.cli.starter.brief import Brief, cost_of, reading
from tolok.cli.starter.writing import balance, predictions_of, to_toml
from tolok.cli.terminal import say
from tolok.common.errors import InputError
from tolok.common.settings import READING, settings_from
from tolok.core.guide import Costly
from tolok.engine.checklist import questions
from tolok.io.config import FILE, load
from tolok.report.screen import paragraph, plain_table
from tolok.tasks.catalogue import guide

ANSWERS = Group("Answers", sort_key=-1, help="On a terminal, those that you leave out are asked.")
PROPORTION = re.compile(r"(accuracy|precision|recall|specificity)\b")  # `plan` needs no data for these
WELCOME = "A few questions define success for your model. Press Enter to take a [default] or to skip one."


def answer(text: str, metavar: str | None = "TEXT", **more: Any) -> Parameter:
    return Parameter(help=text, group=ANSWERS, metavar=metavar, **more)


@takes(*READING, "require", "train", without=("config", "no_config"))
def init(
    data: Annotated[str | None, Parameter(help="Predictions or labelled data, if there are any yet.")] = None,
    /,
    *,
    goal: Annotated[str | None, answer("What success means, in a sentence.")] = None,
    costly: Annotated[Costly | None, answer("The error that hurts more.", None)] = None,
    balance: Annotated[Literal["balanced", "rare"] | None, answer("Whether a class is rare.", None)] = None,
    minimum: Annotated[str | None, answer("The limit for the recommended metric.", "LIMIT")] = None,
    counter_minimum: Annotated[str | None, answer("The limit for its counter-target.", "LIMIT")] = None,
    k: Annotated[
        int | None, answer("How many items of a list people see.", "K", name=["--top-k", "--k"])
    ] = None,
    why: Annotated[str | None, answer("Why that metric, in your own words.")] = None,
    false_negative: Annotated[str | None, answer("What happens after a miss.")] = None,
    false_positive: Annotated[str | None, answer("What happens after a false alarm.")] = None,
    false_negative_cost: Annotated[str | None, answer("A miss's cost.", "NUMBER")] = None,
    false_positive_cost: Annotated[str | None, answer("A false alarm's cost.", "NUMBER")] = None,
    testing: Annotated[str | None, answer("How the model is tested.")] = None,
    data_source: Annotated[str | None, answer("Where the test data comes from.")] = None,
    revise_when: Annotated[str | None, answer("When the metric would be revised.")] = None,
    no_input: Annotated[bool, answer("Ask nothing.", None, negative=(), show_default=False)] = False,
    config: Annotated[
        str, Parameter(help="The file to write.", group=GROUPS["Output"], metavar="PATH")
    ] = FILE,
    **given: Any,
) -> None:
    from tolok.cli.starter.interview import complete  # it loads Polars, which `tolok --help` need not

    if os.path.lexists(config):
        raise _exists(config)
    if k is not None and k < 1:
        raise InputError("--top-k is a whole number from 1 up.")
    stated = {"predictions": data, "goal": goal, "testing": testing, "data_source": data_source}
    given |= {name: value for name, value in (stated | {"revise_when": revise_when}).items() if value}
    settings = settings_from(given)
    costs = {"false-negative": false_negative_cost, "false-positive": false_positive_cost}
    brief = Brief(
        {name: getattr(settings, name) for name in given},
        costly=costly,
        is_rare=balance and balance == "rare",
        k=k,
        limits=[minimum, counter_minimum],
        why=why,
        means={"false-negative": false_negative, "false-positive": false_positive},
        costs={name: cost_of(cost) for name, cost in costs.items() if cost is not None},
    )
    asker = None if no_input or not (sys.stdin and sys.stdin.isatty()) else Prompts()
    if asker is not None:
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` the arrow keys)
        say(paragraph(WELCOME, indent=""))
    complete(brief, asker)
    _write(config, to_toml(brief, os.path.dirname(config)))
    say("\n" * (asker is not None) + _summary(brief, config))


def _exists(path: str) -> InputError:
    return InputError(
        f"{path} exists already, and is left as it is. Edit it, or write another with --config."
    )


def _write(path: str, text: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        if os.path.lexists(path) and isinstance(error, FileExistsError):
            raise _exists(path) from None
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _summary(brief: Brief, path: str) -> str:
    targets = brief.targets()
    parts = [f"Wrote {path}."]
    if brief.is_ready or brief.labelled_file:
        parts.append(reading(brief))
    elif truth := brief.options.get("truth"):
        parts.append(f"The truth is {truth}.")
    text = paragraph(" ".join(parts), indent="") + "\n"
    text += plain_table(["target", "why"], [[each.require, each.why or ""] for each in targets]) + "\n"
    if any(each.is_guess for each in targets):
        text += paragraph(
            "A limit that you did not give is only a value to start from. Set your own in the file."
        )
    apart = brief.options.get("train") and "The first check will tell."
    items = questions(load(path, {})[0], balance(brief), apart)
    if left := [each.question for each in items if each.answer is None]:
        text += paragraph("Still open, and marked in the file:")
        text += "".join(paragraph(question, indent="    ") for question in left)
    return text + "\n" + paragraph(_next_step(brief, path), indent="")


def _next_step(brief: Brief, path: str) -> str:
    config = "" if path == FILE else f" --config {shlex.quote(path)}"
    if brief.is_ready:
        return f"Next: run `tolok check{config}` for the verdict."
    kind = guide(brief.task or "binary")
    layout = kind.layout.replace("truth and", f"{brief.options.get('truth_col') or 'truth'} and")
    truth = " Name the truth's file under [data]." * (kind.truth_apart and not brief.options.get("truth"))
    if truth and os.path.exists(brief.options.get("predictions") or ""):
        return f"Next: name the truth's file under [data] in {path}. Then run `tolok check{config}`."
    can_plan = kind.has_classes and all(PROPORTION.match(each.require) for each in brief.targets())
    plan = f" Until then, `tolok plan{config}` says how many test cases to collect." * can_plan
    save = f"Next: save the predictions as {predictions_of(brief)}: {layout}.{truth}"
    return f"{save} Then run `tolok check{config}`.{plan}"
