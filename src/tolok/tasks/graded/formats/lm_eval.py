"""The `samples_*.jsonl` of lm-evaluation-harness, which has a line for each document and filter."""

from tolok.common.errors import InputError, listing
from tolok.io.columns.compound_ids import compound_id
from tolok.io.columns.hashes import repeats
from tolok.io.columns.nested import column_at, is_nested
from tolok.io.readers.table import Table
from tolok.tasks.graded.formats.sheet import Sheet

FIELDS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
FIELDS |= {"doc_hash", "prompt_hash", "target_hash"}
NO_MEANS = ("perplexity",)  # each line holds a log-likelihood under this name


def sheet_of(table: Table, are_ids_named: bool) -> Sheet:
    metrics = [name for name in table.names if name not in FIELDS]
    # Metrics of a whole corpus, such as f1 and bleu, log the pairs that they will be computed from.
    grades = [name for name in metrics if name not in NO_MEANS and not is_nested(table[name])]
    notes = [f"{table.name} is read as the samples of lm-evaluation-harness."]
    if left := [name for name in metrics if name not in grades]:
        notes.append(
            f"Left out, since the harness does not report a mean of grades for them: {listing(left)}."
        )
    if not grades:
        raise InputError(f"{table.name} holds no grade for each answer. {notes[-1]}")
    # Each of the harness's tasks numbers its documents from 0, so the hash tells apart those of two files.
    ids = table["doc_id"]
    if "doc_hash" in table:
        ids = compound_id([ids, table["doc_hash"]])
    filters = column_at(table, "filter")
    if not are_ids_named and repeats(ids) and (filters is None or repeats(compound_id([ids, filters]))):
        raise InputError(
            f"{table.name} holds a document twice, so it is of several runs. Give the samples of one, or use "
            "tolok compare. If the runs are samples of one model, say so with --id-col doc_hash."
        )
    return Sheet(table, grades, ids, filters, notes=notes, is_log=True)
