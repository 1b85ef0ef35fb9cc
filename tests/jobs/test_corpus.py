import random

import pytest

from topicstream.jobs import corpus


def batches(table, size, seed=0):
    shuffle = corpus.Shuffle(seed)
    parts = (table.slice(start, size) for start in range(0, len(table), size))
    return [[text.strip() for text in batch["text"].to_pylist()] for batch in shuffle.batches(parts)], shuffle


@pytest.mark.parametrize("run_bytes", [2**30, 5000])
def test_neither_arrival_nor_spilling_changes_the_batches(tables, monkeypatch, run_bytes):
    monkeypatch.setattr(corpus, "BATCH_BYTES", 500)
    monkeypatch.setattr(corpus, "BATCH_DOCUMENTS", 70)
    posts = [{"id": number, "text": f"t{number}"} for number in range(300)]
    posts += [{"id": 1, "text": "old", "updated": 2020}, {"id": 1, "text": "new", "updated": 2021}, *posts[:50]]
    expected, _ = batches(tables(posts)[0], 1000)
    assert sorted(text for batch in expected for text in batch) == sorted(
        ["new", "t0", *(f"t{n}" for n in range(2, 300))]
    )
    assert len(expected) > 3

    monkeypatch.setattr(corpus, "RUN_BYTES", run_bytes)
    random.Random(0).shuffle(posts)
    found, shuffle = batches(tables(posts)[0], 37)
    assert (found, shuffle.documents, shuffle.conflicts) == (expected, 300, 0)
    assert batches(tables(posts)[0], 37, seed=1)[0] != expected


def test_a_conflict_is_counted_and_settled_the_same_way_in_any_order(tables):
    posts = [{"id": 1, "text": "a"}, {"id": 1, "text": "b"}]
    (first, shuffle), (second, _) = (batches(tables(order)[0], 1) for order in (posts, posts[::-1]))
    assert (first, shuffle.documents, shuffle.conflicts) == (second, 1, 1)
