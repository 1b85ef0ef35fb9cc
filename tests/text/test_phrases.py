import random

import pyarrow as pa
import pytest

from topicstream.text import phrases
from topicstream.text.counting import count_words
from topicstream.text.languages import Language
from topicstream.text.phrases import Phrases, PhraseSampler, find_phrases

ENGLISH = Language("en")


def posts(insert, count=100, seed=0):
    rng = random.Random(seed)
    filler = [[f"w{rng.randrange(500)}" for _ in range(20)] for _ in range(count)]
    return pa.array(" ".join([*words[:10], insert, *words[10:]]) for words in filler)


@pytest.mark.parametrize(
    ("insert", "expected"),
    [
        ("Spark plug", ["spark plug"]),
        ("spark\nplug", ["spark plug"]),
        ("spark, plug", []),
        ("spark\n\nplug", []),
        ("of the plug", []),
        ("the same old signature of", []),
    ],
)
def test_what_counts_as_a_phrase(insert, expected):
    assert find_phrases(posts(insert), ENGLISH).to_pylist() == expected


def test_one_post_makes_no_phrase():
    long_post = " ".join(posts("spark plug", 20).to_pylist())
    assert not find_phrases(pa.array([long_post] * 50), ENGLISH).to_pylist()


def test_a_phrase_is_counted_besides_its_words():
    known = Phrases(pa.array(["gas tank", "spark plug"]))
    counts = count_words(["Spark plug, spark-plug", "spark. Plug", "spark\n\nplug", "plug spark", "plug"], known)
    words, values = (column.to_pylist() for column in counts.to_arrow())
    assert (words[0], values[0]) == (["spark", "plug", "spark plug"], [2, 2, 2])
    assert not any("spark plug" in row for row in words[1:])


def test_the_set_is_bounded(monkeypatch):
    monkeypatch.setattr(phrases, "MAX_PHRASES", 2)
    known = Phrases(pa.array(["aa bb", "cc dd"])).extended(pa.array(["ee ff", "cc dd"]))
    assert known.phrases.to_pylist() == ["ee ff", "cc dd"]


def test_a_late_phrase_is_found_by_reading_little_of_the_stream(monkeypatch):
    searched = []
    monkeypatch.setattr(phrases, "SAMPLE_BYTES", 20_000)
    monkeypatch.setattr(phrases, "LONGEST_REST_BYTES", 640_000)
    monkeypatch.setattr(phrases, "scan", lambda texts, scan=phrases.scan: searched.append(len(texts)) or scan(texts))
    sampler = PhraseSampler(ENGLISH)
    for batch, phrase in [(posts("spark plug"), "spark plug"), (posts("heat pump"), "heat pump")]:
        assert phrase in [found for _ in range(300) for found in sampler.observe(batch).to_pylist()]
    assert sum(searched) < 0.04 * 60_000
