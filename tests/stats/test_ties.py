"""The order of tied scores is no evidence: intervals span it, and no verdict rests on it."""

import contextlib
import io
from copy import deepcopy

import numpy as np
import polars as pl
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tolok
from tests.conftest import ROOT
from tests.internals import estimate_of

METRICS = ["mrr", "ndcg@3", "map", "hit_rate@1", "precision@2"]


def candidates(seed=0, levels=3, queries=80, relevant_name=None):
    """Five judged candidates for each query, with so many different scores."""
    rng = np.random.default_rng(seed)
    query, place = np.divmod(np.arange(5 * queries), 5)
    relevance = (place == 0) * 1 if relevant_name else rng.integers(0, 3, len(query))
    names = [f"{relevant_name if relevant_name and not at else 'm'}{at}" for at in place]
    score = np.minimum(rng.integers(0, levels, len(query)) + (relevance > 0), levels - 1) * 1.0
    columns = {"query": query, "item": names, "relevance": relevance, "score": score}
    return pl.DataFrame(columns | {"site": query % 2, "team": query // 2})


def untied(table, sign):
    """With ties broken by relevance, for the model (1) or against it (-1)."""
    return table.with_columns(score=pl.col("score") + sign * pl.col("relevance") / 10)


def ranked(table, **options):
    return tolok.evaluate(data=table, **{"metrics": METRICS} | options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"by": "site"}, {"group": "team"}])
def test_the_interval_runs_from_the_worst_order_to_the_best(seed, options):
    table = candidates(seed)
    results = [ranked(each, **options) for each in (table, untied(table, -1), untied(table, 1))]
    for tied, worst, best in zip(*([each, *each.slices] for each in results), strict=True):
        for name in METRICS:
            expected = worst.metrics[name].low, best.metrics[name].high
            assert tied.metrics[name].interval == pytest.approx(expected)


@pytest.mark.parametrize("name", ["a", "z"])
@pytest.mark.parametrize(
    "options", [{}, {"rule": "guard"}, {"rule": "observed"}, {"rule": "observed", "intervals": False}]
)
def test_constant_scores_decide_nothing_by_the_names_of_items(name, options):
    result = ranked(candidates(levels=1, relevant_name=name), require="mrr >= 0.9", **options)
    assert result["mrr"].value == pytest.approx(1 if name == "z" else 1 / 5)
    assert result.verdict == "inconclusive"
    assert "order of tied scores decides" in result.headline
    assert "from 0.200 to 1.00" in result.targets[0].advice


def test_ties_that_cannot_change_the_verdict_leave_it():
    table = candidates(levels=1, relevant_name="z")
    assert ranked(table, require="mrr >= 0.1").verdict == "pass"
    assert ranked(table, require="precision@2 >= 60%").verdict == "fail"
    assert "chance of a pass" in ranked(candidates(levels=9), require="mrr >= 0.83").targets[0].advice


def test_coverage_is_not_proved_by_ties():
    result = ranked(candidates(levels=1, relevant_name="z"), require="coverage@1 >= 10%")
    assert (result["coverage@1"].value, result.verdict) == (0.2, "inconclusive")


def test_a_difference_spans_both_models_ties():
    old = candidates(1)
    new = old.with_columns(score=candidates(2)["score"] + pl.col("relevance"))

    def difference(before, after):
        return ranked(after, baseline=before, metrics="map").comparisons[0]

    found = difference(old, new)
    assert found.low == pytest.approx(difference(untied(old, 1), untied(new, -1)).low)
    assert found.high == pytest.approx(difference(untied(old, -1), untied(new, 1)).high)


def test_a_baseline_is_not_beaten_through_its_ties():
    constant = candidates(levels=1, relevant_name="a")
    guessing = constant.with_columns(score=np.random.default_rng(0).random(len(constant)))
    assert ranked(guessing, baseline=constant, require="mrr > baseline").verdict == "inconclusive"


def test_an_unchanged_model_equals_its_baseline_whatever_its_ties():
    table = candidates()
    assert ranked(table, baseline=table, require="mrr >= baseline", rule="observed").verdict == "pass"


def test_batches_give_the_same_interval(tmp_path):
    table = candidates()
    table = pl.concat([untied(table[:200], 1), table[200:]])  # only one part has ties that matter
    expected = ranked(table, by="site")
    evaluator = tolok.Evaluator(metrics=METRICS, by="site")
    for part in table[:200], table[200:]:
        evaluator.update(data=part)
    evaluator.save(tmp_path / "rows.tally")
    found = tolok.Evaluator.load(tmp_path / "rows.tally").result()
    for ours, theirs in zip([found, *found.slices], [expected, *expected.slices], strict=True):
        assert ours.metrics["map"].interval == pytest.approx(theirs.metrics["map"].interval)


def test_a_summary_without_the_orders_opens_and_says_so():
    result = tolok.Evaluator.load(ROOT / "tests/scale/version_1/ranking-cluster.tally").result()
    assert "order of tied scores" in " ".join(result.audit.not_checked)


def scene(seed, levels, images=25):
    """Objects far apart, so that a detection's outcome does not depend on the others."""
    rng = np.random.default_rng(seed)
    objects, found = [], []
    for image in range(images):
        for at in range(6):
            side = int(rng.choice([20, 60]))
            own = {"image_id": image, "category_id": int(rng.integers(1, 3))}
            is_there, iou = rng.random() < 0.6, float(rng.choice([0.97, 0.82, 0.62]))
            if is_there:
                box = [100 * at, 0, side, side]
                objects.append(own | {"id": len(objects) + 1, "bbox": box, "area": side**2, "iscrowd": 0})
            score = (1 + int(rng.integers(levels))) / levels
            found.append(
                own | {"bbox": [100 * at, 0, side, side * iou], "score": score, "iou": iou * is_there}
            )
    classes = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    pictures = [{"id": image} for image in range(images)]
    return {"info": {}, "images": pictures, "categories": classes, "annotations": objects}, found


def by_pycocotools(truth, found, sign, limit):
    found = [each | {"score": each["score"] + sign * each["iou"] / 1000} for each in found]
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = deepcopy(truth)
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(found), "bbox")
        run.params.maxDets = [1, limit]
        run.evaluate()
        run.accumulate()
    precision, recall = run.eval["precision"], run.eval["recall"]
    values = {
        "map": precision[:, :, :, 0, 1],
        "map@0.75": precision[5, :, :, 0, 1],
        "mar@1": recall[:, :, 0, 0],
    }
    sized = {"map_small": precision[:, :, :, 1, 1]} if limit == 100 else {}
    return {name: each.mean() for name, each in (values | sized).items()}


@pytest.mark.parametrize("limit", [2, 100])
@pytest.mark.parametrize(("seed", "levels"), [(0, 1), (1, 2), (2, 5), (3, 200)])
def test_a_detectors_extreme_orders_are_those_of_pycocotools(seed, levels, limit):
    truth, found = scene(seed, levels)
    worst, given, best = (by_pycocotools(truth, found, sign, limit) for sign in (-1, 0, 1))
    result = tolok.evaluate(truth, found, metrics=list(given), max_detections=limit)
    for name, value in given.items():
        estimate = estimate_of(result, name)
        ends = [each.value for each in estimate.tie_ends] or [estimate.value] * 2
        assert [estimate.value, *ends] == pytest.approx([value, worst[name], best[name]])
        assert estimate.low < worst[name] <= best[name] < estimate.high


def test_a_detector_gains_nothing_by_the_order_of_its_file():
    hit, alarm = [0, 0, 50, 50], [200, 200, 250, 250]
    truth = [{"labels": [1], "boxes": [hit]}] * 100
    found = [{"labels": [1] * 5, "scores": [0.9] * 5, "boxes": [hit] + [alarm] * 4}] * 100
    result = tolok.evaluate(truth, found, max_detections=1, require="map >= 0.9")
    assert (result["map"].value, result["map"].low, result.verdict) == (1, 0, "inconclusive")
