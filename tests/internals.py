"""The few ways in which tests look behind a result."""

from tolok.stats.intervals import estimate_all
from tolok.tasks.catalogue import measures


def evidence_of(result):
    return result._evidence


def estimate_of(result, name):
    """The estimate behind a value, with its uncertainty and its metric."""
    tally = evidence_of(result).tally
    return estimate_all(tally, measures(tally.task, [name]))[name]


def is_apart(result):
    """Whether the checklist says that no test case is in the training data; None if it is open."""
    answer = next(each["answer"] for each in result.to_dict()["checklist"] if "apart" in each["question"])
    return answer and answer.startswith("Yes")
