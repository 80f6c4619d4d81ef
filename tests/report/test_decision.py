"""The top of a report says what was decided, why, and what to do."""

import re

import numpy as np
import pandas as pd
import pytest

import tolok
from tests.report.decisions import VERDICTS, decided
from tests.report.results import screening
from tests.samples import sample
from tolok.core.findings import CODES
from tolok.report.decision import decision

TRUTH = np.arange(1000) % 2


def model(share_right, seed=0):
    is_right = np.random.default_rng(seed).permutation(1000) < 1000 * share_right
    return np.where(is_right, TRUTH, 1 - TRUTH)


def top(result):
    return str(result).partition("\n\n")[0]


def leaked():
    frame = pd.DataFrame({"id": [f"case {at}" for at in range(1000)], "truth": TRUTH, "pred": model(0.95)})
    return tolok.evaluate(data=frame, train=frame[:300], require="accuracy >= 90%")


@pytest.mark.parametrize(("task", "verdict"), VERDICTS)
def test_each_verdict_has_a_reason_and_an_action_in_plain_words(task, verdict):
    found = decision(decided(task, verdict).record)
    sentence, action = {
        "pass": (r"This test set shows that", r"(?i).*go ahead"),
        "inconclusive": (r"There are too few \w.* to be sure", r"Test about [\d,]+ more "),
        "fail": (
            r"The model (?!is not good enough).*(below|above) the target of",
            r"Do not use the model yet",
        ),
    }[verdict]
    assert re.match(sentence, found.sentence) and re.match(action, found.actions[0])
    assert not re.search("interval|proved|true ", " ".join([found.sentence, *found.reasons, *found.actions]))


@pytest.mark.parametrize(
    ("require", "said"),
    [
        (
            "recall >= 99%",
            "misses too many positive cases: recall is 90.0%, 9.0 points below the target of 99%.",
        ),
        ("fpr <= 0.01", "raises too many false alarms: fpr is 20.0%, 19.0 points above the target of 1%."),
        ("recall <= 50%", "misses its target: recall is 90.0%, 40.0 points above the target of 50%."),
    ],
)
def test_a_fail_says_what_is_wrong_and_by_how_much(require, said):
    pred = [1] * 90 + [0] * 10 + [1] * 20 + [0] * 80
    assert tolok.evaluate([1] * 100 + [0] * 100, pred, require=require).headline == f"The model {said}"


def test_a_fail_against_the_baseline_gives_both_values():
    result = tolok.evaluate(TRUTH, model(0.8), baseline=model(0.9, 1), require="accuracy >= baseline - 1%")
    assert "is worse than the baseline: it misses the target accuracy >= baseline - 1% by 9.0 points" in top(
        result
    )
    assert "accuracy is 80.0%, and the baseline's is 90.0%." in top(result)


def test_a_pass_under_several_rules_says_whether_to_go_ahead():
    targets = [{"require": "accuracy >= 80%"}, {"require": "recall >= 85%", "rule": "guard"}]
    said = top(tolok.evaluate(TRUTH, model(0.9), target=targets))
    assert "meets accuracy >= 80%, and there is no clear sign that the model misses recall >= 85%." in said
    assert "Next: Go ahead, and watch the model in use" in said


def test_a_guard_that_is_missed_as_observed_is_mentioned():
    result = tolok.evaluate(TRUTH, model(0.89), require="accuracy >= 90%", rule="guard")
    assert result.verdict == "pass" and "misses accuracy >= 90% at 89.0%" in top(result)


def test_a_leak_is_told_without_places_or_scores():
    said = top(leaked())
    assert "already seen" in said and "300 of the 1,000 test cases were in its training data" in said
    assert "Do not rely on the scores" in said and "For a fair test" in said
    assert not re.search(r"row \d|line \d|\bids\b|The model found", said)


def test_a_pass_mentions_a_better_baseline():
    result = tolok.evaluate(TRUTH, model(0.85), baseline=model(0.97, 1), require="accuracy >= 80%")
    worse = sum(each.outcome == "worse" for each in result.comparisons)
    assert result.verdict == "pass" and worse > 3
    assert f"worse than the baseline on {worse} of" in top(result) and "Next: Go ahead" not in top(result)


def sites(**options):
    site = np.where(np.arange(1000) < 50, "z north", np.where(np.arange(1000) < 500, "a east", "m west"))
    pred = np.where((np.arange(1000) < 17) | (np.arange(1000) >= 990), 1 - TRUTH, TRUTH)
    return tolok.evaluate(TRUTH, pred, by={"site": site}, **options)


def test_a_weak_slice_is_at_the_top_and_first_among_the_slices():
    result = sites(require="accuracy >= 90%", metrics="recall")
    assert "Where site is z north (50 rows), accuracy is 66.0%, which misses the target" in top(result)
    header, *rows = str(result).partition("By site, weakest first\n")[2].splitlines()[:4]
    assert header.count("95% interval") == 2
    assert [row.split()[1] for row in rows] == ["north", "west", "east"]
    assert [row.endswith("misses the target") for row in rows] == [True, False, False]


def test_without_a_target_a_weak_slice_is_set_against_the_whole():
    assert "accuracy is 66.0%, against 97.3% on the whole" in top(sites(metrics="accuracy"))


@pytest.mark.parametrize(
    ("shares", "sentence", "action"),
    [
        ((0.8, 0.7, 0.95), r"c is better than a on all \d+ metrics\.$", "Check c"),
        ((0.7, 0.85, 0.95), r"c is better than a .* it scores best on all", "also beats 'b'"),
        ((0.9, 0.7, 0.75), r"a is better than each of the others", "Keep a."),
        ((0.9, 0.9, 0.7), r"No model is clearly better than a", "a larger test set"),
    ],
)
def test_a_comparison_names_the_model_to_choose(shares, sentence, action):
    result = tolok.compare(TRUTH, {name: model(shares[at], at) for at, name in enumerate("abc")})
    found = decision(result.record)
    assert re.match(sentence, found.sentence) and action in found.actions[0]


def test_gains_and_losses_are_those_of_one_model():
    result = tolok.compare(TRUTH, {"shy": model(0.9) * model(0.9, 1), "bold": model(0.9) | model(0.9, 1)})
    assert "bold has gains and losses against shy" in top(result)


def test_columns_have_the_models_names():
    models = {"forest": model(0.8), "boosted": model(0.9, 1)}
    result = tolok.compare(TRUTH, models, by={"half": np.arange(1000) < 500}, show="changed")
    for text in str(result), result.to_markdown():
        assert len(re.findall(r"forest[ |]+boosted", text)) == 3
    assert not re.search(r">(before|after)<", result.to_html())


def test_counts_at_a_default_threshold_are_left_out_beside_auc():
    data = sample("binary")
    for asked in {"require": "roc_auc >= 0.7"}, {"metrics": "roc_auc"}:
        result = data.evaluate(**asked)
        for text in str(result), result.to_html():
            assert not re.search("The model found|Confusion matrix|>accuracy<", text)
    assert "The model found" in str(data.evaluate(metrics="roc_auc", threshold=0.5))


def test_a_detector_with_low_confidences_is_told_at_its_own_threshold():
    cases = sample("detection").cases
    shy = [each | {"scores": each["scores"] / 40} for each in cases["pred"]]
    usual, result = (tolok.evaluate(cases["truth"], pred) for pred in (cases["pred"], shy))
    assert "At confidence 0.5" in str(usual) and "Confusion matrix" in usual.to_html()
    assert "At its best confidence, about 0.01" in str(result)
    assert not re.search(r"(?i)confidence 0\.5|are at 0\.5|Confusion matrix", result.to_html())
    assert "found 0 of" in str(tolok.evaluate(cases["truth"], shy, metrics="recall"))


def test_accuracy_draws_no_warning_unless_it_is_used():
    truth = np.arange(1000) < 50
    pred = np.arange(1000) < 20
    codes = [
        [each.code for each in tolok.evaluate(truth, pred, require=require).findings]
        for require in ("accuracy >= 96%", "precision >= 50%")
    ]
    assert "imbalanced" in codes[0] and "imbalanced" not in codes[1]


def test_codes_stand_apart_from_sentences():
    result = leaked()
    for text in str(result), result.to_markdown().replace("\\", ""):
        assert "[train_overlap]\n" in text
        assert not [code for code in CODES if "_" in code and code in re.sub(r"\[\w+\]\n", "", text)]


def test_the_answer_without_a_model_is_named_truly():
    data = sample("binary")
    assert "would score: always '0' with the base rate as its score." in str(data.evaluate())
    assert "would score: always '0'." in str(data.evaluate(metrics="accuracy"))


@pytest.mark.parametrize(
    ("truth", "pred", "require", "advice"),
    [
        (np.arange(100.0), np.arange(100.0) + 0.5, "mape <= 10%", "Set the target on wape"),
        (np.arange(100.0), np.arange(100.0) + 0.5, "max_error <= 3", "No test set can prove this"),
        (np.arange(100.0) - 5, np.arange(100.0) - 4.5, "rmsle <= 1", "Set the target on rmse"),
        (TRUTH, 0 * TRUTH, "precision >= 50%", "Check its threshold"),
        (TRUTH, TRUTH, "accuracy >= 100%", "allows some error"),
        (TRUTH, model(0.9), "accuracy >= 90%", "so close to its target"),
        (np.arange(200.0), np.arange(200.0) + np.linspace(0, 2, 200), "median_ae <= 1.05", "more rows"),
    ],
)
def test_the_advice_can_work(truth, pred, require, advice):
    result = tolok.evaluate(truth, pred, require=require)
    assert result.verdict == "inconclusive" and advice in top(result)
    assert ("too few" in result.headline) == (advice == "more rows")


def test_markdown_is_a_short_comment_with_the_rest_folded():
    shown, _, folded = screening().to_markdown().partition("<details>")
    assert len(shown.splitlines()) <= 16 and "| recall >= 95% |" in shown and "**Next:**" in shown
    assert "How the input was read" in folded and "Checklist" not in folded


@pytest.mark.parametrize(
    ("spread", "factor", "said"),
    [(6, 1.05, "is worse than"), (6, 0.9, "is worse than"), (3.9, 0.9, "does not do well")],
)
def test_a_fail_against_a_multiple_of_the_baseline_says_which_is_ahead(spread, factor, said):
    truth, errors = np.random.default_rng(0).normal(size=(2, 500)) * [[50], [1]]
    result = tolok.evaluate(
        truth, truth + spread * errors, baseline=truth + 4 * errors, require=f"mae <= baseline * {factor}"
    )
    assert result.headline.startswith(f"The model {said}")


def test_a_clear_miss_leads_and_is_never_put_down_to_luck():
    said = top(tolok.evaluate(TRUTH, model(0.8), require=["accuracy >= 80.5%", "recall >= 99%"]))
    assert "below the target of 99%" in said and "luck" not in said
    data = {"truth": TRUTH, "pred": np.r_[0, 1, 1, model(0.8)[3:]], "site": np.arange(1000) < 3}
    said = top(tolok.evaluate(data=data, target=[{"require": "accuracy >= 90%", "per": "site"}]))
    assert "in 2 of the 2 slices" in said and "luck" not in said


def test_a_weak_slice_is_mentioned_beside_a_target_on_the_baseline():
    result = sites(baseline=model(0.9), require="accuracy >= baseline", independent=True)
    assert result.verdict == "pass" and "z north" in top(result) and "Next: Go ahead" not in top(result)


def test_a_slice_that_was_searched_for_is_mentioned_once():
    data = {"truth": TRUTH, "pred": np.r_[1 - TRUTH[:34], TRUTH[34:]], "shift": np.arange(1000) // 100}
    assert (
        top(tolok.evaluate(data=data, find_slices=True, require="accuracy >= 90%")).count("Where shift") == 1
    )


def test_the_gravest_warning_is_the_one_at_the_top():
    assert "worse model" in top(tolok.evaluate(TRUTH[:20], model(0.8)[:20], require="recall <= 100%"))


def test_a_constant_answer_never_wins():
    found = decision(tolok.compare(TRUTH, {"a": model(0.8), "b": 1 + 0 * TRUTH}, metrics="recall").record)
    assert "needs no model" in found.sentence and found.actions[0].startswith("Do not switch")
    models = {"a": model(0.8), "b": 0 * TRUTH, "c": model(0.9, 1)}
    assert "c is better" in top(tolok.compare(TRUTH, models, metrics=["precision", "specificity"]))


def test_a_winner_that_is_too_good_draws_a_caution():
    assert "seldom that good" in top(tolok.compare(TRUTH, {"a": model(0.8), "b": TRUTH}))


def test_a_tie_is_not_called_a_win():
    said = top(tolok.compare(TRUTH, {"a": model(0.8), "b": model(0.9, 1), "c": model(0.9, 1)}))
    assert "It ties with 'c'" in said and "scores best" not in said


def test_more_cases_are_not_advised_for_an_undefined_comparison():
    truth = np.arange(100.0)
    said = top(tolok.compare(truth, {"a": truth + 2, "b": truth + 1}, metrics="mape"))
    assert "cannot be compared" in said and "another metric" in said and "Keep" not in said


def test_scores_that_span_all_floats_leave_no_nan_in_the_page():
    score = (2 * model(0.9) - 1) * np.linspace(0.1, 1.7, 1000) * 1e308
    assert "NaN" not in tolok.evaluate(TRUTH, score=score).to_html()


def far_models():
    path = "experiments/2024-12-30/gradient_boosted_trees_with_calibration_v{}/predictions.csv"
    return tolok.compare(TRUTH, {path.format(at): model(0.8 + 0.07 * at, at) for at in range(3)})


def long_classes():
    names = np.array([f"Electronics > Computers > Laptops > Ultra-thin notebooks {each}" for each in "ABCD"])
    truth = np.arange(1000) % 4
    pred = np.where(np.arange(1000) < 150, (truth + 1) % 4, truth)
    return tolok.evaluate(names[truth], names[pred], require=[f"recall[{each}] >= 83%" for each in names])


def test_long_names_keep_what_differs_at_the_top():
    assert re.match(r"\S+ +\.\.\.\S*v2\S* is better than \.\.\.\S*v0", top(far_models()))
    assert "Electronics" not in top(long_classes()) and "notebooks A" in top(long_classes())


def test_every_open_target_has_its_advice_somewhere():
    result = long_classes()
    assert top(result).count("Test about") == 1 and "only this target" in top(result)
    for text in str(result), result.to_markdown(), result.to_html():
        assert text.count("Test about") == 4


def test_a_constant_answer_is_not_kept_for_coming_first():
    said = top(tolok.compare(TRUTH, {"a": 1 + 0 * TRUTH, "b": model(0.9)}, metrics="recall"))
    assert "a is no better than an answer that needs no model" in said and "Keep" not in said


def test_a_fail_that_comes_from_the_threshold_says_so():
    said = top(tolok.evaluate(TRUTH, score=0.1 + 0.2 * model(0.97), require="recall >= 80%"))
    assert "tolok threshold" in said and "Improve it" not in said
