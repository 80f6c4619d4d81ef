"""Segmentation, as the rest of Tolok sees it."""

from tolok.common.wording import percent, plural
from tolok.core.family import Family
from tolok.core.guide import Advice, Guide
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.tasks.segmentation import audits, tables, training
from tolok.tasks.segmentation.reading import read


def story(tally: Tally) -> list[str]:
    maps = tally.rows()
    total, wrong = int(maps.counts.pixels.sum()), int(tables.wrong_pixels(maps).sum())
    worst = percent(tables.share_wrong(maps).max())
    share = percent(wrong / total)
    return [f"Of {plural(total, 'pixel')}, {share} got a wrong class; in the worst image, {worst}."]


def fault(measure: BoundMetric) -> str:
    pixels = f"pixels of {measure.label}" if measure.label else "pixels"
    return f"labels too many {pixels} wrongly"


def changes(first: Tally, other: Tally) -> str:
    before, after = (tables.wrong_pixels(each.rows()) for each in (first, other))
    fewer, more = int((after < before).sum()), int((after > before).sum())
    return f"fewer wrong pixels in {plural(fewer, 'image')}, more in {more:,}"


GUIDE = Guide(
    predicts="a class for each pixel of an image",
    false_negative="a part of an object is missed",
    false_positive="something else is marked as the object",
    worries=(),
    layout="a folder of PNG or TIFF label maps, named as the true ones are",
    recommend=lambda problem: [
        Advice(
            "miou", ">=", "0.6", "It rewards outlines that fit, and a small class counts as much as a large"
        )
    ],
    alternatives=lambda problem: (
        "iou[CLASS] guards a class that matters; image_dice counts each image alike, whatever is in it."
    ),
    truth_apart=True,
    file="predictions",
)

FAMILY = Family(
    read=read,
    options=frozenset({"ignore_label", "names", "classes", "threshold", "baseline_threshold"}),
    guides={"segmentation": GUIDE},
    errors=lambda maps: {"wrong": (tables.share_wrong(maps) ** 0.5, None)},
    cases_are_rows=False,
    story=story,
    fault=fault,
    tables=lambda task: tables.TABLES,
    summaries=("classes", "confusion"),
    profile=audits.profile,
    review=audits.review,
    beside=training.beside,
    contexts=("train",),
    changes=changes,
    changed_cases=tables.changed_cases,
)
