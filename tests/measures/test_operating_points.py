"""Metrics at a threshold that is found on the test set, against scikit-learn's curves."""

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import stats
from sklearn import metrics as sk

import tolok
from benchmarks.scenes import as_coco, make_job
from tolok.scale import totals


def scored(seed, size=400, digits=2):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.3).astype(int)
    return truth, (1.3 * truth + rng.normal(size=size)).round(digits), rng.uniform(0.2, 3, size)


def values(names, truth, score, **options):
    return [
        each.value for each in tolok.evaluate(truth, score=score, metrics=names, **options).metrics.values()
    ]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_against_the_curves(seed, is_weighted):
    truth, score, weight = scored(seed, digits=seed % 3)
    weight = weight if is_weighted else None
    fpr, tpr, _ = sk.roc_curve(truth, score, sample_weight=weight, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(truth, score, sample_weight=weight)
    expected = {
        **{f"recall@fpr={each}": tpr[fpr <= each].max() for each in (0, 0.01, 0.2, 1)},
        **{f"precision@recall={each}": precision[recall >= each - 1e-12].max() for each in (0.05, 0.9, 1)},
        **{f"recall@precision={each}": recall[precision >= each].max() for each in (0.4, 0.9, 1)},
        "ks": (tpr - fpr).max(),
        "gini": 2 * sk.roc_auc_score(truth, score, sample_weight=weight) - 1,
    }
    assert values(list(expected), truth, score, weight=weight) == pytest.approx(list(expected.values()))


def test_ks_is_the_two_sample_statistic():
    truth, score, _ = scored(0)
    assert values("ks", truth, score) == pytest.approx(
        [stats.ks_2samp(score[truth == 1], score[truth == 0]).statistic]
    )


def test_the_threshold_is_shown_and_gives_the_value():
    truth, score, _ = scored(1)
    result = tolok.evaluate(truth, score=score, require="recall@fpr=10% >= 20%")
    found = result["recall@fpr=10%"]
    there = tolok.evaluate(truth, score=score, threshold=found.threshold)
    assert there["recall"].value == found.value and there["fpr"].value <= 0.1
    assert f"a threshold of {found.threshold:g}" in str(result)
    assert found.low < there["recall"].low  # that threshold was not known beforehand


def test_too_few_negatives_prove_no_recall_at_a_rare_alarm():
    result = tolok.evaluate([0] * 100 + [1] * 900, score=range(1000), require="recall@fpr=1% >= 10%")
    assert (result["recall@fpr=1%"].value, result.verdict) == (1, "inconclusive")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("top", "count"), [("5%", 21), ("0.1", 41), ("300", 300), ("1", 1), ("100%", 403), ("9999", 403)]
)
def test_the_top_counts_ties_in_proportion(seed, top, count):
    truth, score, _ = scored(seed, 403, seed % 2)
    cut = np.sort(score)[-count]
    hits = truth[score > cut].sum() + (count - (score > cut).sum()) * truth[score == cut].mean()
    found = values([f"{name}@top={top}" for name in ("precision", "recall", "lift")], truth, score)
    assert found == pytest.approx([hits / count, hits / truth.sum(), hits / count / truth.mean()])


def test_under_weights_a_share_is_of_the_weight_and_a_number_of_the_rows():
    found = values(["precision@top=50%", "precision@top=2"], [1, 0, 1, 0], [4, 3, 2, 1], weight=[1, 2, 2, 3])
    assert found == pytest.approx([2 / 4, 1 / 3])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("recall@fpr=5", "at most 1"),
        ("recall@0.9", "recall@fpr=0.9 or recall@precision=0.9"),
        ("precision@100", "precision@top=100"),
        ("precision@top=2.5", "whole number"),
        ("precision@top=150%", "up to 100%"),
        ("lift", "top=0.1"),
    ],
)
def test_a_name_that_does_not_fit(name, message):
    with pytest.raises(tolok.InputError, match=message):
        values(name, *scored(0)[:2])


def test_the_positive_class_is_not_guessed():
    with pytest.raises(tolok.InputError, match="--positive"):
        values("ks", ["a", "b"], [[0.9, 0.1], [0.2, 0.8]])


def test_rounded_scores_state_their_error(monkeypatch, tmp_path):
    monkeypatch.setattr(totals, "MOST_EXACT", 200)
    monkeypatch.setattr(totals, "MOST_ROUNDED", 60)
    truth, score, _ = scored(0, 2000, 9)
    names = ["recall@fpr=10%", "precision@recall=50%", "precision@top=10%", "ks"]
    exact = tolok.evaluate(truth, score=score, metrics=names, save_tally=tmp_path / "a.tally")
    rounded = tolok.evaluate(data=tmp_path / "a.tally")
    for name in names:
        assert 0 < abs(rounded[name].value - exact[name].value) + 1e-12 <= rounded[name].error + 1e-9, name


def test_a_threshold_is_tuned_to_an_operating_point():
    truth, score, _ = scored(2, 4000)
    spelt = tolok.threshold(truth, score=score, metric="recall", require="fpr <= 5%")
    assert tolok.threshold(truth, score=score, metric="recall@fpr=5%").threshold == spelt.threshold
    assert tolok.threshold(truth, score=score, require="recall@fpr=5% >= 10%").result["fpr"].high <= 0.05
    chosen = tolok.threshold(truth, score=score, metric="precision@top=10%", rule="observed").threshold
    assert 0.09 < (score >= chosen).mean() <= 0.1


def test_a_detector_against_the_matches_of_pycocotools():
    truth, results = as_coco(make_job(120, 3, 400, 900), corners=3)
    known = COCO()
    known.dataset = truth
    known.createIndex()
    reference = COCOeval(known, known.loadRes([dict(each) for each in results]), "bbox")
    reference.params.iouThrs, reference.params.areaRng = [0.5], [[0, 1e10]]
    reference.evaluate()
    images = [each for each in reference.evalImgs if each]
    score, hit, ignored = (
        np.concatenate([np.ravel(each[key]) for each in images])
        for key in ("dtScores", "dtMatches", "dtIgnore")
    )
    precision, share, _ = sk.precision_recall_curve(hit[ignored == 0] > 0, score[ignored == 0])
    recall = share * (hit[ignored == 0] > 0).sum() / sum((each["gtIgnore"] == 0).sum() for each in images)
    result = tolok.evaluate(truth, results, metrics=["precision@recall=40%", "recall@precision=70%"])
    expected = [precision[recall >= 0.4].max(), recall[precision >= 0.7].max()]
    assert [each.value for each in result.metrics.values()] == pytest.approx(expected)
    assert tolok.evaluate(truth, results)["precision@recall=99%"].value == 0
