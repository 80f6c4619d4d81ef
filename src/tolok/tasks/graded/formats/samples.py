"""Whether the rows of one question are samples of one model, or belong to several models or questions."""

import re
from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Bools, Ints
from tolok.common.errors import InputError
from tolok.io.columns.cells import distinct, first_row, text_of
from tolok.io.columns.compound_ids import compound_id
from tolok.io.columns.hashes import MASK, repeats
from tolok.io.columns.joined import part_numbers
from tolok.io.columns.keys import encode_keys, key_text
from tolok.io.columns.nested import is_nested
from tolok.io.columns.roles import plain
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.stacked import RUN_NAMES

QUESTIONS = ("question", "problem", "query", "input")
TEST_SETS = ("dataset", "benchmark", "task", "subset", "subject")
CRITERIA = ("metric", "scorer", "criterion", "evaluator", "judge")
SAMPLES = ("run", "epoch", "seed", "rep", "repeat", "repetition", "sample", "trial", "attempt")
_SAMPLE_NAME = re.compile(rf"({'|'.join(SAMPLES)})(_(id|idx|index|number))?")
# Rows of one question that differ in one of these columns are not samples of one thing.
_VARIANTS = ("provider", "variant", "version", "llm", "engine", "filter", "temperature", *CRITERIA)
VARIANT_NAMES = {name for name in RUN_NAMES if not name.startswith(SAMPLES)}
VARIANT_NAMES |= {word + end for word in _VARIANTS for end in ("", "_name", "_id")}
VARIANT_NAMES -= {"judge"}  # it holds the judge's grades or reasons as often as its name
PROMPT_NAMES = {
    word + end for word in ("prompt", "template", "system") for end in ("", "_name", "_id", "_version")
}
NOT_A_NAME = rf"\s.*\s|.{{60}}|[^ -~]|\?|^{MASK}"  # a sentence, or a text that was hashed
MOST_VARIANTS, MOST_PROMPTS = 100, 10
NEARLY_ALL, FEWEST_REPEATED = 0.9, 5  # of a batch's questions
FEWEST_IN_RUN = 20  # questions; fewer, if shuffled, may come round in turn by chance


def may_be_variant(name: str) -> bool:
    return plain(name) in VARIANT_NAMES or plain(name) in PROMPT_NAMES


def tells_questions(name: str) -> bool:
    return plain(name) in (*QUESTIONS, "prompt", *TEST_SETS)


def tells_samples(name: str) -> bool:
    return bool(_SAMPLE_NAME.fullmatch(plain(name)))


def sampled_questions(table: Table, names: Sequence[str]) -> Column | None:
    """A column of questions or prompts that are too many to be templates, and each have several rows."""
    for name in names:
        if plain(name) in (*QUESTIONS, "prompt_id", "prompt") and not is_nested(column := table[name]):
            counts = key_text(column, "").unique_counts().to_numpy()
            if len(counts) > MOST_PROMPTS and counts.min() > 1:
                return column
    return None


def variant_of(table: Table, names: Sequence[str], ids: Column | None) -> Column | None:
    """The model, prompt or criterion of each row, where a question has rows of several."""
    candidates = [name for name in names if may_be_variant(name)]
    if ids is not None and not repeats(ids):  # they number the rows, so only a text can name the question
        candidates = [name for name in candidates if plain(name) != "prompt"]
        if not candidates or (ids := sampled_questions(table, names)) is None:
            return None
    parts = []
    for name in candidates:
        most = MOST_PROMPTS if plain(name) in PROMPT_NAMES else MOST_VARIANTS
        if is_nested(table[name]) or (codes := distinct(table[name], most)[0]) is None or not codes.any():
            continue
        question = np.zeros_like(codes) if ids is None else encode_keys(ids, missing="")[0].codes
        if (ids is not None or repeats(table[name])) and _unlike_first(question, codes).any():
            parts.append(_with_prompts_numbered(table[name], codes))
    return compound_id(parts, "none") if parts else None


def refuse_reused_ids(table: Table, names: Sequence[str], ids: Column, has_variants: bool) -> None:
    """Refuse one id for two questions, as when each of several test sets is numbered from 1."""
    if not repeats(ids):
        return
    question = encode_keys(ids)[0].codes
    for name in filter(tells_questions, names):
        if is_nested(column := table[name]) or (has_variants and plain(name) == "prompt"):
            continue
        text = key_text(column, "")
        filled = np.flatnonzero((text != "").to_numpy())
        if (differs := _unlike_first(question[filled], text.hash().to_numpy()[filled])).any():
            raise InputError(
                f"{column.where(filled[first_row(differs)])} differs from an earlier row with the same id. "
                "If these are two questions, repeat --id-col for each column that tells them apart. If they "
                "are samples of one, name its id with --id-col."
            )


def refuse_models_as_parts(table: Table, names: Sequence[str], ids: Column, variant: Column | None) -> None:
    """Refuse files or batches that answer the same questions, unless a column tells their answers apart."""
    part = part_numbers(table)
    if part is None or not part.any() or not repeats(ids):
        return
    samples = [table[name] for name in filter(tells_samples, names) if not is_nested(table[name])]
    (key,) = encode_keys(compound_id([ids, *samples, *filter(None, [variant])], ""))
    is_file = table.origin.is_file
    if is_file:
        is_again = _unlike_first(key.codes, part)
    else:
        is_again = _in_repeated_batch(key.codes, part) | _in_second_run(key.codes, part)
    if is_again.any():
        kind = "file" if is_file else "batch"
        raise InputError(
            f"{table.where(first_row(is_again))} answers a question that an earlier {kind} answers too. If "
            "they are of two models, evaluate each by itself or use `tolok compare`. If they are samples of "
            f"one model, add a column `sample` that differs from {kind} to {kind}."
        )


def _in_repeated_batch(question: Ints, batch: Ints) -> Bools:
    """Whether each row's batch has nearly the same questions as an earlier one, and as many answers to each.

    A mere overlap is no sign of another model, since batches may cut through a question's samples.
    """
    batches = int(batch.max()) + 1
    cells, answers = np.unique(question.astype(np.int64) * batches + batch, return_counts=True)
    asked, within = np.divmod(cells, batches)
    first = np.searchsorted(asked, asked)
    is_alike = (within != within[first]) & (answers == answers[first])
    pairs, shared = np.unique((within * batches + within[first])[is_alike], return_counts=True)
    (later, earlier), sizes = np.divmod(pairs, batches), np.bincount(within)
    enough = np.maximum(NEARLY_ALL * np.maximum(sizes[later], sizes[earlier]), FEWEST_REPEATED)
    return np.isin(batch, later[shared >= enough])


def _in_second_run(question: Ints, batch: Ints) -> Bools:
    """Whether each row asks a question again after a run through them all, whatever the batches' sizes.

    A run gives nearly all its questions as many answers each, which shuffled samples do only as they end.
    """
    firsts = np.sort(np.unique(question, return_index=True)[1])
    is_early = batch <= batch[firsts[int(NEARLY_ALL * len(firsts))]]
    answers = np.bincount(question[is_early], minlength=question.max() + 1)
    seen = answers[answers > 0]
    is_complete = answers == np.bincount(seen).argmax()
    is_again = ~is_early & is_complete[question]
    is_run = is_complete.sum() >= NEARLY_ALL * len(seen)
    return is_again & (is_run and len(np.unique(question[is_again])) >= max(len(seen) / 2, FEWEST_IN_RUN))


def _unlike_first(question: Ints, codes: Ints) -> Bools:
    """Whether each row's code differs from that of its question's first row."""
    first = np.empty(int(question.max(initial=0)) + 1, codes.dtype)
    first[question[::-1]] = codes[::-1]
    return first[question] != codes


def _with_prompts_numbered(column: Column, codes: Ints) -> Column:
    """Number the texts of prompts, which are no names and stay out of reports."""
    if plain(column.name) not in PROMPT_NAMES or not text_of(column).str.contains(NOT_A_NAME).any():
        return column
    names = np.array([f"{column.name} {at + 1}" for at in range(codes.max() + 1)], object)
    return Column(column.name, names[codes], column.origin)
