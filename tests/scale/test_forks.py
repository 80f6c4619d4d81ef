"""Polars hangs in a forked child, and an Evaluator must not."""

import multiprocessing

import polars as pl
import pytest

import tolok


def in_child(connection):
    lists, labels = tolok.Evaluator(task="ranking"), tolok.Evaluator()
    lists.update({"ann": ["x"]}, {"ann": ["y", "x"]})
    labels.update(["a", "b"], ["a", "a"], id=["p", "q"], by=["north", "south"])
    labels.update(["a"], ["a", "b"], id=["r"], by=["north"])
    try:
        labels.result()
    except tolok.InputError as error:
        connection.send((lists, str(error), labels.result().to_dict()))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_evaluator_works_in_a_forked_child():
    pl.DataFrame({"text": ["b", "a"]}).lazy().sort("text").collect()
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=in_child, args=(theirs,))
    child.start()
    try:
        assert ours.poll(90)
        lists, complaint, result = ours.recv()
    finally:
        child.kill()
    assert complaint.startswith("batch 2")
    assert (result["n"], len(result["slices"])) == (2, 2)
    assert tolok.Evaluator(task="ranking").merge(lists).result()["mrr"].value == 0.5
