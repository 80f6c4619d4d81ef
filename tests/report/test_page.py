"""The page as a file. test_browser.py opens it."""

import numpy as np
import pytest

import tolok
from tests.internals import evidence_of
from tests.report.results import DEGENERATE, checked, screening
from tests.samples import sample
from tolok.report.page.gauges import against_zero, gauges
from tolok.stats.estimate import Estimate


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_data_makes_a_page(name):
    page = DEGENERATE[name]().to_html()
    assert "<h1" in page and "NaN" not in page and ">nan" not in page and ">None" not in page


def test_a_metric_is_told_in_counts():
    assert "Here, 1 of 2 positive cases." in tolok.evaluate([0, 1, 1], [0, 1, 0])._repr_html_()


def test_a_parameter_reads_as_a_sentence():
    assert "K, the length of the list, is 10." in checked("ranking")._repr_html_()


def test_weighted_counts_say_that_they_are():
    result = DEGENERATE["weights"]()
    assert "by its weight" in result.to_html() and "by its weight" in str(result)
    assert "by its weight" not in screening().to_html()


def test_a_test_set_without_positives_says_so():
    assert "has no positive case to find" in str(DEGENERATE["no positive"]())


def test_commands_are_set_as_code():
    assert "<kbd>tolok init</kbd>" in DEGENERATE["one row"]().to_html()


def test_the_same_result_makes_the_same_page():
    assert screening().to_html() == screening().to_html()


def test_the_page_stays_small_with_many_classes_and_slices():
    rng = np.random.default_rng(0)
    truth, pred = rng.integers(0, 1000, (2, 100_000))
    by = {"shop:each": np.arange(100_000) % 1000}
    result = tolok.evaluate(truth, pred, task="multiclass", metrics="accuracy", by=by, intervals=False)
    assert len(result.to_html().encode()) < 150_000


def test_the_fullest_charts_of_many_models_stay_within_the_size_limit():
    truth, *models = np.random.default_rng(0).random((5, 30_000))
    page = tolok.compare(truth, models, metrics="mae", intervals=False).to_html()
    assert len(page.encode()) < 1_500_000 and "first 3 models" in page


def test_a_result_without_rows_leaves_out_what_needs_them():
    cases = sample("regression").cases
    result = tolok.evaluate(**cases)
    result.to_dict()
    evidence_of(result).tally.cases = None
    page = result.to_html()
    assert "Residuals" not in page and "rmse" in page


def test_history_is_drawn_from_the_second_check(tmp_path):
    (config := tmp_path / "tolok.toml").write_text('history = "h.jsonl"\nrequire = "mae <= 9"')

    def check(skill):
        return tolok.check(config, model=f"skill {skill}", **sample("regression", skill=skill).cases)

    assert "history" not in check(1).plots
    second = check(2)
    assert second.plot("history").layer[-1].to_dict()["data"]["values"] == [{"value": 9}]
    assert (
        second.plot("history").to_dict()["title"] == "mae over the checks" and "skill 1" in second.to_html()
    )


def test_gauges_share_a_scale_and_open_ends_reach_the_edge():
    closed, open_ended, undefined = gauges(
        [Estimate("a", 2, 1, 3), Estimate("b", 5, 5, np.inf), Estimate("c", None)], line=4, margin=10
    )
    assert (closed.low, closed.value, closed.high, closed.line) == (10, 30, 50, 70)
    assert (open_ended.value, open_ended.high, undefined) == (90, 100, None)
    assert against_zero(Estimate("d", 2, 1, 3)).line == 50
