"""Test rows, ids and groups that the training data has too, found from a hash of each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.findings import Finding
from tolok.core.review import Context
from tolok.core.shared_findings import FEW_CASES, overlap
from tolok.io.columns.keys import key_text
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.audits import copies
from tolok.tasks.rows.audits.ids import Numbering, names_the_same_rows
from tolok.tasks.rows.audits.values import Form, combined, has_many_digits, hashed, read_as
from tolok.tasks.rows.cases import RowTask

LONG_TEXT = 40  # characters, from where two texts are not equal by luck


class Shared(NamedTuple):
    """A column of the test set, and the other table's name for it."""

    ours: Column
    name: str
    form: Form = "text"

    def hashes(self, task: RowTask, column: Column) -> Array:
        """Hash a column of either side."""
        return hashed(read_as(column, self.form, task))


def _plural(role: str) -> str:
    return role.partition(" ")[0] + "s"


class OverlapSearch:
    """Takes the other table in batches, and keeps eight bytes of each row for each kind of key."""

    def __init__(self, task: RowTask, features: list[Shared], keys: dict[str, Shared], rows: Column) -> None:
        """`keys` has those of truth, id, group 0, group 1... that both sides have. `rows` locates a row."""
        if not features and "id" not in keys:  # the truth alone tells no row from another
            keys = {role: each for role, each in keys.items() if role != "truth"}
        self.task, self.features, self.keys, self.rows = task, features, keys, rows
        self.numbering = Numbering.of(keys["id"].ours) if "id" in keys else None
        self.ours = self._hashes([each.ours for each in self._columns], len(rows))
        self._parts: dict[str, list[Array]] = defaultdict(list)

    @property
    def _columns(self) -> list[Shared]:
        return [*self.features, *self.keys.values()]

    @property
    def _naming(self) -> list[str]:
        """The keys that name a case or a group, with the id first."""
        return sorted(self.keys.keys() - {"truth"}, key=lambda role: (role != "id", role))

    def _hashes(self, columns: list[Column], rows: int) -> dict[str, Array]:
        pairs = zip(self.features, columns, strict=False)
        each = (shared.hashes(self.task, column) for shared, column in pairs)
        found = {"features": combined(each, rows)}
        for (role, shared), column in zip(self.keys.items(), columns[len(self.features) :], strict=True):
            if role == "truth":
                found["row"] = combined([found["features"], shared.hashes(self.task, column)], rows)
            else:
                found[role] = hashed(key_text(column, ""))
        return found

    def add(self, batch: Table) -> None:
        for role, hashes in self._hashes([batch[each.name] for each in self._columns], len(batch)).items():
            self._parts[role].append(hashes)
        if self.numbering is not None:
            self.numbering.add(batch[self.keys["id"].name])

    def _theirs(self, role: str) -> Array:
        self._parts[role] = [np.concatenate(self._parts[role])]
        return self._parts[role][0]

    def report(self, found: Context, sample: Table, is_training: bool) -> None:
        """Add the findings on overlap. `sample` is a random part of the other table."""
        whole = "row" if "truth" in self.keys else "features"
        twins = copies.twins_of(self.ours[whole], self._theirs(whole)) if self.features else None
        if is_training:
            named = list(self._named(found, sample.name, whole))
            found.findings += named or self._copies(twins, sample)
            found.apart = False if found.findings else self._cleared(found, twins, sample.name)
        if twins is not None:
            found.findings += duplicates(twins, self.rarity(sample), self.rows)

    def _cleared(self, found: Context, twins: copies.Twins | None, source: str) -> bool | None:
        """Say what the search that found nothing is worth."""
        compared = list(dict.fromkeys(map(_plural, self._naming)))
        equal = 0 if twins is None else int(twins.shared.sum())
        is_vague = equal > len(self.rows) / 2
        if compared := compared + ["rows"] * (twins is not None and not is_vague):
            repeats = f"; {equal:,} equal by chance" * (equal > 0 and not is_vague)
            found.checked.append(f"no test case is in the training data (by {', '.join(compared)}{repeats})")
            return True
        why = (
            "most rows are equal by chance: give ids"
            if is_vague
            else f"{source} shares no id or feature column"
        )
        found.not_checked.append(f"test cases in the training data ({why})")
        return None

    def _named(self, found: Context, source: str, content: str) -> Iterator[Finding]:
        for role in self._naming:
            ours, theirs = pl.Series(self.ours[role]), pl.Series(self._theirs(role))
            there = theirs.is_in(ours.implode())
            shared = ours.is_in(theirs.filter(there).implode())
            if not shared.any():
                continue
            if role == "id" and self.numbering is not None and self.numbering.restarts:
                contents = [self.ours[content], self._theirs(content)[there.to_numpy()]]
                if not names_the_same_rows(self.numbering, [ours, theirs.filter(there)], contents):
                    found.not_checked.append("shared ids (in both sets they are row numbers)")
                    del self.keys["id"]
                    continue
            first = place(self.rows, shared.arg_max() or 0)
            yield overlap(source, ours.filter(shared).n_unique(), ours.n_unique(), _plural(role), first)

    def _copies(self, twins: copies.Twins | None, sample: Table) -> list[Finding]:
        if twins is None:
            return []
        rarity, ours, theirs = self.rarity(sample), self.ours["features"], self._theirs("features")
        alike = int(copies.among(ours, theirs).sum())
        copied = copies.copied_across(twins, rarity, twins.shared.sum() / max(alike, 1))
        if alike > twins.shared.sum() and not (copied and copied.is_sure):
            # The features alone still tell where the truth is coded otherwise in training.
            copied = copies.copied_across(copies.twins_of(ours, theirs), rarity, 0.0) or copied
        if copied is None:
            return []
        first = place(self.rows, copied.rows[0])
        finding = overlap(sample.name, len(copied.rows), len(self.rows), "rows", first)
        if copied.is_sure:
            return [finding]
        advice = "So few could be a coincidence. If they are copies, take them out of the training data."
        return [replace(finding, advice=advice, severity="warning")]

    def rarity(self, sample: Table) -> copies.Rarity:
        return rarity_among(self.task, self.features, [sample[each.name] for each in self.features])


def rarity_among(task: RowTask, features: list[Shared], sample: list[Column]) -> copies.Rarity:
    """How rare each row is if the columns are independent, with each value as common as in the sample."""

    def rarity(rows: Ints, bold: bool) -> Floats:
        total = np.zeros(len(rows))
        for shared, column in zip(features, sample, strict=True):
            values = read_as(shared.ours, shared.form, task)[rows]
            wanted, seen = hashed(values), np.sort(shared.hashes(task, column))
            count = seen.searchsorted(wanted, "right") - seen.searchsorted(wanted)
            times = np.unique(seen, return_counts=True)[1]
            # A value seen once is as common as Good and Turing (1953) say: rare, if few were seen twice.
            singles = int((times == 1).sum())
            once = 2 * min((len(times) - singles + 1) / max(singles, 1), 1)
            chance = np.where((count == 1) & bold, once, count + 1) / (len(seen) + 1)
            total += np.log(np.minimum(chance, _by_length(values, len(times), len(seen))))
        return total

    return rarity


def _by_length(values: Floats | pl.Series, kinds: int, rows: int) -> Floats:
    """Judge the rarity of values by their length.

    A small sample, of these many kinds and rows, cannot show how rare a long text or number is.
    """
    variety = kinds / rows
    if isinstance(values, pl.Series):
        is_long = (values.str.len_chars() >= LONG_TEXT).to_numpy() & (variety >= copies.VARIED)
        is_phrase = (values.str.count_matches(" ") >= 2).to_numpy() & (variety == 1)
        return np.select([is_long, is_phrase], [1e-30, 1e-8], 1.0)
    with np.errstate(invalid="ignore"):
        is_measured = (values % 1 > 0) & (variety >= 0.9)
    return np.select(
        [is_measured & has_many_digits(values), is_measured & (rows < FEW_CASES)], [1e-5, 1e-2], 1.0
    )


def duplicates(twins: copies.Twins, rarity: copies.Rarity, rows: Column) -> list[Finding]:
    repeats = copies.copied_within(twins, rarity)
    return [repeated(repeats, twins.hashes, rows)] if len(repeats) else []


def repeated(repeats: Ints, hashes: Array, rows: Column) -> Finding:
    again = pl.Series(hashes[repeats]).unique_counts().to_numpy().astype(np.int64)
    effect = 1 + float((again * (again + 1)).sum()) / len(rows)  # on a variance
    return Finding(
        "duplicate_rows",
        f"{len(repeats):,} of the {len(rows):,} test rows {'repeats' if len(repeats) == 1 else 'repeat'} "
        f"an earlier one, such as the one at {place(rows, repeats[0])}.",
        "Repeats count twice and make intervals too narrow. Remove them, or tie them with --group-col.",
        evidence={"repeats": len(repeats), "total": len(rows), "effect": effect},
    )


def place(column: Column, row: int) -> str:
    return f"row {row}" if column.origin is None else column.origin.where(row)
