"""The types of `**options` agree with the settings, and with what each function takes."""

import ast
import inspect
import subprocess
import sys

import pytest

import tolok
from tolok.api import codegen, keywords
from tolok.common.settings import options

TRUTH, PRED = [1, 0, 1, 0], [1, 0, 0, 0]
EVERY = keywords.Options.__optional_keys__


class Model:
    def predict(self, X):
        return PRED


def test_the_types_are_up_to_date():
    assert codegen.FILE.read_text(encoding="utf-8") == codegen.source(), "Run python -m tolok.api.codegen"


@pytest.mark.parametrize(
    ("function", "kind"),
    [(tolok.evaluate, "EvaluateOptions"), (tolok.check, "Options"), (tolok.plan, "PlanOptions")],
)
def test_every_option_is_a_parameter_or_a_keyword_and_not_both(function, kind):
    named, typed = inspect.signature(function).parameters.keys(), getattr(keywords, kind).__optional_keys__
    assert function.__annotations__["options"] == f"Unpack[{kind}]"
    assert named | typed >= EVERY | options().keys()
    assert not named & typed


@pytest.mark.parametrize("name", sorted(EVERY))
def test_every_typed_keyword_is_known(name):
    given = {name: "x", "data": {"y": TRUTH}, "unknown": 1}
    with pytest.raises(tolok.InputError, match="There is no option 'unknown'"):  # it names the first such
        tolok.evaluate(**given)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda **given: tolok.compare(TRUTH, [PRED, TRUTH], **given), keywords.CompareOptions),
        (lambda **given: tolok.evaluate_model(Model(), PRED, TRUTH, **given), keywords.ModelOptions),
        (tolok.Evaluator, keywords.EvaluatorOptions),
    ],
)
def test_what_a_type_leaves_out_is_refused(call, kind):
    values = {"find_slices": True, "require": "recall >= 50%", "target": {"require": "recall >= 50%"}}
    call()
    for name in EVERY - kind.__optional_keys__:
        with pytest.raises(tolok.InputError):
            call(**{name: values.get(name, "x")})


def test_a_type_checker_sees_every_name_of_the_package():
    imports = [
        node for node in ast.walk(ast.parse(inspect.getsource(tolok))) if isinstance(node, ast.ImportFrom)
    ]
    assert set(dir(tolok)) <= {each.asname or each.name for node in imports for each in node.names}


def test_the_types_are_not_imported_at_run_time():
    program = "import sys; from tolok import check, compare, plan, scorer, Evaluator; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "tolok.api.evaluate" in loaded
    assert not {"tolok.api.keywords", "tolok.api.types"} & set(loaded)
