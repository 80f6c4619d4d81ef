"""Entity F1 from Python lists of tags, beside seqeval."""

import numpy as np
from seqeval.metrics import f1_score

import tolok
from benchmarks.harness import main, race, scaled
from benchmarks.sentences import TOKENS, tagged


def rows():
    data = tagged(np.random.default_rng(0), 0.1, sentences=scaled(500_000) // TOKENS)
    truth, pred = data["truth"], data["pred"]
    for intervals, goal, note in (False, 10, ""), (True, None, "with its interval"):
        yield race(
            f"entity F1, {sum(map(len, truth)):,} tokens in Python lists",
            lambda on=intervals: (
                tolok.evaluate(truth, pred, metrics="micro_f1", intervals=on)["micro_f1"].value
            ),
            {"seqeval": lambda: f1_score(truth, pred)},
            goal,
            note=note,
        )


if __name__ == "__main__":
    main(rows)
