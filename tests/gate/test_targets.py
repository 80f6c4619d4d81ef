import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tolok
from tolok.core.targets import parse_target


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("recall >= 95%", ("recall", ">=", 0.95, None)),
        ("  Recall\u226599,9 %", ("Recall", ">=", 0.999, None)),
        ("mae<3e2", ("mae", "<", 300, None)),
        ("bias => \u22120.5", ("bias", ">=", -0.5, None)),
        ("recall[>50K] > .5", ("recall[>50K]", ">", 0.5, None)),
        ("ap@0.75[traffic light] >= 0.7", ("ap@0.75[traffic light]", ">=", 0.7, None)),
        ("roc_auc >= baseline", ("roc_auc", ">=", 0, 1)),
        ("recall >= Baseline - 1%", ("recall", ">=", -0.01, 1)),
        ("mae <= baseline * 1.05", ("mae", "<=", 0, 1.05)),
        ("mae <= 1.05 * baseline + 2", ("mae", "<=", 2, 1.05)),
    ],
)
def test_grammar(text, parts):
    target = parse_target(text)
    assert (target.metric, target.sign, target.limit, target.factor) == parts


@pytest.mark.parametrize(
    "text", ["recall", "recall = 1", "recall >= high", ">= 1", "mae <= 1,234", "f1 >= 9 5", "r2 > nan"]
)
def test_what_is_not_a_target_is_refused(text):
    with pytest.raises(tolok.InputError):
        parse_target(text)


PIECES = [
    "recall",
    "macro_",
    "fbeta",
    "@",
    "2",
    "[",
    "]",
    "1",
    ">=",
    "<",
    "=",
    " ",
    "%",
    "baseline",
    "-",
    "*",
    ".",
    ",",
    "e9",
    "\0",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=4), st.integers(0, 22), st.integers(0, 3))
def test_a_damaged_target_gives_a_verdict_or_an_input_error(inserted, at, removed):
    text = "recall[1] >= baseline - 1%"
    text = text[:at] + "".join(inserted) + text[at + removed :]
    with contextlib.suppress(tolok.InputError):
        assert tolok.evaluate([0, 1, 1], [0, 1, 0], baseline=[1, 1, 0], require=text).verdict is not None


@pytest.mark.parametrize(
    ("require", "pred", "words"),
    [
        ("recall >= 95", [0, 1], "Did you mean 95%"),
        ("mae <= 5%", [0.5, 1.5], "no percentage"),
        ("recall >= baseline", [0, 1], "--baseline"),
    ],
)
def test_a_slip_of_scale_is_refused(require, pred, words):
    with pytest.raises(tolok.InputError, match=words):
        tolok.evaluate([0, 1], pred, require=require)
