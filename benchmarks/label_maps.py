"""A made-up population of label maps, as the counts of their pixels."""

import numpy as np
from scipy.special import expit, logit

from tolok.tasks.segmentation.counts import PixelCounts

IMAGES = 20_000
PIXELS = 250_000


def label_maps(
    rng, classes, tail=0, common=0.7, area=0.3, errors=0.2, blank=0, flooded=0, unequal=0, baseline=None
):
    """Class 0 is the background. The others are in a `common` share of the images, less by a power `tail`.

    Rare classes, large images and some images at random are harder. A `blank` image is predicted as all
    background, and a `flooded` one as all one class. The `baseline` has that share of errors, and neither.
    """
    rank = np.arange(1, classes)
    is_present = rng.random((IMAGES, classes - 1)) < common / rank**tail
    odds = np.column_stack([np.ones(IMAGES), is_present * area * rng.lognormal(-0.5, 1, is_present.shape)])
    size = unequal * rng.normal(size=IMAGES)
    areas = np.ceil(odds / odds.sum(axis=1, keepdims=True) * PIXELS * np.exp(size)[:, None])
    image, truth = np.nonzero(areas)
    areas = areas[image, truth]
    hardness = (0.7 * rng.normal(size=IMAGES) + size / 2)[image] + 0.4 * tail * np.log1p(truth)
    hardness += 0.7 * rng.normal(size=len(image)) + np.log(min(area, 0.1)) * (truth == 0)
    chances = rank ** -float(tail) / (rank ** -float(tail)).sum()
    other = rng.choice(rank, len(image), p=chances)
    taken_for = np.where((truth > 0) & ((rng.random(len(image)) < 0.6) | (other == truth)), 0, other)
    fate, flood = rng.random(IMAGES)[image], rng.choice(rank, IMAGES, p=chances)[image]

    def model(errors, blank=0, flooded=0):
        wrong = np.round(areas * expit(logit(errors) + hardness + 0.3 * rng.normal(size=len(image))))
        pred = np.where(fate < blank, 0, np.where(fate > 1 - flooded, flood, [truth, taken_for]))
        keys, place = np.unique(((image * classes + truth) * classes + pred).ravel(), return_inverse=True)
        pixels = np.bincount(place, np.append(areas - wrong, wrong)).astype(np.int64)
        own, true, predicted = np.unravel_index(keys[pixels > 0], (IMAGES, classes, classes))
        return PixelCounts(size=IMAGES, image=own, truth=true, pred=predicted, pixels=pixels[pixels > 0])

    counts = model(errors, blank, flooded)
    keywords = {"truth": counts, "pred": counts, "task": "segmentation"}
    return keywords | ({} if baseline is None else {"baseline": model(baseline)})
