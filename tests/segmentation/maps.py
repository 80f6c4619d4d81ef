"""Made-up label maps, and folders of them."""

import numpy as np
from PIL import Image


def scenes(images=12, classes=4, noise=0.1, seed=0):
    """True maps of patches, and predictions in which a share of the pixels is drawn anew."""
    truth = np.random.default_rng(seed).integers(classes, size=(images, 4, 5)).repeat(6, 1).repeat(9, 2)
    rng = np.random.default_rng(seed + 1)
    is_drawn = rng.random(truth.shape) < noise * rng.uniform(0.2, 1.8, (images, 1, 1))
    pred = np.where(is_drawn, rng.integers(classes, size=truth.shape), truth)
    return truth.astype(np.uint8), pred.astype(np.uint8)


def picture(mode=None, dtype=None, palette=None, **options):
    """A function that saves a map so."""

    def save(path, values):
        image = Image.fromarray(values.astype(dtype or values.dtype))
        if palette:
            image.putpalette(palette)
        (image.convert(mode) if mode else image).save(path, **options)

    return save


def saved(folder, maps, name="{}.png", save=None):
    for at, values in enumerate(maps):
        path = folder / name.format(f"scene{7 * at + 100}")
        path.parent.mkdir(parents=True, exist_ok=True)
        (save or picture())(path, values)
    return folder


def values(result):
    return {name: each.value for name, each in result.metrics.items()}


def figures(result):
    return np.array([(each.value, each.low, each.high) for each in result.metrics.values()])


def codes(result):
    return {each.code for each in result.findings}
