"""Maps in files, as tools save and name them."""

import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import tolok
from tests.segmentation.maps import picture, saved, scenes, values
from tolok.tasks.segmentation.formats.png import plain_png

TRUTH, PRED = scenes(4)
VOC = [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]
FORMS = {
    "grey": ("{}.png", picture()),
    "palette of 2 bits": ("{}.png", picture(palette=VOC)),
    "palette of 8 bits": ("{}.png", picture(palette=VOC + [9] * 756, transparency=0)),
    "16 bits": ("{}.png", picture(dtype=np.uint16)),
    "RGB": ("{}.png", picture("RGB")),
    "RGBA": ("{}.PNG", picture("RGBA")),
    "TIFF": ("{}.tif", picture(compression="tiff_lzw")),
    "TIFF of int32": ("{}.tiff", picture(dtype=np.int32)),
    "TIFF of floats": ("{}.tif", picture(dtype=np.float32)),
    "BMP": ("{}.bmp", picture()),
    "GIF": ("{}.gif", picture(palette=VOC)),
    "an ending": ("{}_mask.png", picture()),
    "a first word": ("gt_{}.png", picture()),
    "two suffixes": ("{}.jpg.png", picture()),
    "Cityscapes": ("ulm/{}_gtFine_labelTrainIds.png", picture()),
}


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, rows, bits=8):
    head = chunk(b"IHDR", struct.pack(">IIB4x", width, height, bits))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.fixture
def folders(tmp_path):
    return saved(tmp_path / "truth", TRUTH), saved(tmp_path / "pred", PRED)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_what_the_arrays_do(form, tmp_path):
    truth, pred = saved(tmp_path / "truth", TRUTH, *FORMS[form]), saved(tmp_path / "pred", PRED)
    (truth / ".DS_Store").write_bytes(b"\0")
    assert values(tolok.evaluate(truth, pred)) == values(tolok.evaluate(TRUTH, PRED))


@pytest.mark.parametrize("white", [True, np.uint8(1), np.uint8(255), np.uint16(65535)])
def test_a_mask_may_have_any_white(white, tmp_path):
    truth, pred = (
        saved(tmp_path / "t", (TRUTH == 1) * white),
        saved(tmp_path / "p", (PRED == 1) * np.uint8(255)),
    )
    assert values(tolok.evaluate(truth, pred)) == values(tolok.evaluate(TRUTH == 1, PRED == 1))


def test_the_pages_of_a_tiff_are_one_image(tmp_path):
    for name, maps in ("truth.tif", TRUTH), ("pred.tif", PRED):
        first, *rest = map(Image.fromarray, maps)
        first.save(tmp_path / name, save_all=True, append_images=rest)
    result = tolok.evaluate(tmp_path / "truth.tif", tmp_path / "pred.tif")
    assert (result.n, result["miou"].value) == (1, tolok.evaluate(TRUTH, PRED)["miou"].value)


@given(st.integers(1, 50), st.integers(1, 9), st.sampled_from([0.02, 0.2, 1]), st.integers(0, 2**32))
def test_every_png_filter_is_undone_as_pillow_does(width, height, busy, seed):
    rng = np.random.default_rng(seed)
    rows = (rng.integers(256, size=(height, width + 1)) * (rng.random((height, width + 1)) < busy)).astype(
        "u1"
    )
    rows[:, 0] = rng.integers(5, size=height)
    data = png(width, height, rows.tobytes())
    assert np.array_equal(plain_png(data, "")[0], Image.open(io.BytesIO(data)))


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[60] ^= 1
    path.write_bytes(data)


FAULTS = {
    "missing": (lambda path: path.unlink(), "has no file of its name"),
    "smaller": (lambda path: picture()(path, PRED[1, ::2]), "is 45 by 12 pixels"),
    "colours": (lambda path: picture("RGB", palette=VOC)(path, PRED[1]), "colours and no palette"),
    "JPEG": (lambda path: picture(format="JPEG")(path, PRED[1]), "is a JPEG"),
    "alpha": (lambda path: picture()(path, np.dstack([0 * PRED[1], PRED[1]])), "alpha channel"),
    "packed greys": (
        lambda path: picture(palette=np.repeat([3, 2, 1, 0], 3).tolist())(path, 3 - PRED[1]),
        "grey",
    ),
    "4 bits": (lambda path: path.write_bytes(png(45, 24, bytes(24 * 24), bits=4)), "2 or 4 bits"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:99]), "damaged"),
    "a flipped bit": (flip_a_bit, "damaged"),
    "an unknown filter": (lambda path: path.write_bytes(png(45, 24, b"\7" * 24 * 46)), "damaged"),
    "empty": (lambda path: path.write_bytes(b""), "damaged"),
    "twice": (lambda path: picture()(path.with_suffix(".tif"), PRED[1]), "could be the same image"),
    "too large": (lambda path: path.write_bytes(png(15_000, 10_001, b"")), "150,000,000 pixels"),
    "too large for Pillow": (lambda path: path.write_bytes(png(10**5, 10**5, b"", 16)), "150,000,000 pixels"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_named(fault, folders, cli):
    spoil, words = FAULTS[fault]
    spoil(folders[1] / "scene107.png")
    ran = cli("eval pred --truth truth")
    assert ran.status == 2
    assert "scene107.png" in ran.err
    assert words in " ".join(ran.err.split())


def test_palettes_must_number_the_colours_alike(tmp_path):
    truth = saved(tmp_path / "truth", TRUTH, save=picture(palette=VOC))
    pred = saved(tmp_path / "pred", (PRED + 1) % 4, save=picture(palette=VOC[-3:] + VOC[:-3]))
    with pytest.raises(tolok.InputError, match="one palette"):
        tolok.evaluate(truth, pred)


def test_a_folder_of_other_formats_is_told_which_are_read(tmp_path):
    sides = (saved(tmp_path / name, TRUTH, "{}.npy", np.save) for name in ("truth", "pred"))
    with pytest.raises(tolok.InputError, match="no PNG or TIFF file"):
        tolok.evaluate(*sides)


def test_a_map_may_reach_the_limit_of_pixels_and_no_further():
    blank = np.zeros((1, 10_001, 15_000), np.uint8)
    blank[0, 0, 0] = 1
    table = tolok.evaluate(blank[:, :-1], blank[:, :-1]).table("classes")
    assert table["pixels"].to_list() == [149_999_999, 1]
    with pytest.raises(tolok.InputError, match="150,000,000 pixels"):
        tolok.evaluate(blank, blank)


def test_there_may_be_4096_classes_and_no_more():
    ramp = np.arange(64 * 64).reshape(1, 64, 64)
    assert tolok.evaluate(ramp, ramp, classes=list(range(4096)))["miou"].value == 1
    with pytest.raises(tolok.InputError, match="4,096 classes"):
        tolok.evaluate(ramp, ramp + 1)


def test_memory_does_not_grow_with_the_pixels(folders, tmp_path, monkeypatch):
    monkeypatch.setattr("tolok.common.parallel.CORES", 2)
    tolok.evaluate(*folders)  # imports are not counted
    data = png(1000, 1000, bytes(1001 * 1000))
    sides = [saved(tmp_path / name, range(100), save=lambda path, _: path.write_bytes(data)) for name in "ab"]
    tracemalloc.start()
    try:
        assert tolok.evaluate(*sides).n == 100
        assert tracemalloc.get_traced_memory()[1] < 20_000_000  # a tenth of the pixels
    finally:
        tracemalloc.stop()


def test_lists_of_files_are_paired_by_name_and_keep_the_order_of_the_truth(tmp_path):
    folders = saved(tmp_path / "truth", TRUTH), saved(tmp_path / "pred", PRED, "{}_pred.png")
    truth, pred = (sorted(map(str, folder.iterdir())) for folder in folders)
    expected = tolok.evaluate(TRUTH[::-1], PRED[::-1], by={"side": list("aaab")}).to_dict()
    listed = tolok.evaluate(truth[::-1], pred, by={"side": list("aaab")}).to_dict()
    assert (listed["metrics"], listed["slices"]) == (expected["metrics"], expected["slices"])
    assert values(tolok.evaluate(*(sorted(each.iterdir()) for each in folders))) == values(
        tolok.evaluate(truth, pred)
    )
    batches = tolok.Evaluator()
    for part in slice(3), slice(3, 4):
        batches.update(truth[part], pred[part])
    assert values(batches.result()) == values(tolok.evaluate(TRUTH, PRED))
    with pytest.raises(tolok.InputError, match=r"scene100\.png has no file of its name in pred"):
        tolok.evaluate(truth, pred[1:])


def test_a_report_does_not_suggest_a_reference():
    result = tolok.evaluate(TRUTH, PRED, require="miou >= 0.5")
    assert "--train" in str(result)
    assert "--reference" not in str(result)
    with pytest.raises(tolok.InputError, match="--reference does not apply"):
        tolok.evaluate(TRUTH, PRED, reference=PRED)


def test_memory_does_not_grow_with_the_runs_of_a_map_of_large_values():
    stripes = np.tile(np.array([256, 257], np.uint16), (1, 4000, 2500))
    tracemalloc.start()
    try:
        table = tolok.evaluate(stripes, stripes).table("classes")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert table["pixels"].to_list() == [10_000_000] * 2
    assert peak < 300e6


def test_pictures_as_the_items_of_a_search_are_no_maps(tmp_path):
    first, second, *_ = map(str, saved(tmp_path, TRUTH).iterdir())
    assert tolok.evaluate([first, second], [[first, second]] * 2, metrics="mrr")["mrr"].value == 0.75


@pytest.mark.parametrize(
    ("truth", "pred"),
    [("truth/*.png", "pred/*.png"), ("truth", "pred/*"), ("truth/**", "pred"), ("t*/*.png", "p*/*.png")],
)
def test_globs_are_read_as_folders_are(truth, pred, tmp_path):
    folders = saved(tmp_path / "truth", TRUTH), saved(tmp_path / "pred", PRED)
    globbed = tolok.evaluate(str(tmp_path / truth), str(tmp_path / pred))
    assert values(globbed) == values(tolok.evaluate(*folders))


def test_a_glob_picks_one_kind_of_map_from_a_folder_of_several(tmp_path):
    for kind, maps in ("labelIds", TRUTH + 1), ("labelTrainIds", TRUTH), ("pred", PRED):
        for at, each in enumerate(maps):
            picture()(tmp_path / f"scene{at}_{kind}.png", each)
    result = tolok.evaluate(tmp_path / "*TrainIds.png", tmp_path / "*_pred.png")
    assert values(result) == values(tolok.evaluate(TRUTH, PRED))
    with pytest.raises(tolok.InputError, match="no file of its name"):
        tolok.evaluate(tmp_path / "*TrainIds.png", tmp_path / "*[01]_pred.png")


def test_each_image_may_have_a_folder_with_both_its_maps(tmp_path):
    for at, maps in enumerate(zip(TRUTH, PRED, strict=True)):
        (tmp_path / f"scene{at}").mkdir()
        for name, each in zip(("gt.png", "pred.png"), maps, strict=True):
            picture()(tmp_path / f"scene{at}" / name, each)
    result = tolok.evaluate(tmp_path / "*/gt.png", tmp_path / "*/pred.png")
    assert values(result) == values(tolok.evaluate(TRUTH, PRED))
