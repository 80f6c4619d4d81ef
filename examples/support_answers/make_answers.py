"""Make up graded answers to support questions. No model, judge or reviewer is real: all are simulated."""

import csv
import random
from pathlib import Path

TOPICS = {"billing": 0.9, "delivery": 0.85, "returns": 0.75}  # the share of good answers

rng = random.Random(1)
with Path(__file__).with_name("answers.csv").open("w", newline="") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow(["id", "topic", "judge", "trusted", "seconds"])
    for number in range(1, 601):
        topic = rng.choice(list(TOPICS))
        is_good = rng.random() < TOPICS[topic]
        is_accepted = rng.random() < (0.98 if is_good else 0.45)  # the judge is lenient
        judge, trusted = ("pass" if each else "fail" for each in (is_accepted, is_good))
        out.writerow(
            [number, topic, judge, trusted * (rng.random() < 0.25), f"{rng.gammavariate(4, 0.5):.2f}"]
        )
