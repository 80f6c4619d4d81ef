"""Markdown, JUnit and JSON, each read back by an independent parser."""

import json
import tomllib
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml
from markdown_it import MarkdownIt

import tolok
from tests.report.results import DEGENERATE, EVERY, LABELS, awkward, screening
from tolok.common.wording import printable
from tolok.report.grids import Grid
from tolok.report.junit import to_junit
from tolok.report.markdown import _paragraph, _table
from tolok.report.schemas import SCHEMAS

ROOT = Path(__file__).parents[2]
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|&~#$!-+=:/.@ 1a\n", "&lt;", "<b>", "http://", "<= "]


def texts(markdown):
    """Each block's text, which must hold no markup."""
    blocks = [token.children for token in MARKDOWN.parse(markdown) if token.type == "inline"]
    assert {child.type for children in blocks for child in children} <= {"text"}
    return ["".join(child.content for child in children).replace("\u200b", "") for children in blocks]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool))
def test_any_text_renders_as_itself_in_markdown(text):
    assert texts(_paragraph(text)) == [printable(text)]
    assert texts(_table(Grid(["a", "b"], [[text, "c"]]))) == ["a", "b", printable(text), "c"]


def test_markdown_keeps_labels_and_opens_with_the_verdict():
    markdown = awkward().to_markdown().replace("**Next:**", "").replace("**Note:**", "")
    assert {printable(label.strip()) for label in LABELS} <= set(texts(markdown))
    assert screening().to_markdown().startswith("## INCONCLUSIVE: There are too few")


def test_markdown_notifies_nobody_and_links_nowhere():
    assert _paragraph("@team precision@10 https://a.b") == "@&#8203;team precision@10 https\\://a.b"


def cases(result):
    (suite,) = JUnitXml.fromstring(to_junit(result.record).encode())
    return suite, list(suite)


def test_junit_has_a_case_per_target_and_only_a_pass_passes():
    suite, (recall, specificity) = cases(screening())
    assert (suite.tests, suite.failures, suite.errors) == (2, 1, 0)
    assert specificity.is_passed and recall.name == "recall >= 95%"
    (failure,) = recall.result
    assert isinstance(failure, Failure) and failure.type == "inconclusive" and "51/53" in failure.message


def test_an_invalid_test_passes_no_junit_case():
    result = tolok.evaluate([0] * 990 + [1] * 10, [0] * 1000, require="accuracy >= 95%")
    assert result.verdict == "invalid" and isinstance(cases(result)[1][0].result[0], Error)


def test_labels_stay_text_in_junit():
    assert cases(awkward())[1][1].name == f"accuracy >= 50% per {LABELS[0]}"


def published(name):
    return json.loads((ROOT / "docs" / "schemas" / name).read_text("utf-8"))


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schemas_are_current(name):
    jsonschema.Draft202012Validator.check_schema(published(name))
    current = json.loads(json.dumps(SCHEMAS[name]()))
    assert published(name) == current, "Run: python -m tolok.report.schemas docs/schemas"


@pytest.mark.parametrize("name", EVERY | DEGENERATE)
def test_the_schema_describes_every_key_of_a_result(name):
    schema = published("result.json")
    for definition in schema["$defs"].values():
        definition["additionalProperties"] = False
    result = (EVERY | DEGENERATE)[name]()
    jsonschema.Draft202012Validator(schema).validate(json.loads(result.to_json()))
    assert json.loads(result.to_json()) == result.to_dict()


def test_the_config_schema_takes_the_examples_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(published("tolok-toml.json"))
    files = list(ROOT.glob("examples/*/tolok.toml"))
    assert files
    for path in files:
        validator.validate(tomllib.loads(path.read_text("utf-8")))
    validator.validate({"confidence": "99%", "data": {"positive": 1, "by": "site", "metric": ["f1"]}})
    for wrong in ({"rule": "hope"}, {"data": {"truth-column": "y"}}, {"target": [{"why": "no require"}]}):
        assert not validator.is_valid(wrong)
