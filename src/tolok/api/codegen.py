"""Write `keywords.py`, the types of each function's `**options`, from `Settings`.

Run `python -m tolok.api.codegen` after an option changes.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from tolok.api.arguments import DESCRIBING, ROLES, SYNONYMS
from tolok.common.families import TaskName
from tolok.common.settings import Option, Texts, options

FILE = Path(__file__).with_name("keywords.py")
HEAD = '''"""The keywords that each public function takes as `**options`.

`python -m tolok.api.codegen` writes this file from `Settings`. Do not edit it.
"""

# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict

from tolok.api.types import Column, Columns, Costs, Data, Entries, Estimator, FilePath, Label, Values
'''


class Keyword(NamedTuple):
    type: str
    description: str


Keywords = dict[str, Keyword]
NAMES = "str | Sequence[str]"

# The keywords that carry data, which only Python has.
DATA = {
    "data": Keyword("Data", "A frame or a file that holds the columns."),
    "score": Keyword("Columns", "The positive class's score, or a score for each class."),
    "grade": Keyword("Columns", "Each answer's grade."),
    "trusted": Keyword("Column", "Trusted grades for a random part of the answers, to correct the judge."),
    "weight": Keyword("Column", "How much each row matters."),
    "group": Keyword("Columns", "The unit of evidence, such as the patient."),
    "id": Keyword("Columns", "What names each case."),
    "time": Keyword("Column", "When each case happened."),
    "fold": Keyword("Column", "The fold of a cross-validation."),
    "lower": Keyword("Column", "The low end of a prediction interval."),
    "upper": Keyword("Column", "The high end of a prediction interval."),
}
# The options for which `settings_from` takes more than the type that `Settings` holds.
CONVERTED = {
    "task": "TaskName",
    "positive": "Label",
    "classes": "Label | Values",
    "ignore_label": "Label | Values",
    "grade_range": "str | Sequence[str | float]",
    "sigmas": "str | Values",
    "confidence": "float | str",
    "errors": "Costs",
    "target": "Entries",
    "accept": "Entries",
}
# The options for which `prepare` also takes data in memory.
IN_MEMORY = {
    "attributes": "Data",
    "baseline": "Data",
    "train": "Data",
    "reference": "Data",
    "names": "FilePath | Values",
    "by": "Columns",
}
# What `evaluate` spells out in its own signature.
NAMED = "score grade data task positive threshold metrics require rule weight group time fold id by"


def _written(kind: Any) -> str:
    """The source text of a type, without None."""
    if get_origin(kind) in (Union, UnionType):
        return " | ".join(_written(each) for each in get_args(kind) if each is not NoneType)
    if get_origin(kind) is Literal:
        return f"Literal{json.dumps(get_args(kind))}"
    if kind not in (str, int, float, bool):
        raise TypeError(f"An option of type {kind} needs an entry in CONVERTED.")
    return kind.__name__


def _keyword(option: Option) -> Keyword:
    if option.name in CONVERTED:
        kind = CONVERTED[option.name]
    elif option.is_path:
        kind = "FilePath | Sequence[FilePath]" if option.repeats else "FilePath"
    else:
        kind = NAMES if option.type == Texts else _written(option.type)
    description = option.description.replace(" Repeatable.", " It takes one or a list.")
    if option.default not in (None, ()) and isinstance(option.default, str | int | float):
        description += f" The default is `{json.dumps(option.default)}`." * (option.type is not bool)
    return Keyword(kind, description)


def _without(keywords: Keywords, names: str) -> Keywords:
    return {name: each for name, each in keywords.items() if name not in names.split()}


def _retyped(keywords: Keywords, types: Mapping[str, str]) -> Keywords:
    return keywords | {name: keywords[name]._replace(type=kind) for name, kind in types.items()}


def _with_synonyms(keywords: Keywords) -> Keywords:
    return keywords | {
        other: Keyword(keywords[name].type, f"Another name for `{name}`.")
        for other, name in SYNONYMS.items()
        if name in keywords
    }


def keywords_by_class() -> dict[str, tuple[str, Keywords]]:
    """Each class's docstring and keywords. A function's class lacks what it refuses or names itself."""
    settings = _without({name: _keyword(each) for name, each in options().items()}, "truth")
    plain = DATA | _retyped(settings, IN_MEMORY)
    every = _with_synonyms(plain)
    batch = {name: each for name, each in plain.items() if name in (*DATA, "by") or name.endswith("_col")}
    by_name = {
        name: NAMES if plain[name].type == "Columns" else "str" for name in (*ROLES, *DESCRIBING, "by")
    }
    evaluator = {
        "truth": Keyword("str", "The name of the truth's column."),
        "pred": Keyword("str", "The name of the predictions' column."),
    } | _with_synonyms(_retyped(plain, by_name))
    return {
        "Options": ("Every keyword that `evaluate`, `check` and `threshold` take.", every),
        "EvaluateOptions": ("The keywords that `evaluate` does not name itself.", _without(every, NAMED)),
        "CompareOptions": (
            "The keywords of `compare`, which has no targets and no separate baseline.",
            _without(every, "require target baseline baseline_col"),
        ),
        "PlanOptions": ("The keywords that `plan` does not name itself.", _without(every, "require")),
        "ModelOptions": (
            "The keywords of `evaluate_model`, whose estimator gives the data, the scores and the classes.",
            _without(_retyped(every, {"baseline": "Data | Estimator"}), "data score classes"),
        ),
        "EvaluatorOptions": (
            "The keywords of `Evaluator`: settings and column names, without those that need every row.",
            _without(evaluator, "data predictions baseline baseline_col find_slices scheduler save_tally"),
        ),
        "ScorerOptions": ("The keywords of `scorer`: settings, and no data.", _without(settings, "metric")),
        "BatchOptions": (
            "The keywords of `Evaluator.update`: a batch's data, and the names of its columns.",
            _without(_with_synonyms(batch), "baseline_col"),
        ),
    }


def _class(name: str, base: str, docstring: str, keywords: Keywords) -> str:
    fields = [f'    {key}: {kind} | None\n    """{text}"""\n' for key, (kind, text) in keywords.items()]
    return f'\n\nclass {name}({base}, total=False):\n    """{docstring}"""\n\n{"".join(fields)}'


def source() -> str:
    """The text of `keywords.py`. The keywords that most functions share are written once, in a base class."""
    classes = keywords_by_class()
    wide = [keywords for name, (_, keywords) in classes.items() if name != "BatchOptions"]
    shared = {name: each for name, each in wide[0].items() if all(own.get(name) == each for own in wide)}
    text = f"{HEAD}\nTaskName: TypeAlias = {_written(TaskName)}\n"
    text += _class("SharedOptions", "TypedDict", "The keywords that mean the same to every function.", shared)
    for name, (docstring, keywords) in classes.items():
        if shared.keys() <= keywords.keys():
            text += _class(name, "SharedOptions", docstring, _without(keywords, " ".join(shared)))
        else:
            text += _class(name, "TypedDict", docstring, keywords)
    return text


if __name__ == "__main__":
    FILE.write_text(source(), encoding="utf-8")
