"""Make up 80 sentences of news, and the tags of a model that gets some entities wrong."""

import random
from pathlib import Path

NAMES = {
    "PER": ["Sari Wibowo", "Tom Adeyemi", "Mei Lin Ong", "Jonas Berg", "Priya"],
    "ORG": ["Harbour Bank", "Northwind Rail", "Kopi Kita", "Delta Water Board"],
    "LOC": ["Bandung", "Port Elizabeth", "Lake Toba", "Oslo"],
}
SENTENCES = [
    "PER joined ORG last week",
    "ORG opens an office in LOC today",
    "PER met PER in LOC again",
    "Heavy rain closed roads near LOC overnight",
    "Prices rose again in May",
]
SLIPS = 0.08  # the share of entities that the model gets wrong


def tags(kind, length):
    return [f"B-{kind}"] + [f"I-{kind}"] * (length - 1)


def answer(rng, kind, length):
    """The tags that a model gives to an entity, or to a plain word."""
    if kind is None:
        return tags("ORG", 1) if rng.random() < SLIPS / 15 else ["O"]
    if rng.random() > SLIPS:
        return tags(kind, length)
    other = rng.choice([each for each in NAMES if each != kind])
    return rng.choice([["O"] * length, tags(other, length), [*tags(kind, length)[:-1], "O"]])


text, model, lines = random.Random(0), random.Random(1), []
for _ in range(80):
    for word in text.choice(SENTENCES).split():
        kind = word if word in NAMES else None
        words = text.choice(NAMES[word]).split() if kind else [word]
        truth = tags(kind, len(words)) if kind else ["O"]
        lines += map(" ".join, zip(words, truth, answer(model, kind, len(words)), strict=True))
    lines.append("")
Path(__file__).with_name("predictions.conll").write_text("\n".join(lines), encoding="utf-8")
