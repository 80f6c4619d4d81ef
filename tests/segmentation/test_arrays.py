"""Maps in memory, as frameworks hand them over."""

import numpy as np
import pytest
from PIL import Image

import tolok
from tests.segmentation.maps import scenes, values

TRUTH, PRED = scenes()
LOGITS = (5 * np.eye(4)[PRED] - np.random.default_rng(0).random((*PRED.shape, 4))).astype(np.float32)
MASK, FOUND = TRUTH == 1, PRED == 1


class Tensor:
    """What Tolok uses of a PyTorch tensor that has a gradient."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, f"torch.{array.dtype}"

    def __len__(self):
        return len(self.array)

    def __getitem__(self, at):
        return Tensor(self.array[at])

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad.")

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return self.array


MAPS = {
    "int64 against bytes": (TRUTH.astype(np.int64), PRED),
    "floats": (TRUTH.astype(np.float32), PRED.astype(np.float64)),
    "lists of maps": (list(TRUTH), list(PRED)),
    "nested lists": (TRUTH.tolist(), PRED.tolist()),
    "pictures": (list(map(Image.fromarray, TRUTH)), list(map(Image.fromarray, PRED))),
    "a first channel": (TRUTH[:, None], PRED[:, None]),
    "a last channel": (TRUTH[..., None], PRED),
    "other strides": (np.asfortranarray(TRUTH), PRED.repeat(2, 2)[..., ::2]),
    "logits, classes last": (TRUTH, LOGITS),
    "logits, classes first": (TRUTH[:, None], LOGITS.transpose(0, 3, 1, 2)),
    "tensors": (Tensor(TRUTH.astype(np.int64)), Tensor(LOGITS.transpose(0, 3, 1, 2))),
}
MASKS = {
    "0/255 against 0/1": (255 * MASK, 1 * FOUND, {}),
    "0/1 against 0/255": (1 * MASK, 255.0 * FOUND, {}),
    "probabilities": (MASK, 0.1 + 0.8 * FOUND, {}),
    "logits": (MASK[:, None], 4.5 * FOUND[:, None] - 2.2, {"threshold": 0}),
    "shades": (255 * MASK, 200 * FOUND + np.arange(45), {"threshold": 128}),
}
REFUSED = {
    "void or class": (np.where(MASK, 255, TRUTH), PRED, {}, "--ignore-label 255"),
    "negative": (np.where(MASK, -100, TRUTH.astype(int)), PRED, {}, "--ignore-label -100"),
    "a mask's object ignored": (255 * MASK, 255 * FOUND, {"ignore_label": 255}, "only the background"),
    "logits without a threshold": (MASK, 4.5 * FOUND - 2.2, {}, "0 for logits"),
    "shades without a threshold": (255 * MASK, 200 * FOUND + np.arange(45), {}, "--threshold"),
    "one score for many classes": (TRUTH, 0.1 + 0.8 * FOUND, {}, "Predict classes"),
    "the wrong way round": (0.1 + 0.8 * FOUND, MASK, {}, "wrong way round"),
    "one-hot truth": (np.eye(4)[TRUTH], LOGITS, {}, "argmax"),
    "colours": (TRUTH, PRED[..., None] * np.array([9, 5, 1]), {}, "as colours have"),
    "sizes": (TRUTH, PRED[:, ::2], {}, r"pred\[0\] is 45 by 12"),
    "counts": (TRUTH, PRED[1:], {}, "12 maps"),
    "NaN": (TRUTH, np.where(FOUND, np.nan, PRED), {}, "NaN"),
    "masked": (np.ma.masked_equal(TRUTH, 3), PRED, {}, "masked pixels"),
    "an unnamed class": (TRUTH, PRED, {"names": ["a", "b", "c"]}, "holds 3"),
    "weights": (TRUTH, PRED, {"weight": np.ones(12)}, "weight="),
}


@pytest.mark.parametrize("form", MAPS)
def test_every_form_of_a_map_gives_the_same(form):
    assert values(tolok.evaluate(*MAPS[form])) == values(tolok.evaluate(TRUTH, PRED))


@pytest.mark.parametrize("form", MASKS)
def test_every_form_of_a_mask_gives_the_same(form):
    truth, pred, options = MASKS[form]
    result = tolok.evaluate(truth, pred, **options)
    assert result["iou[1]"].value == (MASK & FOUND).sum() / (MASK | FOUND).sum()


@pytest.mark.parametrize("fault", REFUSED)
def test_what_could_be_misread_is_refused(fault):
    truth, pred, options, words = REFUSED[fault]
    with pytest.raises(tolok.InputError, match=words):
        tolok.evaluate(truth, pred, **options)


def test_255_is_a_class_once_it_is_listed():
    truth, pred = (np.where(each == 3, 255, each) for each in (TRUTH, PRED))
    assert values(tolok.evaluate(truth, pred, classes=[0, 1, 2, 255])) == values(tolok.evaluate(TRUTH, PRED))


@pytest.mark.parametrize("pred", [PRED[0], LOGITS[0], LOGITS[0].transpose(2, 0, 1)])
def test_one_map_is_one_image(pred):
    assert values(tolok.evaluate(TRUTH[0], pred)) == values(tolok.evaluate(TRUTH[:1], PRED[:1]))


def test_one_mask_is_not_scored_as_rows_of_labels():
    with pytest.raises(tolok.InputError, match='task="segmentation" or task="multilabel"'):
        tolok.evaluate(MASK[0], FOUND[0])
    assert tolok.evaluate(MASK[0], FOUND[0], metrics="miou").n == 1
    assert tolok.evaluate(MASK[0], FOUND[0], task="multilabel").n == 24


def test_rows_of_labels_stay_multilabel():
    truth, pred = np.random.default_rng(0).random((2, 100, 20)) < 0.3
    assert tolok.evaluate(truth, pred).task == "multilabel"
