import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tolok
from tests.samples import TASKS, sample
from tests.scale.tables import assert_same, box_tables, ranking_tables, scored_rows, write_parts
from tolok.scale import saved

VERSION_1 = Path(__file__).with_name("version_1")
TARGETS = '[[target]]\nrequire = "fbeta@2 >= 0.1"\nper = "site"\n[[target]]\nrequire = "ece@5 <= 0.5"\n'


@pytest.fixture
def shards(tmp_path, tolok_json, monkeypatch):
    """Four jobs have each saved a tally, beside a file of targets."""
    monkeypatch.chdir(tmp_path)
    Path("tolok.toml").write_text(TARGETS)
    for part in sorted(write_parts(scored_rows().sort("truth"), Path("rows")).iterdir()):
        assert (
            tolok_json("eval", part, "--threshold", 0.4, "--save-tally", f"tallies/{part.stem}.tally")[0] == 0
        )
    return sorted(Path("tallies").iterdir())


def test_jobs_save_tallies_and_a_check_merges_them(shards, tolok_json):
    _, expected = tolok_json("check", "rows", "--threshold", 0.4)
    for given in shards, ["tallies"], ["tallies/*.tally"]:
        status, found = tolok_json("check", *given)
        assert status == 0
        assert_same(found, expected)
    assert tolok.Evaluator.load(*shards, require="recall >= 99%").result().verdict == "fail"


def test_merged_tallies_can_be_saved_and_still_know_their_shards(shards, tolok_json):
    assert tolok_json("eval", *shards[:3], "--save-tally", "three.tally")[0] == 0
    assert tolok_json("eval", "three.tally", shards[3])[1]["n"] == 900
    assert "hold the same cases" in tolok_json("eval", "three.tally", shards[0])[1]
    assert "is an input" in tolok_json("eval", *shards, "--save-tally", shards[0])[1]


def test_the_same_shard_twice_is_refused(shards, tolok_json):
    shutil.copy(shards[0], "copy.tally")
    tolok_json("eval", "rows/part-0.csv", "--threshold", 0.4, "--save-tally", "again.tally")
    for twin in shards[0], "copy.tally", "again.tally":
        status, complaint = tolok_json("eval", *shards, twin)
        assert (status, "count them twice" in complaint) == (2, True)


def test_other_settings_are_refused(shards, tolok_json):
    tolok_json("eval", "rows/part-3.csv", "--save-tally", "other.tally")
    assert "threshold is 0.4 in" in tolok_json("eval", shards[0], "other.tally")[1]
    assert "threshold is 0.7 here" in tolok_json("eval", *shards, "--threshold", 0.7)[1]
    assert "not sliced by 'patient'" in tolok_json("eval", *shards, "--by", "patient")[1]
    assert "ece@7 was not tallied" in tolok_json("eval", *shards, "--metric", "ece@7")[1]
    assert "one kind or the other" in tolok_json("eval", shards[0], "rows/part-3.csv")[1]
    assert "must end in" in tolok_json("eval", "rows", "--save-tally", "all.csv")[1]


@pytest.mark.parametrize("make", [ranking_tables, box_tables])
def test_users_and_images_are_saved_from_files(make, tmp_path):
    for name, frame in zip(("truth.csv", "pred.csv"), make(), strict=True):
        frame.write_csv(tmp_path / name)
    expected = tolok.evaluate(
        tmp_path / "truth.csv", tmp_path / "pred.csv", save_tally=tmp_path / "all.tally"
    )
    assert_same(tolok.evaluate(data=tmp_path / "all.tally").to_dict(), expected.to_dict())


def test_a_file_holds_no_pickle_and_no_import_path(shards):
    content = shards[0].read_bytes()
    assert content.startswith(b"tolok tally 2\n")
    assert not any(word in content for word in (b"tolok.", b"numpy", b"polars", b"__main__"))


def small_tally(task, path, seed=0):
    data = sample(task, 8, seed)
    beside = {"group": np.arange(8) // 2, "by": np.arange(8) % 2}
    running = tolok.Evaluator(
        task=task,
        **data.settings,
        **({"metrics": ["r2", "mape", "median_ae"]} if task == "regression" else {}),
    )
    running.update(
        **{key: each for key, each in data.cases.items() if key not in ("lower", "upper")}, **beside
    )
    running.save(path)
    return running.result()


VERSION_1_RESULTS = json.loads((VERSION_1 / "tallies.json").read_text())


@pytest.mark.parametrize("name", VERSION_1_RESULTS)
def test_version_1_opens_whole_and_survives_being_saved_again(name, tmp_path):
    """Release 0.1.0 wrote both the tallies and what it made of them."""
    expected = VERSION_1_RESULTS[name]
    found = tolok.evaluate(data=VERSION_1 / f"{name}.tally", save_tally=tmp_path / "again.tally").to_dict()
    assert_same(found | {"verdict": None}, expected, loose=0.3)
    assert set(found["notes"]) >= {each for each in expected["notes"] if "rounded" not in each}
    assert tolok.evaluate(data=tmp_path / "again.tally").to_dict()["metrics"] == found["metrics"]


@pytest.mark.parametrize("task", [task for task in TASKS if task in VERSION_1_RESULTS])
def test_version_1_merges_with_the_current_one(task, tmp_path):
    small_tally(task, tmp_path / "new.tally", seed=1)
    if task != "ranking":  # whose users would be in both
        assert tolok.Evaluator.load(VERSION_1 / f"{task}.tally", tmp_path / "new.tally").result().n == 16
    expected = small_tally(task, tmp_path / "same.tally")
    assert_same(tolok.evaluate(data=VERSION_1 / f"{task}.tally").to_dict(), expected.to_dict())


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    content, path = (VERSION_1 / "binary.tally").read_bytes(), tmp_path / "bad.tally"
    flipped = [
        content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :] for at in range(0, len(content), 97)
    ]
    for damaged in b"", content[:13], content[:-1], content + b"\0", b"\x80\x04K\x01.", *flipped:
        path.write_bytes(damaged)
        with pytest.raises(tolok.InputError, match=r"bad\.tally is"):
            tolok.evaluate(data=path)
    path.write_bytes(content.replace(b"tally 1", b"tally 3", 1))
    with pytest.raises(tolok.InputError, match="Upgrade Tolok"):
        tolok.evaluate(data=path)


def maps_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from maps_in(each)


@pytest.mark.parametrize("task", [task for task in TASKS if task != "graded"])  # it stores no index
def test_wrong_indexes_under_a_right_checksum_reach_no_kernel(task, tmp_path):
    path = tmp_path / "bad.tally"
    small_tally(task, path)
    content = saved.unsealed(VERSION_1 / f"{task}.tally" if task in VERSION_1_RESULTS else path)
    arrays = [(own, name) for own in maps_in(content) for name in own if isinstance(own[name], np.ndarray)]
    assert arrays
    for fields, name in arrays:
        values = fields[name]
        wrong = [np.concatenate([values, values])] if values.size else []
        is_index = values.dtype.kind == "i" and (task != "segmentation" or name == "image")
        wrong += [values + step for step in (10**6, -(10**6)) if is_index and values.size]
        for fields[name] in wrong:
            path.write_bytes(saved.sealed(content))
            with pytest.raises(tolok.InputError, match="damaged"):
                tolok.Evaluator.load(path)
        fields[name] = values


@pytest.mark.parametrize(
    ("task", "name", "wrong"),
    [
        ("binary", "positive", []),
        ("binary", "positive", "x"),
        ("binary", "seen", []),
        ("multilabel", "classes", ["a"]),
        ("regression", "by_unit", None),
        ("regression", "names", list("abcde")),
        ("detection", "thresholds", [[0.5]]),
    ],
)
def test_a_value_that_cannot_be_is_damage_too(tmp_path, task, name, wrong):
    content = saved.unsealed(VERSION_1 / f"{task}.tally")
    next(each for each in maps_in(content) if "kind" in each and name in each)[name] = wrong
    (tmp_path / "bad.tally").write_bytes(saved.sealed(content))
    with pytest.raises(tolok.InputError, match="damaged"):
        tolok.Evaluator.load(tmp_path / "bad.tally")


def test_a_file_names_no_folder_of_the_machine(tmp_path):
    paths = tmp_path / "truth.csv", tmp_path / "pred.csv"
    for path, frame in zip(paths, ranking_tables(), strict=True):
        frame.write_csv(path)
    tolok.evaluate(*paths, save_tally=tmp_path / "all.tally")
    content = (tmp_path / "all.tally").read_bytes()
    assert b"pred.csv" in content
    assert tmp_path.name.encode() not in content


def test_a_loaded_tally_takes_more_rows_without_intervals(tmp_path):
    first = tolok.Evaluator()
    first.update([0.5, 1.5], [1.0, 2.0])
    first.save(tmp_path / "first.tally")
    running = tolok.Evaluator.load(tmp_path / "first.tally", intervals=False)
    running.update([0.5, 1.5], [2.0, 3.0])
    assert running.result()["mae"].value == 1
