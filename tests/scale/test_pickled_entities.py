"""A pickled Evaluator does not spell out the entities that only the search for dependence needs."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tolok

TRUTH = np.arange(300) % 2
ONCE = pd.DataFrame({"truth": TRUTH, "pred": TRUTH ^ (np.arange(300) % 7 == 0)})
NAMES = [f"secret {at}" for at in range(300)]


@pytest.mark.parametrize("names", [NAMES, range(70_000, 70_300)])
def test_entities_are_masked_and_still_match_later_batches(names):
    batch, running = ONCE.assign(patient_id=names), tolok.Evaluator()
    running.update(data=batch)
    stored = pickle.dumps(running)
    assert b"secret" not in stored
    running = pickle.loads(stored)
    running.update(data=batch)
    whole = tolok.evaluate(data=pd.concat([batch, batch], ignore_index=True))
    assert running.result()["accuracy"].interval == pytest.approx(whole["accuracy"].interval)
    assert any("'patient_id'" in note for note in running.result().notes)


@pytest.mark.parametrize(
    "options", [{"by": "store"}, {"target": [{"require": "accuracy >= 50%", "per": "store"}]}]
)
def test_entities_that_name_slices_keep_their_names(options):
    running = tolok.Evaluator(**options)
    running.update(data=ONCE.assign(store=np.repeat(NAMES[:10], 30)))
    assert "secret 3" in pickle.loads(pickle.dumps(running)).result().to_json()
