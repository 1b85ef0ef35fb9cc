import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicstream.errors import InputError
from topicstream.text import counting
from topicstream.text.counting import count_words
from topicstream.text.counts import WordCounts

TEXTS = ["the zebra and the ant", "", "Ant's café", "zebra zebra", "one more"]
COUNTS = [{"the": 2, "zebra": 1, "and": 1, "ant": 1}, {}, {"ant": 1, "café": 1}, {"zebra": 2}, {"one": 1, "more": 1}]


def as_dicts(counts):
    words, values = (column.to_pylist() for column in counts.to_arrow())
    return [dict(zip(*row, strict=True)) for row in zip(words, values, strict=True)]


def test_counts():
    counts = count_words(TEXTS)
    assert as_dicts(counts) == COUNTS
    assert counts.tokens.tolist() == [5, 0, 2, 2, 2]


@pytest.mark.parametrize(
    "texts",
    [
        iter(TEXTS),
        np.array(TEXTS),
        [text or None for text in TEXTS],
        [{"title": text[:4], "text": text[4:]} if text.startswith("the ") else {"text": text} for text in TEXTS],
        pa.array(["skipped", *(text or None for text in TEXTS)])[1:],
        pa.array(TEXTS, pa.large_string()),
        pa.array(TEXTS).dictionary_encode(),
        pa.chunked_array([TEXTS[:2], [], TEXTS[2:]]),
        [text + "\ud83d" for text in TEXTS],
    ],
)
def test_every_kind_of_input(texts):
    assert as_dicts(count_words(texts)) == COUNTS


@pytest.mark.parametrize(
    "texts", ["one text", b"bytes", {"text": "a"}, None, [3], [["a"]], [{"body": "a"}], pa.array([1])]
)
def test_what_is_not_texts_is_refused(texts):
    with pytest.raises(InputError, match="pass"):
        count_words(texts)


def test_shards_add_up(monkeypatch):
    rng = random.Random(0)
    texts = [" ".join(f"w{rng.randrange(300)}" for _ in range(rng.randrange(60))) for _ in range(200)]
    monkeypatch.setattr(counting, "SHARD_BYTES", 200)
    counts = count_words(texts)
    assert as_dicts(counts) == [Counter(text.split()) for text in texts]
    assert len(counts.words) == len(set(counts.words.to_pylist()))


@pytest.mark.parametrize("plain", [False, True])
def test_back_from_parquet_sliced_and_filtered(tmp_path, plain):
    words, counts = count_words(TEXTS).to_arrow()
    table = pa.table({"words": words.cast(pa.list_(pa.string())) if plain else words, "counts": counts})
    pq.write_table(table, tmp_path / "rows.parquet", row_group_size=2)
    for source in (table, pq.read_table(tmp_path / "rows.parquet")):
        for part, expected in [(source, COUNTS), (source[2:], COUNTS[2:]), (source[:0], [])]:
            assert as_dicts(WordCounts.from_arrow(part["words"], part["counts"])) == expected
        part = source.filter([True, False, False, True, False])
        assert as_dicts(WordCounts.from_arrow(part["words"], part["counts"])) == [COUNTS[0], COUNTS[3]]


def test_alphabetical_order_keeps_no_trace_of_the_text():
    one, other = (count_words([text, "dog ant"]).in_alphabetical_order() for text in ("man bites dog", "dog bites man"))
    assert one.words.to_pylist() == other.words.to_pylist() == ["ant", "bites", "dog", "man"]
    assert one.indices.tolist() == other.indices.tolist() == [1, 2, 3, 0, 2]
    assert as_dicts(count_words(TEXTS).in_alphabetical_order()) == COUNTS
