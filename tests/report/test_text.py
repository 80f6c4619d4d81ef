import os
import subprocess
import sys

import numpy as np
import pytest
from rich.cells import cell_len

import tolok
from tests.report.results import EVERY, awkward, compared, screening
from tolok.common.wording import number, percent, plural, printable
from tolok.report.screen import Screen, plain_table
from tolok.report.text import to_text


def squeezed(result):
    return [" ".join(line.split()) for line in str(result).splitlines()]


def test_the_decision_and_the_next_step_come_first():
    lines = squeezed(screening())
    assert (
        lines[0] == "INCONCLUSIVE There are too few malignant cases to be sure that recall is at least 95%."
    )
    assert "recall >= 95% 96.2% (51/53) 87.0 - 99.5% inconclusive" in lines
    assert "specificity >= 80% 100% (90/90) 96.0 - 100% pass" in lines
    assert "recall >= 95%: A miss is the costly error." in lines
    assert "The model found 51 of 53 malignant cases and raised no false alarm." in lines
    assert lines[3].startswith("Next: Test about 2,400 more malignant cases")


def test_the_confusion_matrix_names_its_axes():
    lines = squeezed(tolok.evaluate(list("aaabbc"), list("abbbbb")))
    at = lines.index("truth \\ predicted a b c")
    assert lines[at + 1 : at + 4] == ["a 1 2 0", "b 0 2 0", "c 0 1 0"]
    assert "c undefined 0% 0 1" in lines


def test_an_undefined_metric_gives_its_reason():
    assert "no case was predicted to be '1'" in next(
        line for line in squeezed(tolok.evaluate([0, 1], [0, 0])) if line.startswith("precision undefined")
    )


@pytest.mark.parametrize(
    ("rule", "said"), [("observed", "as observed, not proof"), ("guard", "not shown to miss it")]
)
def test_a_weaker_rule_says_what_it_established(rule, said):
    result = tolok.evaluate([0, 1] * 10, [0, 1] * 10, require="accuracy >= 95%", rule=rule)
    assert f"accuracy >= 95% 100% (20/20) 83.2 - 100% pass: {said}" in squeezed(result)


def test_rounding_does_not_carry_a_bound_across_the_target():
    truth = [0, 1] * 35 + [1]  # the lower bound of 71 of 71 is 0.025 ** (1 / 71) = 0.94937
    assert "94.94 - 100%" in str(tolok.evaluate(truth, truth, require="accuracy >= 94.93%"))


def test_no_target_reads_as_passed_in_an_invalid_test():
    lines = squeezed(tolok.evaluate([0] * 990 + [1] * 10, [0] * 1000, require="accuracy >= 95%"))
    assert lines[0].startswith("INVALID")
    assert lines[6].endswith("void: it would pass, but the test is invalid")


def test_an_accepted_finding_shows_with_its_reason():
    truth = [0, 1] * 50
    accept = [{"finding": "weak_targets", "reason": "Precision is checked elsewhere"}]
    text = str(tolok.evaluate(truth, [1, *truth[1:]], require="recall >= 90%", accept=accept))
    assert "accepted: " in text and "Reason: Precision is checked elsewhere [weak_targets]" in text


def test_a_comparison_shows_both_values_and_the_difference():
    result = compared("binary")
    each = next(each for each in result.comparisons if each.metric == "accuracy")
    start = f"accuracy {each.before:.1%} {each.after:.1%} {each.difference:+.1%} "
    assert any(line.startswith(start) and line.endswith(each.outcome) for line in squeezed(result))


def test_many_classes_and_slices_stay_short_and_show_the_worst():
    truth = np.arange(40_000) % 20_000
    pred, shop = np.where(truth == 777, 5, truth), np.where(truth == 777, 0, 1 + truth % 999)
    result = tolok.evaluate(
        truth, pred, task="multiclass", metrics="accuracy", by={"shop:each": shop}, intervals=False
    )
    lines = squeezed(result)
    assert len(lines) < 90 and max(map(len, lines)) < 600
    assert "777 5 2" in lines
    assert lines[lines.index("By class") + 2].startswith("777 ")
    assert lines[lines.index("By shop, weakest first") + 2].startswith("0 2 0% (0/2)")


@pytest.mark.parametrize("width", [24, 50, 80])
@pytest.mark.parametrize("name", EVERY)
def test_a_narrow_terminal_loses_no_figure(name, width):
    result = EVERY[name]()
    narrow = to_text(result.record, Screen(width))
    assert max(map(len, narrow.splitlines())) <= width
    figures = {word for word in str(result).split() if word.endswith("%")}
    assert figures <= set(narrow.replace(":", " ").split())


def test_users_text_cannot_move_the_terminal():
    text = str(awkward())
    assert "\x1b" not in text and "\\x1b[2J\\n" in text and "[red]" in text


def test_wide_letters_keep_columns_straight():
    lines = plain_table(["class", "n"], [["猫猫猫", "1"], ["dog", "22"]], {1}).splitlines()
    assert len({cell_len(line) for line in lines}) == 1


@pytest.mark.parametrize(
    ("terminal", "no_colour", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_terminals_that_want_it(monkeypatch, terminal, no_colour, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    for name, value in {"NO_COLOR": no_colour, "TERM": "xterm", "WT_SESSION": "1"}.items():
        monkeypatch.setenv(name, value)
    assert ("\x1b[" in to_text(screening().record, Screen.of_stdout())) == coloured


def test_printing_loads_no_chart_library_and_survives_an_ascii_pipe(tmp_path):
    (tmp_path / "p.csv").write_text("truth,pred\n猫,猫\ndog,猫\n", "utf-8")
    program = (
        "import atexit, sys; from tolok.cli import main; sys.argv += ['eval', 'p.csv', '--output=r.md'];"
        "atexit.register(lambda: print({'altair', 'vl_convert', 'jinja2', 'PIL'} & set(sys.modules))); main()"
    )
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert "猫" in done.stdout and done.stdout.endswith("set()\n"), done.stderr


def test_wording():
    assert [percent(each) for each in (0.99996, 1, 0.00004)] == ["99.996%", "100%", "0.004%"]
    assert [number(each) for each in (0.99996, 0.05123, 2900.19)] == ["0.99996", "0.0512", "2,900"]
    assert [plural(2, noun) for noun in ("query", "day")] == ["2 queries", "2 days"]
    assert printable("a\u200cb\u202e") == "a\u200cb\\u202e"
