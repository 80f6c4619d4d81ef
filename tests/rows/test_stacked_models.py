"""Several models' answers to the same cases, or several splits, in one table."""

import numpy as np
import pandas as pd
import pytest

import tolok

rng = np.random.default_rng(0)
LABELS = rng.integers(2, size=100)


def stacked(truth, column="model", second=None):
    parts = {"forest": truth, "linear": truth if second is None else second}
    return pd.concat(
        pd.DataFrame({column: name, "case": range(100), "truth": own, "pred": np.r_[own[:90], own[:10]]})
        for name, own in parts.items()
    ).reset_index(drop=True)


@pytest.mark.parametrize("column", ["model", ".config", "Model Name", "epoch", "model_type", "version"])
@pytest.mark.parametrize("truth", [LABELS, rng.normal(size=100)])
def test_the_same_cases_under_several_models_are_refused(column, truth):
    table = stacked(truth, column)
    for rows in table, table.sort_values("case"):
        with pytest.raises(tolok.InputError, match="same 100 cases"):
            tolok.evaluate(data=rows)


@pytest.mark.parametrize("option", [{"by": "model"}, {"group_col": "case"}])
def test_slices_and_groups_let_them_through(option):
    tolok.evaluate(data=stacked(LABELS), **option)


@pytest.mark.parametrize(
    "table",
    [
        stacked(LABELS, second=rng.permutation(LABELS)),
        stacked(np.sort(LABELS)),
        stacked(np.arange(100) % 4),
    ],
)
def test_the_same_truth_in_any_order_is_a_doubt_under_models_and_a_design_under_experiments(table):
    table = table.drop(columns="case")
    with pytest.raises(tolok.InputError, match="'model' have the same truth in 100 rows"):
        tolok.evaluate(data=table)
    assert tolok.evaluate(data=table, independent=True).n == 200
    assert tolok.evaluate(data=table.assign(id=range(200))).n == 200
    assert tolok.evaluate(data=table.rename(columns={"model": "experiment"})).n == 200


def test_training_rows_beside_held_out_ones_are_refused():
    table = pd.DataFrame({"Split": ["Train"] * 80 + ["test"] * 20, "truth": LABELS, "pred": LABELS})
    with pytest.raises(tolok.InputError, match="several splits"):
        tolok.evaluate(data=table)
    tolok.evaluate(data=table, by="Split")
    tolok.evaluate(data=table[80:])
    tolok.evaluate(data=table.replace("Train", "val"))


def through_tallies(folder, parts, **options):
    paths = [folder / f"{at}.tally" for at in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        running = tolok.Evaluator(**options)
        running.update(data=part)
        running.save(path)
    return tolok.Evaluator.load(*paths).result()


@pytest.mark.parametrize("truth", [LABELS, np.array(["cat", "dog"])[LABELS], rng.normal(size=100)])
@pytest.mark.parametrize("cuts", [[100], [30, 170], [70, 120, 155]])
def test_models_are_refused_across_parts(tmp_path, truth, cuts):
    table = stacked(truth).drop(columns="case")
    parts = [table.iloc[rows] for rows in np.split(np.arange(200), cuts)]
    with pytest.raises(tolok.InputError, match="'model' have the same truth"):
        through_tallies(tmp_path, parts)
    assert [each.n for each in through_tallies(tmp_path, parts, by="model").slices] == [100, 100]


def test_other_cases_under_each_model_merge(tmp_path):
    table = stacked(LABELS, second=np.r_[LABELS[:50], np.ones(50, int)])
    assert through_tallies(tmp_path, [table[:100], table[100:]]).n == 200
    alike = stacked(LABELS, "experiment", LABELS[::-1])
    assert through_tallies(tmp_path, [alike[:100], alike[100:]], independent=True).n == 200
    named = stacked(LABELS).assign(id=range(200))
    assert through_tallies(tmp_path, [named[:100], named[100:]]).n == 200


def test_splits_are_refused_across_parts(tmp_path):
    first, second = (pd.DataFrame({"truth": LABELS[at:], "pred": LABELS[at:]}) for at in (0, 10))
    with pytest.raises(tolok.InputError, match="several splits"):
        through_tallies(tmp_path, [first.assign(split="train"), second.assign(split="Test")])
    assert through_tallies(tmp_path, [first.assign(split="val"), second.assign(split="test")]).n == 190


def truths(random, size):
    """Balanced, rare, named and measured."""
    names = np.array(["cat", "dog", "eel"])
    return [
        random.integers(2, size=size),
        (random.random(size) < 0.1).astype(int),
        names[random.integers(3, size=size)],
        random.normal(size=size),
    ]


def runs_of(each, column="model"):
    tables = (
        pd.DataFrame({column: f"m{at}", "truth": own, "pred": own[::-1]}) for at, own in enumerate(each)
    )
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("column", ["model", "run", "seed"])
@pytest.mark.parametrize("lost", [(0, 1), (1, 1), (0, 12, 20)])
@pytest.mark.parametrize("truth", truths(np.random.default_rng(1), 1000))
def test_models_that_lack_a_few_rows_are_refused_whole_and_in_parts(tmp_path, truth, lost, column):
    random = np.random.default_rng(2)
    table = runs_of([np.delete(truth, random.choice(1000, each, replace=False)) for each in lost], column)
    with pytest.raises(tolok.InputError, match=f"'{column}' have the same truth"):
        tolok.evaluate(data=table)
    with pytest.raises(tolok.InputError, match=f"'{column}' have the same truth"):
        through_tallies(tmp_path, [table[:700], table[700:950], table[950:]])
    assert tolok.evaluate(data=table, independent=True).n == len(table)
    assert len(tolok.evaluate(data=table, by=column).slices) == len(lost)


@pytest.mark.parametrize("size", [60, 400, 5000])
@pytest.mark.parametrize("runs", [2, 30])
def test_other_cases_and_designs_share_no_stretches(size, runs):
    random = np.random.default_rng(size + runs)

    def run(at):
        pairs = random.permuted(np.tile([0, 1], (size + at, 1)), axis=1).ravel()
        in_turn = np.delete(np.arange(size + at) % 3, random.choice(size, 3))
        return [*truths(random, size + at), pairs, in_turn]

    for each in zip(*map(run, range(runs)), strict=True):
        assert tolok.evaluate(data=runs_of(each), intervals=False).n == sum(map(len, each))


@pytest.mark.parametrize(
    "each",
    [
        [np.arange(1, 61) / 2, np.delete(np.arange(1, 61) / 2, 7)],
        [np.arange(life)[::-1] / 2 for life in (130, 210, 180)],
        [np.repeat([f"c{at}" for at in range(40)], 3)[lost:] for lost in (0, 1)],
    ],
    ids=["doses", "remaining life", "classes in turn"],
)
def test_a_sorted_truth_of_unequal_runs_is_a_design_except_under_models(tmp_path, each):
    table = runs_of(each, "run")
    assert tolok.evaluate(data=table).n == len(table)
    assert through_tallies(tmp_path, [table[:50], table[50:]]).n == len(table)
    with pytest.raises(tolok.InputError, match="'model' have the same truth"):
        tolok.evaluate(data=runs_of(each))


@pytest.mark.parametrize(
    ("column", "other"),
    [("rep", "fold"), ("run", "fold"), ("seed", "x"), ("model_id", "x"), ("variable", "x")],
)
def test_reshuffled_cases_are_refused_where_they_cannot_be_a_design(column, other):
    table = stacked(LABELS, column, LABELS[::-1]).drop(columns="case").assign(**{other: np.arange(200) % 5})
    with pytest.raises(tolok.InputError, match=f"'{column}' have the same truth in 100 rows"):
        tolok.evaluate(data=table)
    assert tolok.evaluate(data=table, independent=True).n == 200


def test_only_slices_of_the_models_let_them_through(tmp_path):
    table = stacked(LABELS).drop(columns="case")
    table = table.assign(run=table.model.str.upper(), experiment=np.tile(np.arange(100) < 40, 2))
    parts = [table[:100], table[100:]]
    assert tolok.evaluate(data=table, by="run").n == through_tallies(tmp_path, parts, by="run").n == 200
    with pytest.raises(tolok.InputError, match="'model'"):
        tolok.evaluate(data=table, by="experiment")
    with pytest.raises(tolok.InputError, match="'model'"):
        through_tallies(tmp_path, parts, by="experiment")
