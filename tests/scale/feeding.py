"""Feed batches to an `Evaluator`."""

import tolok
from tests.internals import evidence_of
from tests.scale.tables import assert_same


def fed(batches, **settings):
    running = tolok.Evaluator(**settings)
    for batch in batches:
        running.update(**batch)
    return running


def agree(batches, **settings):
    """In either order, batches give what one call gives."""
    whole = {role: [value for batch in batches for value in batch[role]] for role in batches[0]}
    expected = tolok.evaluate(**whole, **settings)
    for order in batches, batches[::-1]:
        result = fed(order, **settings).result()
        assert_same(result.to_dict(), expected.to_dict())
        assert result.record.story == expected.record.story
        assert evidence_of(result).task.classes == evidence_of(expected).task.classes
        assert {note for note in result.notes if "positive" in note} == {
            note for note in expected.notes if "positive" in note
        }
    return result
