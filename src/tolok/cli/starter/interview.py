"""Fill in a brief: from its data file and, if there is someone to ask, from their answers."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Protocol

from tolok.cli.starter import survey
from tolok.cli.starter.brief import COLUMNS, Brief, cost_of, reading
from tolok.common.errors import InputError, listing, quoted
from tolok.common.families import FOLDERS
from tolok.core.guide import Advice
from tolok.io.columns.roles import named_column
from tolok.io.readers.table import Table
from tolok.tasks.catalogue import guide

WORRIES = {
    "false-negative": "a false negative",
    "false-positive": "a false positive",
    "large-errors": "one large error is worse than several small ones",
    "neither": "they cost about the same",
}


class Asker(Protocol):
    """Whoever is at the terminal."""

    def tell(self, text: str) -> None: ...

    def ask(self, question: str, default: str | None = None, check: Callable[[str], Any] = str) -> Any:
        """What `check` makes of the answer, or None for no answer. An `InputError` asks again."""

    def choose(self, question: str, choices: dict[Any, str], default: Any = ...) -> Any: ...


def complete(brief: Brief, asker: Asker | None) -> None:
    """Whatever an option has settled is not asked."""
    options = brief.options
    if asker and "goal" not in options:
        options["goal"] = asker.ask("What is success, in a sentence?")
    if asker and "predictions" not in options:
        question = "Is there a file of predictions, or of labelled data, yet? Give its name."
        options["predictions"] = asker.ask(question, check=_existing)
    if options.get("predictions") and os.path.exists(options["predictions"]):
        _look_at_data(brief, asker)
    if asker is not None:
        _about_the_task(brief, asker)
        _about_errors(brief, asker)
        _about_targets(brief, asker)
        _about_testing(brief, asker)
    elif brief.task is None and not options.get("require"):
        missing = (
            f"{options['predictions']} does not exist yet, and there" if "predictions" in options else "There"
        )
        raise InputError(
            f"{missing} is no terminal to ask on. Give a data file, or say what the model predicts with "
            f"--task ({', '.join(FOLDERS)}). `tolok init --help` lists the other answers."
        )


def _existing(path: str) -> str:
    path = os.path.expanduser(path.strip("'\""))  # a file dropped on a terminal comes in quotes
    if not os.path.exists(path):
        raise InputError(f"There is no {quoted(path)} here. Try again, or press Enter to go on without.")
    return path


def _look_at_data(brief: Brief, asker: Asker | None) -> None:
    given = dict(brief.options)
    try:
        survey.read_predictions(brief)
    except InputError:
        table = survey.table_in(brief)
        if table is None or survey.looks_ranked(table) or (brief.task and guide(brief.task).truth_apart):
            return _with_truth_apart(brief, asker, table)
        if "truth" in given:
            raise
    else:
        if asker is None:
            return None
        asker.tell(reading(brief))
        if asker.choose("Is that right?", {True: "yes", False: "no"}, True):
            return None
        brief.options, brief.is_ready, brief.shares = given, False, {}
        given["task"] = _task(asker)
        if guide(given["task"]).truth_apart or (table := survey.table_in(brief)) is None:
            return None
    return _from_columns(brief, asker, table)


def _with_truth_apart(brief: Brief, asker: Asker | None, table: Table | None) -> None:
    options = brief.options
    options.setdefault("task", "detection" if table is None else "ranking")
    is_scored = "truth" in options or survey.is_scored(brief, table)
    if asker and "truth" not in options:
        skip = "there is none yet" if is_scored else "this file is the truth"
        question = f"This looks like {brief.task}. Where is the truth? (Enter, if {skip}.)"
        options["truth"] = asker.ask(question, check=_existing)
    if options.get("truth"):
        survey.read_predictions(brief)
    elif not is_scored:
        options["truth"] = options.pop("predictions")


def _from_columns(brief: Brief, asker: Asker | None, table: Table) -> None:
    options = brief.options
    options |= {name: value for name, value in survey.guess_columns(table, options).items() if value}
    while True:
        if asker is not None:
            _ask_columns(brief, asker, table)
        try:
            return _read_columns(brief, asker, table)
        except InputError as error:
            if asker is None:
                raise
            asker.tell(str(error))
            options.pop("positive", None)
            options["task"] = _task(asker)


def _read_columns(brief: Brief, asker: Asker | None, table: Table) -> None:
    options = brief.options
    if not options.get("truth_col"):
        raise InputError(
            f"No column of {table.name} looks like the truth. Name it with --truth-col, or give its file "
            f"with --truth. The columns are {listing(table.names, 12)}."
        )
    task = brief.task
    survey.read_truth(brief, table)
    if asker is not None:
        _about_the_positive(brief, asker)
    if options.get("pred_col") or options.get("score_col"):
        options["task"] = task  # the predictions may hold a further class
        survey.read_predictions(brief)
    else:
        brief.labelled_file = options.pop("predictions")


def _ask_columns(brief: Brief, asker: Asker, table: Table) -> None:
    def column(text: str) -> str | None:
        return None if text == "-" else named_column(table, text, "as typed")

    asker.tell(f"The columns of {table.name} are {listing(table.names, 30)}.")
    for option, role in COLUMNS.items():
        guess = brief.options.get(option)
        if option == "score_col" and guess and len(guess) > 1:
            continue
        guess = guess[0] if option == "score_col" and guess else guess
        none = "" if option == "truth_col" else ' ("-" for none.)' if guess else " (Enter for none.)"
        name = asker.ask(f"Which column is {role}?{none}", guess, column)
        brief.options[option] = [name] if name and option == "score_col" else name


def _task(asker: Asker) -> Any:
    return asker.choose("What does the model predict?", {name: guide(name).predicts for name in FOLDERS})


def _about_the_task(brief: Brief, asker: Asker) -> None:
    task = brief.options["task"] = brief.task or _task(asker)
    _about_the_positive(brief, asker)
    if guide(task).has_classes and brief.has_rare_class is None:
        choices = {False: "yes, roughly", True: "no, one is rare (a quarter of the cases, or fewer)"}
        brief.is_rare = asker.choose("Are the classes balanced?", choices, False)
    if guide(task).has_lists and brief.k is None:
        brief.k = asker.ask("How many items of a list do people see?", "10", _length)


def _length(text: str) -> int:
    if not (text.isdecimal() and 0 < len(text.lstrip("0")) < 8):
        raise InputError("Type a whole number, like 10.")
    return int(text)


def _about_the_positive(brief: Brief, asker: Asker) -> None:
    if (
        brief.task is None
        or not guide(brief.task).has_positive
        or brief.positive
        or "positive" in brief.options
    ):
        return
    if brief.shares:
        choices = {name: name for name in brief.shares} | {None: "neither: both matter alike"}
        brief.options["positive"] = asker.choose("Which class is the model meant to find?", choices)
    else:
        question = "What is the class to find called in the data? (Enter, if it is 1, true or yes.)"
        brief.options["positive"] = asker.ask(question)


def _about_errors(brief: Brief, asker: Asker) -> None:
    kind = guide(brief.options["task"])
    for name, meaning in (("false-negative", kind.false_negative), ("false-positive", kind.false_positive)):
        if not brief.means.get(name):
            brief.means[name] = asker.ask(f"What happens after {WORRIES[name]} ({meaning})?")
    has_sides = brief.positive or len(brief.shares) != 2
    if brief.costlier is not None or not kind.worries or not has_sides:
        return
    choices = {each: WORRIES[each] for each in (*kind.worries, "neither")}
    brief.costly = asker.choose("Which is the costly error?", choices, "neither")
    if kind.has_positive and brief.costly in brief.means and not any(brief.costs.values()):
        times = asker.ask("About how many times as costly as the other is it?", check=cost_of)
        brief.costs = {name: times if name == brief.costly else 1.0 for name in brief.means} if times else {}


def _about_targets(brief: Brief, asker: Asker) -> None:
    if brief.options.get("require"):
        return
    for at, advice in enumerate(brief.advice()):
        brief.limits += [None] * (at + 1 - len(brief.limits))
        if brief.limits[at] is None:
            asker.tell(f"{'Also limit' if at else 'Recommended:'} {advice.metric}. {advice.why}.")
            brief.limits[at] = _limit(brief, asker, advice)


def _limit(brief: Brief, asker: Asker, advice: Advice) -> str | None:
    def limit(text: str) -> str:
        brief.require(advice, text)
        return text

    end = "lowest" if advice.sign == ">=" else "highest"
    return asker.ask(f"What is the {end} {advice.metric} that you would accept?", advice.limit, limit)


def _about_testing(brief: Brief, asker: Asker) -> None:
    questions: dict[str, tuple[str, Callable[[str], Any]]] = {
        "testing": ("How is the model tested? (Such as: on a held-out fifth of the cases.)", str),
        "data_source": ("Where does the test data come from?", str),
        "train": (
            "Is there a file of the training data? With its name, every check looks for leaks.",
            _existing,
        ),
        "revise_when": ("When would you revise the metric?", str),
    }
    for option, (question, check) in questions.items():
        if option not in brief.options:
            brief.options[option] = asker.ask(question, check=check)
