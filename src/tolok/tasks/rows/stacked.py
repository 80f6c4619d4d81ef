"""Refuse a table that stacks what must be judged apart: several models' answers, or several splits."""

from collections.abc import Iterable

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.core.shared_findings import FEW_CASES
from tolok.io.columns.cells import holds_lists, text_of
from tolok.io.columns.factor_names import FEW_KINDS, suspect_named
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import plain
from tolok.io.readers.table import Column, Table, folded
from tolok.tasks.rows.indexes import index_levels
from tolok.tasks.rows.stretches import are_shared, sample_stretches


def _names(words: str) -> set[str]:
    return {plain(word + end) for word in words.split() for end in ("", "_name", "_id", "_version")}


MODEL_NAMES = _names("model algorithm algo classifier regressor estimator learner wflow epoch checkpoint")
RUN_NAMES = MODEL_NAMES | _names("run method config experiment seed repeat repetition rep")
RUN_NAMES |= {"model_type", "models", "approach", "architecture", "system", "variant", "version"}
SAME_CASES = MODEL_NAMES | _names("seed") | {"variable"}
MELTED = {"variable", "name"}  # what melt and pivot_longer call the column of the models
REPEATS = ("seed", "rep")  # runs of one method, which may be judged together
MOST_RUNS = 1000
GLANCE = 4096  # rows of one run
FEWEST_TURNS = 8  # rises, and falls, of a truth that is not sorted
SPLIT_NAMES = {"split", "set", "subset", "partition", "dataset", "data_split", "phase", "stage"}
TRAINING = {"train", "training", "latih"}
HELD_OUT = {"test", "testing", "val", "valid", "validation", "dev", "eval", "holdout", "uji"}


def refuse_mixed_splits(table: Table, used: set[str], settings: Settings) -> None:
    """Refuse a column such as `split` that marks some rows as training rows and others as held out."""
    for name, splits in splits_in(table, used).items():
        check_splits(name, table[name].label, splits, settings)


def splits_in(table: Table, used: set[str]) -> dict[str, set[str]]:
    """The values of each column that is named like the split."""
    names = [name for name in table.names if plain(name) in SPLIT_NAMES and name not in used]
    return {
        name: {each.casefold() for each in text_of(table[name]).drop_nulls().unique()}
        for name in names
        if not holds_lists(table[name])
    }


def check_splits(name: str, label: str, splits: set[str], settings: Settings) -> None:
    is_mixed = splits & TRAINING and splits & HELD_OUT and splits <= TRAINING | HELD_OUT
    if is_mixed and not is_sliced_by(name, settings):
        raise InputError(
            f"{label} holds several splits ({listing(sorted(splits))}), and a model does"
            " better on rows that it was trained on. Keep the rows of one, or see each with"
            f" --by {quoted(name)} and no target on all. If the model learnt from none of them,"
            " drop the column."
        )


def run_columns(table: Table, truth: Column, used: set[str]) -> list[str]:
    """The columns that are named like a model or a run."""
    names = [name for name in table.names if plain(name) in RUN_NAMES | MELTED and name not in used]
    if not names or len(table) != len(truth) or holds_lists(truth):
        return []
    return [name for name in names if not holds_lists(table[name])]


def refuse_stacked_runs(table: Table, truth: Column, used: set[str], settings: Settings) -> None:
    """Refuse a column such as `model` under whose every value the truth is the same, row by row.

    Runs that are sliced by are let through, with any other column that names them. A truth in another
    order, or a sorted one, is refused only if it cannot be a design.
    """
    for name in sliced_first([] if settings.group_col else run_columns(table, truth, used), settings):
        try:
            _check_runs(table, truth, name, settings)
        except InputError:
            if is_sliced_by(name, settings):
                return
            raise


def sliced_first(names: Iterable[str], settings: Settings) -> list[str]:
    return sorted(names, key=lambda name: not is_sliced_by(name, settings))


def _check_runs(table: Table, truth: Column, name: str, settings: Settings) -> None:
    runs = key_text(table[name], "")
    if not 1 < (count := runs.n_unique()) <= MOST_RUNS:
        return
    run = runs.rank("dense").to_numpy() - 1
    if runs.unique_counts().n_unique() == 1 and _check_equal_runs(table, truth, name, run, settings):
        return
    if settings.independent or (may_be_pooled(name, settings) and entity_columns(table)):
        return
    if are_shared(sample_stretches(truth, run, range(count), may_be_design(table, name)), count):
        raise same_truth_error(name, count)


def may_be_design(table: Table, name: str) -> bool:
    """Whether runs may have the same truth and yet other cases, as repeats of an experiment do.

    Models, seeds and the repeats of a cross-validation take the same cases, unless a column says otherwise.
    """
    has_folds = any(suspect and suspect.kind == "folds" for suspect in map(suspect_named, table.names))
    return not (plain(name) in SAME_CASES or has_folds) or bool(entity_columns(table))


def _check_equal_runs(table: Table, truth: Column, name: str, run: Ints, settings: Settings) -> bool:
    """Refuse runs of one size that hold the same cases. True if what they share is known to be harmless."""
    order, count = np.argsort(run, kind="stable"), int(run.max()) + 1
    codes = _by_run(truth, order, count)
    if may_be_pooled(name, settings) and _names_cases(table, truth, order, count):
        return True
    is_reshuffled = plain(name).startswith("repe") and _are_alike(codes)  # as by each repeat's folds
    is_same = bool((codes == codes[0]).all())
    if is_reshuffled or (is_same and _is_irregular(codes[0])):
        raise InputError(
            f"{table[name].label} gives the same {codes.shape[1]:,} cases once for each of"
            f" {listing(key_text(table[name], '').unique().sort(), 3)}, so each case would count"
            f" {count:,} times. {ways_apart(name)}"
        )
    is_unsettled = not (settings.independent or may_be_design(table, name))
    if is_unsettled and codes.shape[1] >= FEW_CASES and _are_alike(codes):
        raise same_truth_error(name, count, codes.shape[1])
    return is_same


def same_truth_error(name: str, runs: int, rows: int | None = None) -> InputError:
    where = "long stretches of rows" if rows is None else f"{rows:,} rows"
    return InputError(
        f"The {runs:,} values of the column {quoted(name)} have the same truth in {where}, so"
        f" the same cases may count several times. {ways_apart(name)} If they are different cases, give"
        " them ids, or give --independent."
    )


def may_be_pooled(name: str, settings: Settings) -> bool:
    """Whether these are runs of one method, which a column of entities could tie together."""
    return plain(name).startswith(REPEATS) and not settings.independent


def ways_apart(name: str) -> str:
    return (
        f"Give each model a table, and use tolok compare; or see each with --by {quoted(name)} and no target"
        " on all. To judge them together, name the column of the case with --group-col."
    )


def entity_columns(table: Table) -> list[str]:
    """The columns that may say which case a row is. One such as `seed` or `model_id` says only which run."""
    names = [name for name in table.names if plain(name) not in RUN_NAMES]
    return [name for name in names if (suspect := suspect_named(name)) and suspect.kind == "groups"]


def _by_run(column: Column, order: Ints, runs: int) -> Ints:
    return key_text(column, "").rank("dense").to_numpy().astype(np.int64)[order].reshape(runs, -1)


def _are_alike(runs: Ints) -> bool:
    """Whether all runs hold the same values, in any order."""
    ordered = np.sort(runs, axis=1)
    return bool((ordered == ordered[0]).all())


def _names_cases(table: Table, truth: Column, order: Ints, runs: int) -> bool:
    """Whether a column of entities is the same in every run, and so can become the unit of evidence."""
    columns = [*(table[name] for name in entity_columns(table)), *index_levels([truth], []).values()]
    coded = (_by_run(each, order, runs) for each in columns if not holds_lists(each))
    return any(_are_alike(codes) and codes.max() > FEW_KINDS for codes in coded)


def is_sliced_by(name: str, settings: Settings) -> bool:
    """Whether each value is shown by itself, and no target is judged on several of them together."""
    if pers := [each.per for each in settings.target_entries]:
        return all(each and folded(each) == folded(name) for each in pers)
    return any(folded(each) == folded(name) for each in settings.by)


def _is_irregular(codes: Ints) -> bool:
    """Whether an order is neither sorted nor periodic."""
    steps = np.sign(np.diff(codes[:GLANCE])).astype(np.int8)
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    has_period = any((steps[at:] == steps[:-at]).all() for at in range(1, len(steps) // 2))
    return bool(turns >= FEWEST_TURNS) and not has_period
