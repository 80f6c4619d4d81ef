"""Give a command the options that `Settings` declares."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Group, Parameter

from tolok.api.arguments import prepare
from tolok.common.settings import Option, Settings, options
from tolok.io.config import FILE
from tolok.io.inputs import Inputs

Command = TypeVar("Command", bound=Callable[..., Any])

ORDER = (
    "Targets",
    "Metrics",
    "Data",
    "Output",
    "Slices",
    "Context",
    "Record",
    "Intervals",
    "Scale",
    "Columns",
    "Ranking",
    "Detection",
    "Graded",
)
METAVARS = {
    "require": "TARGET",
    "metric": "NAME",
    "by": "COLUMN",
    "positive": "LABEL",
    "ignore_label": "LABEL",
    "classes": "LABEL",
    "show": "TABLE",
    "scheduler": "ADDRESS",
    "grade_range": "LOW,HIGH",
    "export": "TABLE=FILE",
}
METAVARS |= dict.fromkeys(("threshold", "baseline_threshold", "confidence", "min_relevance"), "NUMBER")
GROUPS = {name: Group(name, sort_key=at) for at, name in enumerate(ORDER)}

PlainFormat = Annotated[Literal["text", "json"], Parameter(help="What to print.", group=GROUPS["Output"])]


def takes(*wanted: str, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add options, by group or by name, in place of `**given`. Only those that were typed arrive in it."""

    def decorate(command: Command) -> Command:
        own = [
            each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD
        ]
        added = [
            _parameter(each)
            for each in options().values()
            if {each.group, each.name} & set(wanted) and each.name not in without
        ]
        parameters = [*own, *added, *(each for each in CONFIG if each.name not in without)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def prepared(predictions: str | None, given: dict[str, Any]) -> tuple[Inputs, Settings, list[str]]:
    """The command line over the `tolok.toml` that it names, or over the one in this folder."""
    config = config_of(given)
    return prepare(None, None, {**given, "predictions": predictions}, config)


def config_of(given: dict[str, Any]) -> str | None:
    """Takes `--config` and `--no-config` out of `given`."""
    config, ignored = given.pop("config", None), given.pop("no_config", False)
    return FILE if config is None and not ignored and Path(FILE).is_file() else config


def _keyword(name: str, kind: Any, default: Any, **display: Any) -> inspect.Parameter:
    annotation = Annotated[kind, Parameter(**display)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parameter(option: Option) -> inspect.Parameter:
    display: dict[str, Any] = {"help": option.description, "group": GROUPS[option.group]}
    display |= {"show_default": bool(option.default), "negative": None if option.default is True else ()}
    display["metavar"] = METAVARS.get(option.name) or (
        "PATH" if option.is_path else "COLUMN" if option.name.endswith("_col") else None
    )
    if option.repeats:
        return _keyword(option.name, list[str] | None, None, json_list=False, **display)
    # Numbers are left to `Settings`, which also takes 95%.
    is_number = option.type in (float, float | None)
    return _keyword(option.name, str | None if is_number else option.type, option.default, **display)


CONFIG = [
    _keyword(
        "config", str | None, None, help=f"The settings; by default {FILE}, if present.", group=GROUPS["Data"]
    ),
    _keyword(
        "no_config",
        bool,
        False,
        help=f"Ignore {FILE}.",
        group=GROUPS["Data"],
        negative=(),
        show_default=False,
    ),
]
