"""Targets, slices, comparison, plans, history, tallies, batches and the page, on label maps."""

import pickle

import numpy as np
import pytest

import tolok
from tests.segmentation.maps import codes, figures, saved, scenes, values

TRUTH, NEW = scenes(60)
OLD = scenes(60, noise=0.5)[1]
OPTIONS = "--truth truth --names names.txt"


@pytest.fixture
def run(cli, tmp_path):
    for name, maps in ("truth", TRUTH), ("new", NEW), ("old", OLD):
        saved(tmp_path / name, maps)
    (tmp_path / "names.txt").write_text("ground\nroad\ncar\n<b>tree\n")
    rows = "".join(f"scene{7 * at + 100}.jpg,{at // 2},{'sun' if at < 20 else 'rain'}\n" for at in range(60))
    (tmp_path / "about.csv").write_text("image,clip,weather\n" + rows)
    return cli


def test_targets_are_judged_and_kept_in_the_history(run):
    line = f"{OPTIONS} --require 'iou[road] >= 0.6' --history runs.jsonl"
    assert [run(f"check {model} {line}").status for model in ("new", "old")] == [0, 1]
    assert "has judged 2 different models" in run("history runs.jsonl").out


def test_a_table_gives_slices_and_groups(run):
    ran = run(f"eval new {OPTIONS} --attributes about.csv --by weather --group-col clip --format json").json
    sunny = next(each for each in ran["slices"] if each["value"] == "sun")
    assert sunny["metrics"]["miou"]["value"] == pytest.approx(
        tolok.evaluate(TRUTH[:20], NEW[:20])["miou"].value
    )
    grouped = tolok.evaluate(TRUTH, NEW, group=np.arange(60) // 2)
    assert ran["metrics"]["miou"]["low"] == pytest.approx(grouped["miou"].low)


def test_subfolders_are_a_column(tmp_path):
    for side, maps in ("truth", TRUTH), ("pred", NEW):
        saved(tmp_path / side / "ulm", maps[:5]), saved(tmp_path / side / "bonn", maps[5:8])
    result = tolok.evaluate(tmp_path / "truth", tmp_path / "pred", by="folder")
    assert {each.value: each.n for each in result.slices} == {"bonn": 3, "ulm": 5}


def test_models_are_compared_on_the_same_images(run):
    (found,) = run(f"compare old new {OPTIONS} --metric miou --format json").json["comparisons"]
    gain = tolok.evaluate(TRUTH, NEW)["miou"].value - tolok.evaluate(TRUTH, OLD)["miou"].value
    assert found["difference"] == pytest.approx(gain)
    assert 0 < found["low"] < gain < found["high"]
    assert run(f"check old {OPTIONS} --baseline new --require 'miou >= baseline'").status == 1


def test_a_plan_asks_for_enough_images():
    target = f"miou >= {tolok.evaluate(TRUTH, NEW)['miou'].value - 0.03:.3f}"
    needed = tolok.plan(target, pilot=NEW, truth=TRUTH).needed
    assert tolok.evaluate(TRUTH, NEW, require=target).verdict == "inconclusive"
    assert tolok.evaluate(*scenes(needed), require=target).verdict == "pass"


def test_saved_tallies_equal_one_pass(cli, tmp_path):
    for name, part in ("a", slice(25)), ("b", slice(25, None)):
        saved(tmp_path / name / "truth", TRUTH[part], name + "{}.png")
        saved(tmp_path / name / "pred", NEW[part], name + "{}.png")
        assert cli(f"eval {name}/pred --truth {name}/truth --save-tally tallies/{name}.tally").status == 0
    assert figures(tolok.evaluate(None, tmp_path / "tallies")) == pytest.approx(
        figures(tolok.evaluate(TRUTH, NEW))
    )


def test_batches_equal_one_pass_and_keep_no_pixels():
    truth, pred = TRUTH.repeat(8, 1).repeat(8, 2), NEW.repeat(8, 1).repeat(8, 2)
    truth[:2] = np.where(truth[:2] == 1, 255, 0)  # alone, this batch would look like a mask
    running, clips = tolok.Evaluator(ignore_label=255), np.arange(60) // 3
    for part in slice(2), slice(2, 2), slice(2, 31), slice(31, None):
        running.update(truth[part], pred[part], group=clips[part])
    whole = tolok.evaluate(truth, pred, ignore_label=255, group=clips)
    assert figures(running.result()) == pytest.approx(figures(whole))
    assert len(pickle.dumps(running)) < truth.size / 20


def test_a_bad_batch_is_left_out():
    running = tolok.Evaluator()
    running.update(TRUTH, NEW)
    with pytest.raises(tolok.InputError, match="atch 2"):
        running.update(TRUTH, NEW[:, ::2])
    assert values(running.result()) == values(tolok.evaluate(TRUTH, NEW))


def test_the_page_shows_the_confusion_and_the_worst_images(run, tmp_path):
    saved(tmp_path / "new", [np.zeros_like(NEW[0])])
    assert run(f"eval new {OPTIONS} --output report.html").status == 0
    assert "scene100" not in (tmp_path / "report.html").read_text()  # a file's name may be a patient's
    assert run(f"eval new {OPTIONS} --output report.html --show worst_images").status == 0
    page = (tmp_path / "report.html").read_text()
    assert "onfusion" in page
    assert page.partition("Worst images")[2].partition("scene")[2].startswith("100.png")
    assert "<b>tree" not in page


def test_init_writes_settings_that_check_can_use(run):
    assert run(f"init new {OPTIONS} --minimum 0.6").status == 0
    assert run("check").status == 0


@pytest.mark.parametrize(
    ("names", "verdict"),
    [(["images/scene107.jpg", "images/other.jpg"], "invalid"), (["scene108", "scene109"], "pass")],
)
def test_a_test_image_among_the_training_images_is_a_leak(run, tmp_path, names, verdict):
    (tmp_path / "train.txt").write_text("\n".join(names))
    for train in names, tmp_path / "train.txt":
        result = tolok.evaluate("truth", "new", train=train, require="miou >= 0.6")
        assert (result.verdict, "train_overlap" in codes(result)) == (verdict, verdict == "invalid")


def test_a_folder_of_training_maps_is_read_by_name(run, tmp_path):
    saved(tmp_path / "train", TRUTH[:3], "{}_mask.png")
    assert "train_overlap" in codes(tolok.evaluate("truth", "new", train="train"))


def test_names_that_only_count_up_tell_nothing_of_leaks():
    ids = [f"{at}.png" for at in range(60)]
    result = tolok.evaluate(TRUTH, NEW, id=ids, train=ids)
    assert "train_overlap" not in codes(result)
    assert "only numbered" in str(result)
