"""Graded answers with long texts, as a whole command, beside a pandas script."""

import json
import sys

import numpy as np

from benchmarks.harness import SCRATCH, TOLOK, main, process, race, scaled

SCRIPT = """
import sys
import pandas as pd
answers = pd.read_json(sys.argv[1], lines=True)
grades = answers["scores"].map(lambda each: each["judge"]) if "scores" in answers else answers["exact_match"]
print(grades.groupby(answers["id" if "id" in answers else "doc_id"]).mean().mean())
"""


def lines(rng, count, words, as_harness):
    texts = [" ".join(rng.choice(words, size)) for size in rng.integers(50, 300, 2000)]
    for at, (first, second), grade in zip(
        range(count), rng.integers(2000, size=(count, 2)), rng.random(count), strict=True
    ):
        prompt, answer = f"{at}. {texts[first]}", texts[second]
        if as_harness:
            yield {"doc_id": at, "doc": {"question": prompt}, "target": "4", "resps": [[answer]]} | {
                "filtered_resps": ["4"],
                "filter": "none",
                "doc_hash": f"{at:064x}",
                "exact_match": float(grade < 0.8),
            }
        else:
            yield {"id": at, "prompt": prompt, "response": answer, "scores": {"judge": round(grade, 2)}}


def rows():
    plain = [
        "the",
        "a",
        "model",
        "answer",
        "of",
        "is",
        "with",
        "which",
        "number",
        "therefore",
        "because",
        "first",
        "question",
    ]
    kinds = {
        "a nested grade": (plain, False),
        "a nested grade, texts beyond ASCII": ([*plain, "café", "答案", "\u2014"], False),
        "lm-evaluation-harness's samples": (plain, True),
    }
    for name, (words, as_harness) in kinds.items():
        path = SCRATCH / "answers.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for record in lines(np.random.default_rng(0), scaled(100_000), words, as_harness):
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
        command = [*TOLOK, "eval", path, "--format=json", *["--grade-col=scores.judge"] * (not as_harness)]
        yield race(
            f"100,000 JSON lines, {path.stat().st_size / 1e6:.0f} MB, whole command: {name}",
            lambda command=command: [json.loads(process(command)[0])["metrics"]["mean"]["value"]],
            {"pandas": lambda path=path: [float(process([sys.executable, "-c", SCRIPT, path])[0])]},
            2,
            note="Tolok with its interval",
        )


if __name__ == "__main__":
    main(rows)
