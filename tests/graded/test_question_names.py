"""Repeated questions are not independent, whatever a tool calls their column."""

import numpy as np
import pytest

import tolok


@pytest.mark.parametrize("name", ["inputs.question", "user_input", "input", "instruction", "question_text"])
def test_repeated_questions_do_not_pass_as_many(name):
    question = np.arange(240) // 8
    data = {"id": np.arange(240), name: [f"Why {at}?" for at in question], "score": question < 23}
    assert tolok.evaluate(data=data, grade_col="score", require="mean >= 68%").verdict == "inconclusive"
