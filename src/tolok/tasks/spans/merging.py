"""Sentences in parts, where an entity type may first appear in any of them."""

from collections.abc import Sequence

from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.core.layout import LAYOUTS, Layout
from tolok.core.merging import States
from tolok.core.states.layouts import COUNTS
from tolok.core.tally import Tally
from tolok.tasks.rows.merging import ROW_TASK, RowMerger
from tolok.tasks.spans.cases import EntityCounts, Spans, entity_counts, token_counts
from tolok.tasks.spans.entities import classes_of, codes_in


class SpansMerger(RowMerger):
    def build(self, tally: Tally, names: Sequence[str]) -> None:
        """Two states serve every metric, also of a type that this part lacks."""
        tally.state(entity_counts)
        tally.state(token_counts)

    def merged(self, first: Spans, second: Spans) -> Spans:
        if len(first.prefixes) != len(second.prefixes):
            raise InputError("One part holds tags, and another spans. Give the same form in all.")
        pairs = zip(first.prefixes, second.prefixes, strict=True)
        return replace(
            first,
            left_out=first.left_out + second.left_out,
            classes=classes_of(first.classes + second.classes),
            declared=classes_of(first.declared + second.declared)[1:],
            prefixes=["".join(sorted({*ours, *theirs})) for ours, theirs in pairs],
        )

    def recoded(self, states: States, part: Spans, whole: Spans) -> States:
        codes = codes_in(whole.classes, part.classes)
        return states | {
            key: replace(state, truth=codes[state.truth], pred=codes[state.pred], classes=len(whole.classes))
            for key, state in states.items()
            if isinstance(state, EntityCounts)
        }


MERGER = SpansMerger()

Layout(
    "spans",
    Spans,
    ROW_TASK | dict.fromkeys(("classes", "declared", "ignored"), tuple[str, ...]) | {"prefixes": list[str]},
    lambda task, extent: task.classes == classes_of(task.classes) and len(task.prefixes) in (0, 2),
)
Layout("entity counts", EntityCounts, COUNTS, LAYOUTS["confusion counts"].validate)
