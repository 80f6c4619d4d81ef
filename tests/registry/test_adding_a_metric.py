"""The metric in the architecture page, pasted into its one source file, gets everything else for nothing."""

import re

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import jaccard_score

import tolok
from tests.conftest import ROOT
from tests.samples import sample, spellings
from tolok.core import metric
from tolok.core.metric import METRICS, Parameter
from tolok.tasks.classification import label_metrics


@pytest.fixture(autouse=True)
def jaccard():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    exec(re.search(r"@counting.*?(?=```)", page, re.DOTALL)[0], dict(vars(label_metrics)))


def test_it_has_values_averages_intervals_and_targets():
    data = sample("multiclass", 400)
    truth, pred = data.cases["truth"], data.cases["score"].argmax(axis=1)
    result = data.evaluate(metrics="jaccard[1]", require="macro_jaccard >= 0.3", by=np.arange(400) % 2)
    assert result["macro_jaccard"].value == pytest.approx(jaccard_score(truth, pred, average="macro"))
    assert result["jaccard[1]"].low < jaccard_score(truth, pred, average=None)[1] < result["jaccard[1]"].high
    assert result.verdict == "pass"
    assert all("jaccard[1]" in each.metrics for each in result.slices)


def test_it_compares_merges_is_listed_and_is_under_the_invariant_suite(cli):
    truth, old, new = [0, 1] * 50, [0, 1, 1, 0] * 25, [0, 1] * 50
    assert tolok.compare(truth, [old, new], metrics="jaccard").comparisons[0].outcome == "better"
    running = tolok.Evaluator(metrics="jaccard")
    for part in (slice(30), slice(30, None)):
        running.update(truth[part], old[part])
    assert running.result()["jaccard"].value == pytest.approx(jaccard_score(truth, old))
    assert "The overlap between" in cli("metrics").out
    assert "weighted_jaccard" in spellings("multiclass")


def test_a_named_parameter_tells_two_metrics_of_one_name_apart():
    at_fpr = replace(
        METRICS["binary", "accuracy"],
        name="recall",
        parameter=Parameter("fpr", "the share of false alarms", 0.01, required=True, selects=True),
        compute=lambda state, measure: measure.parameter,
    )
    metric.register(at_fpr)
    result = tolok.evaluate([0, 1, 1, 1], [0, 1, 1, 0], metrics=["recall", "recall@fpr=1%"], intervals=False)
    assert float(result["recall@fpr=1%"]) == 0.01
    assert float(result["recall"]) == pytest.approx(2 / 3)
