"""What the audits ask of label maps."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from tolok.common.errors import listing, quoted
from tolok.common.wording import number
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import Answer, Context, Profile, Review
from tolok.core.shared_findings import small_classes, too_few
from tolok.core.tally import Tally
from tolok.tasks.segmentation.cases import LabelMaps
from tolok.tasks.segmentation.metrics import IOU
from tolok.tasks.segmentation.states import confusion_counts
from tolok.tasks.segmentation.tables import images_by_class, pooled_pairs

LEAST_GAIN = 0.01  # in mean IoU; a guess strays by less
COPIED_PIXELS = 10_000  # outside the commonest class; no model gets so many right without one mistake


def review(
    tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
) -> Review:
    maps: LabelMaps = tally.rows()
    names, counts = tally.task.classes, tally.state(confusion_counts).by_class
    commonest, rest = int(counts.actual.argmax()), counts.actual.sum() - counts.actual.max()

    def constant(own: Tally) -> Tally:
        cases = own.rows()
        return Tally.of(
            replace(cases, counts=replace(cases.counts, pred=np.full_like(cases.counts.pred, commonest)))
        )

    images = dict(zip(names, images_by_class(maps).tolist(), strict=True))
    found = Review([Answer(f"always {quoted(names[commonest])}", constant, "image_dice >= 0.5")])
    found.findings += too_few(tally) or small_classes({name: n for name, n in images.items() if n}, "images")
    invented = [name for name, pixels in zip(names, counts.fp, strict=False) if pixels and not images[name]]
    if invented:
        message = f"Predicted, but in no true map: {listing(invented, 4)}. Each counts as 0 in miou and dice."
        advice = "Add images of these classes, or check that both sides number the classes alike."
        found.findings.append(Finding("class_without_truth", message, advice, evidence={"n": len(invented)}))
    found.findings += list(_renumbered(maps)) or _useless(tally, names[commonest])
    if rest >= COPIED_PIXELS and not counts.fn.any():
        advice = "Check that the model's output was given, and not the truth twice."
        found.findings.append(
            Finding("too_good", "Every pixel is right.", advice, "invalid", {"n": tally.size})
        )
    return found


def _renumbered(maps: LabelMaps) -> Iterator[Finding]:
    """Find predictions that number the classes otherwise: most classes each go mostly to one other."""
    (truth, pred, pixels), names = pooled_pairs(maps), maps.task.classes
    areas = np.bincount(truth, pixels)
    is_main = (2 * pixels > areas[truth]) & (2 * pixels > np.bincount(pred, pixels)[pred])
    moved = np.flatnonzero(is_main & (truth != pred) & (pred < len(names)))
    if len(moved) >= 2:
        is_general = 2 * len(moved) >= np.count_nonzero(areas) or 2 * pixels[moved].sum() > areas.sum()
        largest = moved[np.argsort(-pixels[moved], kind="stable")[:3]]
        pairs = ", ".join(f"{quoted(names[truth[at]])} as {quoted(names[pred[at]])}" for at in largest)
        yield Finding(
            "swapped_classes",
            f"{len(moved):,} classes are mostly predicted as one other each: {pairs}.",
            "Check that both sides number the classes alike, and that no mask is inverted.",
            "invalid" if is_general else "warning",
            {"classes": len(moved)},
        )


def _useless(tally: Tally, commonest: str) -> list[Finding]:
    """Set the model against the commonest class, and against its own pixels shuffled."""
    state = tally.state(confusion_counts)
    counts, is_true = state.by_class, state.by_class.actual > 0
    actual, predicted = (each[is_true] / state.total() for each in (counts.actual, counts.tp + counts.fp))
    model = float(IOU.by_class(state)[is_true[:-1]].mean())
    constant = float(actual.max() / len(actual))
    shuffled = float((actual * predicted / (actual + predicted - actual * predicted)).mean())
    if model > max(constant, shuffled) + LEAST_GAIN:
        return []
    answer = "a guess" if shuffled > constant + LEAST_GAIN else f"always saying {quoted(commonest)}"
    trivial = max(constant, shuffled)
    message = (
        f"The model is no better than {answer}: over the true classes, its mean IoU is {number(model)} "
        f"against {number(trivial)}."
    )
    advice = "Check that the maps are paired rightly, and that both sides number the classes alike."
    evidence = {"miou": {"model": model, "trivial": trivial}}
    return [Finding("no_better_than_trivial", message, advice, "invalid", evidence)]


def profile(tally: Tally) -> Profile:
    areas = tally.state(confusion_counts).by_class.actual
    return Profile(
        {name: own / areas.sum() for name, own in zip(tally.task.classes, areas, strict=False) if own}
    )
