"""Convert a tally that release 0.1.0 saved to the current manifest."""

import re
from typing import Any

from tolok.scale.arrays import array_of, keys_of

KINDS = {
    "cells": "confusion counts",
    "set cells": "label set counts",
    "ranked": "sorted scores",
    "rounded ranked": "rounded scores",
}
KEYS = {
    "cells": "confusion counts",
    "ranked": "class scores",
    "ranked_by_class": "scores by class",
    "ranked_together": "pooled scores",
}
FIELDS = {"group": "unit", "by_group": "by_unit"}
FORMULAS = {"mean_average_precision": "map"}
BUILT_IN = [
    "precision",
    "recall",
    "recall_capped",
    "hit_rate",
    "r_precision",
    "mrr",
    "map",
    "map_capped",
    "ndcg",
    "ndcg_exp",
]
# That release saved these among the notes. They now follow from the rest.
GROUPS = re.compile(r"The units of evidence are the [\d,]+ groups in (.*)\.", re.DOTALL)
DERIVED = (
    "The positive class is",
    "A score of ",
    "Label metrics use",
    "The predicted class is",
    "Coverage is out",
)


def converted(content: dict[str, Any]) -> dict[str, Any]:
    part = _plain(content["part"])
    manifest = {name: content[name] for name in ("task", "settings", "marks")}
    if part["kind"] == "kept":
        return manifest | {"pieces": part["pieces"]}
    task = part["task"]
    sources = [found[1] for note in task["notes"] if (found := GROUPS.fullmatch(note))]
    notes = [note for note in task["notes"] if not note.startswith(DERIVED) and not GROUPS.fullmatch(note)]
    return manifest | {
        "reading": task | {"notes": notes, "has_decisions": task.get("given", True)},
        "whole": _totals(part["whole"]),
        "slicings": {
            by: cut | {"slices": {name: _totals(each) for name, each in cut["slices"].items()}}
            for by, cut in part["cuts"].items()
        },
        "groups": part["groups"],
        "group_source": next(iter(sources), ""),
        "ids": part["ids"]["parts"],
        "ids_unchecked": part["ids"]["given_up"],
    }


def _totals(totals: dict[str, Any]) -> dict[str, Any]:
    return {"size": totals["size"], "states": [(_key(*key), each) for key, each in totals["states"].items()]}


def _key(builder: str, *arguments: Any) -> tuple[Any, ...]:
    if builder == "per_user":
        formula = FORMULAS.get(arguments[0], arguments[0])
        arguments = formula if formula in BUILT_IN else f"own {formula}", *arguments[1:]
    return KEYS.get(builder, builder.replace("_", " ")), *arguments


def _plain(value: Any) -> Any:
    """Version 1 wrapped every value that MessagePack lacks in a map with its kind."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if not isinstance(value, dict):
        return value
    match value["kind"]:
        case "array":
            return array_of(value["type"], value["shape"], value["data"])
        case "series":
            return keys_of(value["type"], value["items"])
        case "tuple":
            return tuple(_plain(value["items"]))
        case "map":
            return dict(_plain(value["items"]))
        case kind:
            fields = {FIELDS.get(name, name): _plain(each) for name, each in value.get("fields", {}).items()}
            return fields | {"kind": KINDS.get(kind, kind)}
