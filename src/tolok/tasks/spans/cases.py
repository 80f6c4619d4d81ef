"""Sentences with their matched entities, and the states that are built from them."""

from __future__ import annotations

from functools import cached_property
from typing import Self

import numpy as np
from msgspec import field
from msgspec.structs import asdict

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.errors import listing
from tolok.common.wording import plural
from tolok.core.cases import Content
from tolok.core.spread import unit_weights
from tolok.core.states.confusion import ConfusionCounts, count_labels
from tolok.core.states.sums import Sums, sums_of
from tolok.core.tally import saved_as
from tolok.tasks.rows.cases import RowCases, RowTask
from tolok.tasks.spans.entities import Matches
from tolok.tasks.spans.formats.words import require_same, words_in

TOKEN_TERMS = ("right", "tokens")


class Spans(RowTask, kw_only=True):
    """Its classes are O and the entity types."""

    unit, units = "sentence", "sentences"

    declared: tuple[str, ...] = ()  # the types that --classes or --names list
    ignored: tuple[str, ...] = ()  # the types that --ignore-label names, itself or by a tag, in lower case
    prefixes: list[str] = field(default_factory=list)  # of the true tags and the predicted; none for spans

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.classes)}

    @property
    def declared_classes(self) -> tuple[str, ...]:
        return self.declared

    @property
    def ignored_classes(self) -> list[str]:
        return [each for each in self.classes if each.casefold() in self.ignored]

    @property
    def has_two_schemes(self) -> bool:
        """Whether one side marks where entities end, and the other has entities without such marks."""
        return len({"E" in each or "S" in each for each in self.prefixes if each.strip("O")}) > 1

    def default_metrics(self) -> list[str]:
        by_token = ["token_accuracy"] if self.prefixes and not self.has_two_schemes else []
        return ["micro_f1", "micro_precision", "micro_recall", "macro_f1", *by_token]

    def conventions(self, cuts: dict[str, str]) -> list[str]:
        notes = ["An entity is right when its type and both its ends are."]
        if self.has_two_schemes:
            notes.append(
                "The truth and the predictions use different tag schemes; entities are not affected."
            )
        if labels := self.settings.ignore_label:
            ignored = plural(self.left_out.ignored, "token" if self.prefixes else "span")
            notes.append(f"Left out: {ignored} whose truth is ignored ({listing(labels)}).")
        return notes


class Sentences(RowCases, frozen=True, kw_only=True):
    """`truth` counts the true entities of each."""

    task: Spans
    matches: Matches
    tokens: Ints | None  # as in `Sides`

    def take(self, index: Ints) -> Self:
        return self._taken(
            index,
            view=self.view.take(index),
            truth=self.truth[index],
            matches=self.matches.of_sentences(index),
            tokens=None if self.tokens is None else self.tokens[index],
        )

    def count(self, which: Bools) -> Ints:
        """How many of these matches each sentence has."""
        return np.bincount(self.matches.sentence[which], minlength=len(self))

    @property
    def mistakes(self) -> Ints:
        return self.count(self.matches.truth != self.matches.pred)

    def truth_differs(self, other: Self) -> Bools:
        words = [words_in(each.view.rows.tables[-1]) for each in (self, other) if each.view.rows.tables]
        if len(words) == 2 and words[0] and words[1] and words[0].name == words[1].name:
            require_same(self.view.pick(words[0]), other.view.pick(words[1]))
        if (differs := self.truth != other.truth).any():
            return differs
        ours, theirs = (each.matches.at(np.flatnonzero(each.matches.truth)) for each in (self, other))
        types = np.array([other.task.index.get(name, 0) for name in self.task.classes])[ours.truth]
        moved = (ours.start != theirs.start) | (ours.end != theirs.end) | (types != theirs.truth)
        differs[ours.sentence[moved]] = True
        return differs

    def answers(self, order: Ints | slice) -> tuple[Content, Content]:
        found = self.matches.of_sentences(np.arange(len(self))[order])

        def side(codes: Ints) -> Content:
            at = np.flatnonzero(codes)
            used, kinds = np.unique(codes[at], return_inverse=True)  # the other side's types shift the codes
            places = np.column_stack([*found.at(at)[:3], kinds]).astype(np.int64)
            return [np.array([len(self)]), [self.task.classes[code] for code in used], places]

        return side(found.truth), side(found.pred)


class EntityCounts(ConfusionCounts, frozen=True, kw_only=True):
    """Confusion counts in which class 0 is no entity, and so is never a hit, a false alarm or a miss."""

    def entries(self) -> list[tuple[Ints, Ints]]:
        return [(at[label > 0], label[label > 0]) for at, label in super().entries()]

    @property
    def unit_weight(self) -> float:
        """What a sentence weighs among those that have entities. The others are no evidence."""
        return float(unit_weights(self, np.sign(self.truth + self.pred), 2)[1])


@saved_as("entity counts")
def entity_counts(cases: Sentences) -> EntityCounts:
    """The entities of a sentence are drawn together. A sentence without any is one outcome of class 0."""
    found = cases.matches
    empty = np.flatnonzero(np.bincount(found.sentence, minlength=len(cases)) == 0)
    sentence = np.append(found.sentence, empty)
    truth, pred = (np.pad(each, (0, len(empty))) for each in (found.truth, found.pred))
    weight, unit = (None if each is None else each[sentence] for each in (cases.weight, cases.unit))
    if unit is None and cases.task.settings.intervals:
        unit = sentence
    return EntityCounts(**asdict(count_labels(truth, pred, len(cases.task.classes), weight, unit)))


@saved_as("token counts")
def token_counts(cases: Sentences) -> Sums:
    tokens = np.zeros((len(cases), 2)) if cases.tokens is None else cases.tokens

    def terms(rows: slice) -> Floats:
        return np.ascontiguousarray(tokens[rows].T, np.float64)

    return sums_of(TOKEN_TERMS, terms, len(cases), cases.weight, cases.unit, cases.task.settings.intervals)
