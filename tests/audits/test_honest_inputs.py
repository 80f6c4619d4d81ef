"""No guard against a misreading stops an honest input."""

import pytest

from benchmarks.honest import SKILLS, all_inputs, false_alarm


@pytest.mark.parametrize("guard", sorted(all_inputs()))
@pytest.mark.parametrize("skill", SKILLS)
def test_an_honest_input_is_neither_refused_nor_voided(guard, skill):
    assert false_alarm(all_inputs()[guard], SKILLS[skill], seed=0) is None
