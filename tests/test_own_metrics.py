import math
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as reference

import tolok


def amounts(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(50, 10, rows)
    return truth, truth + rng.normal(1, 3, rows), rng


def register_absolute_error():
    @tolok.metric("regression", better="lower", range=(0, math.inf), per_row=True)
    def miss(truth, pred):
        """How far off.

        Not this paragraph."""
        return np.abs(pred - truth)


def triple(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.mark.parametrize("extra", ["nothing", "weight", "group"])
def test_a_per_row_metric_is_treated_as_its_built_in_twin(extra):
    register_absolute_error()
    truth, pred, rng = amounts()
    options = {"weight": {"weight": rng.random(300)}, "group": {"group": rng.integers(0, 40, 300)}}.get(
        extra, {}
    )
    result = tolok.evaluate(truth, pred, metrics=["miss", "mae"], by=rng.choice(["a", "b"], 300), **options)
    for metrics in (result.metrics, *(each.metrics for each in result.slices)):
        assert triple(metrics["miss"]) == pytest.approx(triple(metrics["mae"]), rel=1e-6)
    assert "How far off." in result._repr_html_()


def test_targets_and_comparison():
    register_absolute_error()
    truth, pred, rng = amounts()
    worse = pred + rng.normal(0, 3, 300)
    verdicts = [tolok.evaluate(truth, pred, require=f"miss <= {bound}").verdict for bound in (4, 1)]
    assert verdicts == ["pass", "fail"]
    assert tolok.evaluate(truth, pred, baseline=worse, require="miss <= baseline").verdict == "pass"
    (row,) = tolok.compare(truth, {"a": pred, "b": worse}, metrics="miss").to_dict()["comparisons"]
    expected = stats.ttest_rel(np.abs(worse - truth), np.abs(pred - truth))
    assert row["p_value"] == pytest.approx(expected.pvalue, rel=1e-3)


def test_a_hit_or_miss_per_row_gets_the_exact_interval():
    tolok.metric("regression", better="higher", range=(0, 1), per_row=True, name="close")(
        lambda truth, pred: np.abs(pred - truth) < 3
    )
    truth, pred, _ = amounts()
    exact = stats.binomtest(int((np.abs(pred - truth) < 3).sum()), 300).proportion_ci()
    assert tolok.evaluate(truth, pred, metrics="close")["close"].interval == pytest.approx(
        tuple(exact), abs=1e-6
    )


def test_a_whole_sample_metric_is_resampled():
    @tolok.metric("regression", better="higher", range=(-1, 1))
    def correlation(truth, pred):
        return np.corrcoef(truth, pred)[0, 1]

    truth, pred, rng = amounts()
    pred = pred + rng.normal(0, 12, 300)
    found, expected = (
        tolok.evaluate(truth, pred, metrics="correlation")["correlation"],
        stats.pearsonr(truth, pred),
    )
    assert found.value == pytest.approx(expected.statistic)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()), abs=0.025)
    twice = tolok.evaluate(
        *np.repeat([truth, pred], 4, axis=1), metrics="correlation", group=np.arange(1200) // 4
    )
    assert twice["correlation"].interval == pytest.approx(found.interval, abs=0.01)
    models = {"noisy": pred, "exact": truth + rng.normal(0, 1, 300)}
    (row,) = tolok.compare(truth, models, metrics="correlation").to_dict()["comparisons"]
    assert 0 < row["low"] < row["difference"] < row["high"]


def test_an_endless_range_still_gives_a_useful_interval():
    tolok.metric("regression", better="nearer zero", name="drift")(lambda truth, pred: (pred - truth).mean())
    truth, pred, _ = amounts()
    low, high = tolok.evaluate(truth, pred, metrics="drift")["drift"].interval
    expected = stats.ttest_1samp(pred - truth, 0).confidence_interval()
    assert (low, high) == pytest.approx(tuple(expected), abs=0.12)


def test_weights_reach_a_function_of_scikit_learn_and_are_never_ignored():
    tolok.metric("regression", better="higher", range=(-math.inf, 1))(reference.d2_absolute_error_score)
    tolok.metric("regression", better="lower", name="plain")(lambda truth, pred: 0.0)
    truth, pred, rng = amounts()
    weight, name = rng.random(300), "d2_absolute_error_score"
    result = tolok.evaluate(truth, pred, metrics=name, weight=weight, intervals=False)
    assert result[name].value == pytest.approx(
        reference.d2_absolute_error_score(truth, pred, sample_weight=weight)
    )
    with pytest.raises(tolok.InputError, match="would ignore"):
        result["plain"]


def arguments_seen(*data, asked="spy", task="classification", scores=False, **options):
    calls = []

    @tolok.metric(task, better="higher", scores=scores)
    def spy(truth, pred):
        calls.append((truth.tolist(), pred.tolist()))
        return 0.0

    tolok.evaluate(*data, metrics=asked, intervals=False, **options)
    return calls[0]


@pytest.mark.parametrize(
    "labels",
    [["cat", "dog", "eel"], [0, 5, 9], ["1", "2", "10"], [True, False, True], ["True", "False", "True"]],
)
def test_labels_arrive_as_they_were_given(labels):
    assert repr(arguments_seen(labels, labels[::-1])) == repr((labels, labels[::-1]))


def test_labels_from_a_file_are_numbers_where_they_look_it(tmp_path):
    (tmp_path / "rows.csv").write_text("truth,pred\n1,2\n2,2\n3,1\n")
    assert arguments_seen(tmp_path / "rows.csv") == ([1, 2, 3], [2, 2, 1])


def test_one_class_against_the_rest():
    truth, pred = ["a", "b", "c"], ["b", "b", "a"]
    assert arguments_seen(truth, pred, asked="spy[b]") == ([False, True, False], [True, True, False])
    matrix = [[0.5, 0.25, 0.25], [0.0, 1.0, 0.0], [0.25, 0.0, 0.75]]
    assert arguments_seen(truth, score=matrix, scores=True) == (truth, matrix)
    assert arguments_seen(truth, score=matrix, scores=True, asked="spy[c]") == (
        [False, False, True],
        [0.25, 0, 0.75],
    )
    sets = [[True, False], [True, True]]
    assert arguments_seen(np.array(sets), np.array(sets[::-1]), task="multilabel") == (sets, sets[::-1])


def test_scores_need_a_positive_class_and_labels_need_a_threshold():
    truth = ["ham", "spam", "spam"]
    seen = arguments_seen(truth, score=[-2.0, 3.5, 1.5], scores=True, positive="spam")
    assert seen == ([False, True, True], [-2.0, 3.5, 1.5])
    with pytest.raises(tolok.InputError, match="does not guess"):
        arguments_seen(truth, score=[[0.5, 0.5]] * 3, scores=True)
    with pytest.raises(tolok.InputError, match="needs scores"):
        arguments_seen(truth, truth, scores=True)
    with pytest.raises(tolok.InputError, match="needs labels"):
        arguments_seen(truth, score=[-2.0, 3.5, 1.5], positive="spam")


@pytest.mark.parametrize("per_row", [False, True])
def test_a_target_that_a_constant_answer_meets_proves_nothing(per_row):
    @tolok.metric("classification", better="lower", range=(0, 1), per_row=per_row)
    def missed(truth, pred):
        rows = (truth == "1") & (pred != "1")
        return rows if per_row else rows.mean()

    result = tolok.evaluate(["0"] * 980 + ["1"] * 20, ["0"] * 1000, require="missed <= 5%")
    assert result.verdict == "invalid"
    assert next(each for each in result.findings if each.code == "weak_targets").evidence["missed"] == 0.02


def test_a_resample_that_lacks_a_rare_class_is_left_out():
    @tolok.metric("binary", better="higher", range=(0, 1), scores=True)
    def lowest_positive(truth, score):
        return score[truth].min()

    result = tolok.evaluate([0] * 20 + [1], score=np.linspace(0, 0.9, 21), metrics="lowest_positive")
    assert result["lowest_positive"].low < result["lowest_positive"].value == 0.9


def test_a_ranking_metric_is_a_mean_over_users():
    @tolok.metric("ranking", better="higher", range=(0, 1))
    def found(ideal, listed):
        return np.count_nonzero(listed) / len(ideal)

    rng = np.random.default_rng(0)
    truth, lists = (
        pl.DataFrame({"user": rng.integers(0, 30, size), "item": rng.integers(0, 25, size)}).unique(
            maintain_order=True
        )
        for size in (150, 400)
    )
    lists = lists.with_columns(score=rng.random(len(lists)))
    result = tolok.evaluate(truth, lists, task="ranking", metrics=["found@5", "recall@5"])
    assert triple(result["found@5"]) == pytest.approx(triple(result["recall@5"]))


@pytest.mark.parametrize("name", ["mae", "wape", "baseline", "two words", "<lambda>"])
def test_a_built_in_or_unusable_name_is_refused(name):
    with pytest.raises(tolok.InputError, match=r"built-in|cannot name"):
        tolok.metric("regression", better="lower", name=name)(lambda truth, pred: 0.0)


@pytest.mark.parametrize(
    ("function", "traits", "message"),
    [
        (lambda truth, pred: pred - truth, {}, "per_row=True"),
        (lambda truth, pred: 1.0, {"per_row": True}, "one number per row"),
        (lambda truth, pred: None, {}, "must return numbers"),
        (lambda truth, pred: 7.0, {"range": (0, 1)}, "outside its range"),
    ],
)
def test_a_wrong_return_value_is_named(function, traits, message):
    tolok.metric("regression", better="lower", name="mine", **traits)(function)
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(*amounts()[:2], metrics="mine")


@pytest.mark.parametrize(("value", "per_row"), [(np.nan, False), (np.full(300, np.inf), True)])
def test_nan_is_undefined_and_never_passes(value, per_row):
    tolok.metric("regression", better="lower", name="mine", per_row=per_row)(lambda truth, pred: value)
    result = tolok.evaluate(*amounts()[:2], require="mine <= 1")
    assert (result["mine"].value, result.verdict) == (None, "inconclusive")
    assert "NaN" in result["mine"].reason


def test_the_function_cannot_change_the_callers_data():
    tolok.metric("regression", better="lower", name="mine", per_row=True)(lambda truth, pred: pred.sort())
    with pytest.raises(ValueError, match="read-only"):
        tolok.evaluate(*amounts()[:2], metrics="mine")


def test_a_per_row_metric_streams(monkeypatch):
    monkeypatch.setattr("tolok.api.feed.MOST_CELLS_HELD", 10)  # so that the rows are dropped
    register_absolute_error()
    truth, pred, _ = amounts()
    first, second = (tolok.Evaluator(task="regression", metrics=["miss"]) for _ in range(2))
    first.update(truth[:100], pred[:100])
    second.update(truth[100:], pred[100:])
    first.merge(pickle.loads(pickle.dumps(second)))
    expected = tolok.evaluate(truth, pred, metrics="miss")["miss"]
    assert triple(first.result()["miss"]) == pytest.approx(triple(expected))


def test_a_script_is_the_command_line_with_its_metrics(tmp_path):
    (tmp_path / "rows.csv").write_text("truth,pred\n1.5,2\n2.5,2\n3.5,1\n")
    (tmp_path / "judge.py").write_text(
        "import tolok, tolok.cli\n"
        "tolok.metric('regression', better='lower', per_row=True, name='short')(lambda t, p: t - p)\n"
        "tolok.cli.main()\n"
    )
    command = [sys.executable, "judge.py", "check", "rows.csv", "--require", "short <= 0.5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "short <= 0.5" in done.stdout


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_no_sample_proves_a_maximum_or_a_minimum(sign, copies):
    @tolok.metric("regression", better="lower" if sign > 0 else "higher", range=(-math.inf, math.inf))
    def furthest(truth, pred):
        return sign * np.abs(pred - truth).max()

    truth, pred = (np.tile(each, copies) for each in amounts()[:2])
    found = tolok.evaluate(truth, pred, metrics="furthest")["furthest"]
    assert (found.high if sign > 0 else found.low) == sign * math.inf


def test_a_median_with_ties_is_no_maximum():
    @tolok.metric("regression", better="lower", range=(0, math.inf))
    def usual_miss(truth, pred):
        return np.median(np.abs(pred - truth).round())

    assert tolok.evaluate(*amounts()[:2], require="usual_miss <= 4").verdict == "pass"
