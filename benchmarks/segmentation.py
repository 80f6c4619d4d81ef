"""Label maps against hotcoco's `semantic`, from arrays and from PNG files."""

import shutil

import numpy as np
from hotcoco.semantic import SemanticEval
from PIL import Image

import tolok
from benchmarks.harness import SCRATCH, main, race, scaled

IMAGES, HEIGHT, WIDTH, CLASSES = max(2, scaled(100)), 512, 1024, 19
METRICS = {"miou": "mIoU", "mean_accuracy": "mAcc", "pixel_accuracy": "aAcc"}


def street_like(rng):
    """A map of about fifty smooth regions, some of them void, and a prediction whose outlines are off."""
    coarse = rng.normal(size=(CLASSES + 1, 5, 9))
    maps = []
    for field in coarse, (coarse + 0.3 * rng.normal(size=coarse.shape))[:CLASSES]:
        smooth = [Image.fromarray(each).resize((WIDTH, HEIGHT), Image.BICUBIC) for each in field.astype("f4")]
        maps.append(np.argmax(smooth, axis=0).astype(np.uint8))
    maps[0][maps[0] == CLASSES] = 255
    return maps


def streets(images, step=1):
    """The true maps and the predicted ones, with only every `step`th row and column of pixels."""
    rng = np.random.default_rng(0)
    scenes = np.array([street_like(rng) for _ in range(10)])[..., ::step, ::step]
    # Each scene is used again, moved sideways.
    return [
        np.array([np.roll(scenes[at % 10, side], 7 * at, axis=1) for at in range(images)]) for side in (0, 1)
    ]


def saved(maps, name, palette):
    folder = SCRATCH / "maps" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for at, each in enumerate(maps):
        image = Image.fromarray(each)
        if palette:
            image.putpalette(np.random.default_rng(0).bytes(768))
        image.save(folder / f"{at}.png")
    return folder


def ours(truth, pred):
    result = tolok.evaluate(truth, pred, ignore_label=255, metrics=list(METRICS), intervals=False)
    return [result[name].value for name in METRICS]


def hotcoco(method, truth, pred):
    peer = SemanticEval(CLASSES)
    getattr(peer, method)(truth, pred)
    found = peer.report()["metrics"]
    return [found[name] for name in METRICS.values()]


def row(kind, method, truth, pred, goal):
    work = f"mIoU of {IMAGES} label maps of {HEIGHT} by {WIDTH:,}, {kind}"
    return race(work, lambda: ours(truth, pred), {"hotcoco": lambda: hotcoco(method, truth, pred)}, goal)


def rows():
    truth, pred = streets(IMAGES)
    yield row("arrays", "update", truth, pred, 2)
    yield row("arrays of int64", "update", truth.astype(np.int64), pred.astype(np.int64), None)
    for kind, palette in ("grey", False), ("palette", True):
        folders = saved(truth, "truth", palette), saved(pred, "pred", palette)
        yield row(f"{kind} PNG files", "update_folders", *folders, 1)


if __name__ == "__main__":
    main(rows)
