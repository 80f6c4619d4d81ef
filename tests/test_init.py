import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import ROOT
from tolok.cli.starter.brief import Brief
from tolok.cli.starter.writing import to_toml

EXAMPLES = ROOT / "examples"
SCORES = {
    "s.csv": [
        ("age,diagnosis,p_malignant", 1),
        ("50,malignant,0.9", 60),
        ("40,benign,0.2", 90),
        ("45,benign,0.7", 5),
    ]
}


def written(folder):
    return tomllib.loads((folder / "tolok.toml").read_text(encoding="utf-8"))


@pytest.fixture
def typed(monkeypatch):
    """Stand in for someone at a terminal. Returns the answers that are left."""

    def type_in(*answers):
        left = list(answers)

        def answer(prompt):
            if not left:
                raise EOFError
            return left.pop(0)

        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        monkeypatch.setattr("builtins.input", answer)
        return left

    return type_in


@pytest.mark.parametrize(
    ("options", "targets"),
    [
        ("--task binary --minimum 95", ["accuracy >= 95%"]),
        ("--task binary --costly false-negative", ["recall >= 90%", "specificity >= 80%"]),
        ("--task binary --costly false-negative --balance rare", ["recall >= 90%", "precision >= 50%"]),
        (
            "--task binary --costly false-positive --counter-minimum 0.3",
            ["precision >= 90%", "recall >= 0.3"],
        ),
        (
            "--task binary --false-positive-cost 9 --false-negative-cost 1",
            ["precision >= 90%", "recall >= 50%"],
        ),
        ("--task binary --balance rare", ["f1 >= 0.7"]),
        ("--task multiclass --balance rare", ["macro_f1 >= 0.7"]),
        (
            "--task multiclass --positive cat --costly false-negative",
            ["recall[cat] >= 90%", "precision[cat] >= 50%"],
        ),
        ("--task multilabel", ["micro_f1 >= 0.8"]),
        ("--task regression --minimum 3.5", ["mae <= 3.5"]),
        ("--task regression --costly large-errors --minimum 20", ["rmse <= 20"]),
        ("--task regression", ["r2 >= 0.5"]),
        ("--task ranking --top-k 5", ["precision@5 >= 20%"]),
        ("--task detection", ["map >= 0.4"]),
    ],
)
def test_recommendations(cli, tmp_path, options, targets):
    ran = cli(f"init {options}")
    config = written(tmp_path)
    assert [each["require"] for each in config["target"]] == targets
    assert all(each["why"] in ran.out for each in config["target"])
    assert config["history"]


@pytest.mark.parametrize(
    ("arguments", "task"),
    [
        ("{0}/breast_cancer/predictions.csv --positive malignant", "binary"),
        ("{0}/insurance_claims/test.csv", "multiclass"),
        ("{0}/iris/predictions.csv", "multiclass"),
        ("{0}/diabetes/predictions.csv", "regression"),
        ("{0}/digit_search/results.csv --truth {0}/digit_search/relevant.csv", "ranking"),
        ("{0}/digit_detector/detections.json --truth {0}/digit_detector/truth.json", "detection"),
    ],
)
def test_a_data_file_leads_to_a_verdict(cli, tmp_path, arguments, task):
    assert cli(f"init {arguments.format(EXAMPLES.as_posix())}").status == 0
    assert written(tmp_path)["data"]["task"] == task
    assert cli("check --rule observed --no-intervals").status in (0, 1)
    assert "1 run" in cli("history").out


@pytest.mark.parametrize(
    ("file", "key"),
    [
        ("digit_search/results.csv", "predictions"),
        ("digit_search/relevant.csv", "truth"),
        ("digit_detector/detections.json", "predictions"),
        ("digit_detector/truth.json", "truth"),
    ],
)
def test_a_model_s_lists_or_boxes_are_never_taken_for_the_truth(cli, tmp_path, file, key):
    path = (EXAMPLES / file).as_posix()
    cli(f"init {path}")
    assert [name for name, value in written(tmp_path)["data"].items() if value == path] == [key]


@pytest.mark.parametrize("options", ["binary", "binary --balance rare", "multilabel", "regression"])
def test_plan_is_suggested_where_it_works(cli, options):
    is_suggested = "`tolok plan" in " ".join(cli(f"init --task {options}").out.split())
    assert is_suggested == (cli("plan").status == 0)


def test_labelled_data_from_before_any_model(cli, tmp_path):
    ran = cli("init d.csv", {"d.csv": [("size,label", 1), ("1,a", 50), ("2,b", 45), ("3,c", 5)]})
    assert "the columns label and pred" in ran.out
    assert [each["require"] for each in written(tmp_path)["target"]] == [
        "macro_f1 >= 0.7",
        "recall[c] >= 70%",
    ]
    predictions = {"predictions.csv": [("label,pred", 1), ("a,a", 50), ("b,b", 45), ("c,c", 40)]}
    assert cli("check", predictions).status == 0


def test_the_questions_answer_the_whole_checklist(cli, tmp_path, typed):
    left = typed(
        *(
            "Miss no tumour",
            "nowhere.csv",
            "s.csv",
            "",
            "",
            "",
            "",
            "mal",
            "Late care",
            "A biopsy",
            "1",
            "lots",
            "20",
        ),
        *("120%", "90", "", "Held out", "Two clinics", "t.csv", "Yearly"),
    )
    files = SCORES | {"t.csv": [("age,diagnosis", 1), ("50,benign", 60), ("40,malignant", 90)]}
    ran = cli("init", files)
    assert (ran.status, left, "Still open" in ran.out) == (0, [], False)
    assert written(tmp_path)["errors"]["false-negative"] == {"cost": 20, "means": "Late care"}
    result = cli("check --format json").json
    assert [each["require"] for each in result["targets"]] == ["recall >= 90%", "specificity >= 80%"]
    assert [each["question"] for each in result["checklist"] if not each["answer"]] == []


@pytest.mark.parametrize("task", range(1, 7))
def test_pressing_enter_all_the_way_gives_a_file(cli, tmp_path, typed, task):
    typed("", "", str(task), *[""] * 15)
    assert "Still open" in cli("init").out
    assert written(tmp_path)["target"]


def test_a_wrong_proposal_can_be_corrected(cli, tmp_path, typed):
    typed("", "n", "regression", "", "", "", *[""] * 12)
    cli("init p.csv", {"p.csv": [("truth,pred", 1), ("1,1", 20), ("2,3", 9), ("3,3", 20)]})
    assert written(tmp_path)["data"]["task"] == "regression"


def test_an_interview_that_is_cut_short_writes_nothing(cli, tmp_path, typed):
    typed("A goal")
    assert cli("init").status == 2
    assert list(tmp_path.iterdir()) == []


def test_no_file_is_overwritten(cli, tmp_path):
    assert "exists already" in cli("init --task binary", {"tolok.toml": "mine"}).err
    assert (tmp_path / "tolok.toml").read_text() == "mine"
    (tmp_path / "link.toml").symlink_to("elsewhere")
    assert cli("init --task binary --config link.toml").status == 2


def test_paths_are_relative_to_the_file(cli):
    cli("init s.csv --positive malignant --minimum 80% --config ci/tolok.toml", SCORES)
    assert cli("check --config ci/tolok.toml").status == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--task"),
        ("s.csv", "--positive"),
        ("s.csv --truth-col nope", "nope"),
        ("--task binary --minimum high", "no limit"),
        ("--task binary --minimum 250", "range"),
        ("--task binary --require 'mae <= 3'", "not a metric for binary"),
        ("--task ranking --costly large-errors", "does not apply"),
        ("--task binary --false-negative-cost nan", "no cost"),
    ],
)
def test_bad_answers_write_nothing(cli, tmp_path, options, words):
    ran = cli(f"init {options}", SCORES)
    assert (ran.status, words in ran.err, (tmp_path / "tolok.toml").exists()) == (2, True, False)


@given(st.text(min_size=1))
def test_any_text_stays_text(text):
    brief = Brief(
        {"task": "binary", "goal": text, "positive": text}, why=text, shares={text: 0.4, f"{text}!": 0.6}
    )
    config = tomllib.loads(to_toml(brief, ""))
    assert config["goal"] == config["data"]["positive"] == config["target"][0]["why"] == text
