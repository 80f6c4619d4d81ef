"""The values equal scikit-learn's on the flattened pixels, and the image is the unit of evidence."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.segmentation.maps import codes, figures, scenes
from tolok.tasks.segmentation.counts import pairs_in

TYPES = st.sampled_from(["u1", "i1", "<u2", ">u2", "i2", "i4", "u4", "i8", "u8", "f4"])
VALUES = st.sampled_from([0, 1, 2, 127, 128, 255]) | st.sampled_from([0, 1, 3, 5, 7, 256, 257, -1])
RUNS = st.lists(st.tuples(VALUES, st.integers(1, 70)), min_size=1, max_size=6)


@given(RUNS, RUNS, TYPES, TYPES, st.integers(1, 300))
def test_pixels_are_counted_as_one_by_one(ours, theirs, our_type, their_type, size):
    truth, pred = (
        np.resize(np.repeat(*zip(*runs, strict=True)), size).astype("i2").astype(kind)
        for runs, kind in ((ours, our_type), (theirs, their_type))
    )
    truth[truth.astype(float) > 1e9] = pred[pred.astype(float) > 1e9] = 0
    wanted = Counter(zip(truth.tolist(), pred.tolist(), strict=True))
    assert pairs_in(truth, pred, "").T.tolist() == [[*pair, n] for pair, n in sorted(wanted.items())]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_values_equal_scikit_learns(seed):
    truth, pred = scenes(3 + seed, 3 + 4 * seed, seed=seed)
    truth[:, :3], truth[0], pred[1, -1, :9] = 255, 255, 77  # a void, an image of it, and an invented class
    pred[2, -1, :5] = 255
    result = tolok.evaluate(truth, pred, ignore_label=255)
    ours, theirs = truth[truth != 255], pred[truth != 255]
    seen, one = np.setdiff1d(np.union1d(ours, theirs), 255), ours[0]
    by_image = [
        reference.f1_score(
            a[a != 255],
            b[a != 255],
            labels=np.setdiff1d(np.union1d(a, b[a != 255]), [0, 255]),
            average="macro",
        )
        for a, b in zip(truth[1:], pred[1:], strict=True)
    ]
    wanted = {
        "miou": reference.jaccard_score(ours, theirs, labels=seen, average="macro"),
        "dice": reference.f1_score(ours, theirs, labels=seen, average="macro"),
        "pixel_accuracy": reference.accuracy_score(ours, theirs),
        "mean_accuracy": reference.balanced_accuracy_score(ours, theirs),
        f"iou[{one}]": reference.jaccard_score(ours == one, theirs == one),
        f"dice[{one}]": reference.f1_score(ours == one, theirs == one),
        "image_dice": np.mean(by_image),
    }
    assert {name: result[name].value for name in wanted} == pytest.approx(wanted, abs=1e-12)
    assert "class_without_truth" in codes(result)


def test_the_confusion_matrix_counts_pixels():
    truth, pred = scenes()
    table = tolok.evaluate(truth, pred).table("confusion")
    assert (
        table["cases"].to_list() == reference.confusion_matrix(truth.ravel(), pred.ravel()).ravel().tolist()
    )


def test_image_dice_leaves_out_an_image_only_if_both_maps_are_empty():
    truth, pred = np.zeros((2, 4, 8, 8), np.uint8)
    truth[0, :4], pred[0, :2] = 1, 1
    pred[1, 0, 0] = truth[2, 0, 0] = 1
    assert tolok.evaluate(truth, pred)["image_dice"].value == pytest.approx((2 / 3 + 0 + 0) / 3)
    assert tolok.evaluate(truth[3:], pred[3:])["image_dice"].value is None


def test_a_class_that_neither_side_holds_is_in_no_mean_and_cannot_pass():
    truth, pred = scenes(200, 3)
    result = tolok.evaluate(truth, pred, names=["ground", "road", "car", "bus"], require="iou[bus] >= 0.1")
    assert result["miou"].value == tolok.evaluate(truth, pred)["miou"].value
    assert result["iou[road]"].value == result["iou[1]"].value
    assert result["iou[bus]"].value is None
    assert result.verdict == "inconclusive"


def test_more_pixels_are_no_more_evidence():
    truth, pred = scenes(40)
    enlarged = (each.repeat(4, 1).repeat(4, 2) for each in (truth, pred))
    assert figures(tolok.evaluate(*enlarged)) == pytest.approx(figures(tolok.evaluate(truth, pred)))


def test_one_image_proves_nothing():
    truth, pred = scenes(1, noise=0.01)
    result = tolok.evaluate(truth[0], pred[0], require="miou >= 0.5")
    assert (result.task, result.n, result.verdict) == ("segmentation", 1, "inconclusive")


def test_copies_of_a_frame_within_its_clip_are_no_evidence():
    truth, pred = scenes(40)
    copied = tolok.evaluate(truth.repeat(5, 0), pred.repeat(5, 0), group=np.arange(40).repeat(5))
    assert figures(copied) == pytest.approx(figures(tolok.evaluate(truth, pred, group=np.arange(40))))


@pytest.mark.parametrize("name", ["miou", "dice", "mean_accuracy", "iou[1]", "pixel_accuracy"])
def test_the_standard_error_is_that_of_resampled_images(name):
    truth, pred = scenes(400, noise=0.3)
    cells = np.array(
        [np.bincount((4 * a + b).ravel(), minlength=16) for a, b in zip(truth, pred, strict=True)]
    )
    drawn = (np.random.default_rng(0).multinomial(400, [1 / 400] * 400, 2000) @ cells).reshape(-1, 4, 4)
    hits, actual, predicted = drawn.diagonal(0, 1, 2), drawn.sum(2), drawn.sum(1)
    iou = hits / (actual + predicted - hits)
    resampled = {
        "miou": iou.mean(1),
        "dice": (2 * hits / (actual + predicted)).mean(1),
        "mean_accuracy": (hits / actual).mean(1),
        "iou[1]": iou[:, 1],
        "pixel_accuracy": hits.sum(1) / actual.sum(1),
    }
    assert tolok.evaluate(truth, pred)[name].standard_error == pytest.approx(resampled[name].std(), rel=0.07)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (lambda truth: (truth + 1) % 4, "swapped_classes"),
        (lambda truth: truth + 1, "swapped_classes"),
        (np.zeros_like, "no_better_than_trivial"),
        (lambda truth: np.random.default_rng(5).integers(4, size=truth.shape), "no_better_than_trivial"),
        (np.copy, "too_good"),
    ],
)
def test_a_likely_misreading_never_passes(answer, code):
    truth, _ = scenes(100)
    result = tolok.evaluate(truth, answer(truth), require="pixel_accuracy >= 10%")
    assert code in codes(result)
    assert result.verdict == "invalid"


def test_maps_that_are_all_blank_prove_nothing():
    blank = np.zeros((100, 20, 20), np.uint8)
    assert tolok.evaluate(blank, blank.copy(), require="miou >= 0.5").verdict == "invalid"


def test_a_sound_model_passes_without_findings():
    result = tolok.evaluate(*scenes(100), require="miou >= 0.7")
    assert (result.verdict, codes(result)) == ("pass", set())
    assert "wrongly" not in result.headline


def small_objects(images, width):
    truth, pred = np.zeros((2, images, 20, 50), np.uint8)
    truth[:, :5, :width], pred[:, 1:6, :width] = 1, 1
    return truth, pred


def test_the_bounds_allow_for_an_unseen_image_that_is_flooded_with_a_small_class():
    truth, pred = small_objects(200, 4)
    flooded = pred.copy()
    flooded[::100] = 1  # one test set in eight shows none of these
    worse = tolok.evaluate(truth, flooded)["iou[1]"].value
    seen = tolok.evaluate(truth, pred)["iou[1]"]
    assert seen.low < worse < seen.value
    target = f"iou[1] >= baseline - {seen.value - worse:.3f}"
    assert tolok.evaluate(truth, pred, baseline=pred.copy(), require=target).verdict == "inconclusive"


@pytest.mark.parametrize("images", [100, 300, 1000])
def test_a_tiny_class_does_not_pass_on_a_test_set_that_may_well_lack_its_floods(images):
    truth, pred = small_objects(images, 1)
    rate = 1 - 0.05 ** (1 / images)  # one test set in twenty shows no flooded image
    hits, union = (1 - rate) * 4 + rate * 5, (1 - rate) * 6 + rate * truth[0].size
    assert tolok.evaluate(truth, pred)["iou[1]"].low < hits / union


def test_enough_images_prove_a_target_on_a_tiny_class_without_a_condition():
    result = tolok.evaluate(*small_objects(3000, 1), require="iou[1] >= 0.5")
    assert result.verdict == "pass"
    assert " if " not in result.headline


def test_a_rare_class_that_is_predicted_but_happens_to_be_absent_widens_the_mean():
    truth = np.zeros((60, 10, 10), np.uint8)
    truth[:, 5:] = 1
    pred = truth.copy()
    pred[0, 0, 0] = 2
    seen = tolok.evaluate(truth, pred)["miou"]
    assert seen.value == pytest.approx(2 / 3, abs=0.001)
    truth[0, 0], pred[0, 0] = 2, 2
    assert seen.high > tolok.evaluate(truth, pred)["miou"].value - 0.01
    pred[:, :3] = 2  # so many false alarms would outweigh any rare object
    truth[0, 0] = 0
    assert tolok.evaluate(truth, pred)["miou"].high < 0.6


@pytest.mark.parametrize("target", ["iou[1] >= 0.5", "iou[1] >= baseline - 0.15"])
def test_the_images_that_are_advised_for_a_tiny_class_suffice(target):
    def check(images):
        truth, pred = small_objects(images, 1)
        return tolok.evaluate(truth, pred, baseline=pred.copy(), require=target)

    advised = 100 + int(re.search(r"about ([\d,]+) more images", str(check(100)))[1].replace(",", ""))
    assert (check(advised // 2).verdict, check(advised).verdict) == ("inconclusive", "pass")
