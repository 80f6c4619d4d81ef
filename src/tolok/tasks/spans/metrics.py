"""Classification's precision, recall and F-scores, counted over entities; and the accuracy of the tags."""

from typing import Any

from msgspec.structs import replace

from tolok.common.elementwise import PerSlice
from tolok.common.errors import InputError
from tolok.core.metric import METRICS, BoundMetric, metric, register
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally
from tolok.tasks.classification import label_metrics  # noqa: F401 (it registers the metrics that are borrowed)
from tolok.tasks.spans.cases import EntityCounts, Spans, entity_counts, token_counts
from tolok.tasks.spans.entities import OUTSIDE

BORROWED = {
    "precision": "Of the entities that the model marked, the share with the right type and both ends right.",
    "recall": "Of the true entities, the share that the model found with the right type and both ends.",
    "f1": "The precision and recall of entities in one figure, which is high only when both are.",
    "fbeta": "Like F1, with recall counting beta times as much as precision.",
}


def needs_counts(tally: Tally, measure: BoundMetric) -> EntityCounts:
    state = tally.state(entity_counts)
    if state.unit is None and tally.task.settings.intervals:
        raise InputError(
            f"The interval of {measure} needs each sentence's counts, which a tally keeps with intervals "
            "on, and for up to 10 million. Tally the sentences again, with --group-col if there are more."
        )
    return state


def bind(measure: BoundMetric) -> BoundMetric:
    if measure.label == OUTSIDE:
        raise InputError(f"{measure}: O marks the tokens outside entities, and is no class of entity.")
    if measure.label is None and measure.average is None:
        raise InputError(
            f"{measure} has several meanings. Ask for micro_{measure} (over all entities, as seqeval and "
            f"conlleval give it), macro_{measure}, or one class, as in {measure}[{measure.task.classes[-1]}]."
        )
    return measure


def _borrow(name: str, meaning: str) -> None:
    own = METRICS["multiclass", name]

    def undefined(state: EntityCounts, measure: BoundMetric) -> str:
        return measure.phrase(own.undefined, state).replace("no case", "no entity", 1)

    traits: dict[str, Any] = {"needs": needs_counts, "bind": bind, "meaning": meaning, "undefined": undefined}
    traits |= {"counted": own.counted and str(own.counted).replace("cases", "entities")}
    # McNemar's test takes each case as independent, and no threshold decides anything here.
    register(replace(own, tasks=("spans",), paired_test=None, on_decisions=False, **traits))


for each in BORROWED.items():
    _borrow(*each)


def _bind_to_tags(measure: BoundMetric) -> BoundMetric:
    assert isinstance(measure.task, Spans)
    if not measure.task.prefixes:
        raise InputError(f"{measure} needs a tag for each token, and these are spans. Ask for micro_f1.")
    if measure.task.has_two_schemes:
        raise InputError(
            f"{measure} compares tags as they are written, and only one side marks the ends of entities "
            "(E, S, L or U). Write both in one scheme, or ask for micro_f1."
        )
    return measure


@metric(
    "token_accuracy",
    tasks=("spans",),
    needs=lambda tally, _: tally.state(token_counts),
    bind=_bind_to_tags,
    percent=True,
    undefined="there are no tokens",
)
def token_accuracy(sums: Sums, measure: BoundMetric) -> PerSlice:
    """The share of tokens with the right tag. Most are O, so it is high even for a poor model."""
    return sums.total("right") / sums.total("tokens")
