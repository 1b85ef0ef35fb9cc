import random

import numpy as np
import pyarrow as pa
import pytest

from topicstream.model.vocabulary import FUNCTION_WORD, MAX_DOCUMENT_WEIGHT, MIN_CANDIDATES, UNKNOWN, Vocabulary
from topicstream.text.counting import count_words
from topicstream.text.languages import Language


def vocabulary(max_words=10_000, half_life=10**6, stem=False):
    return Vocabulary(Language("en", stem=stem), max_words, half_life)


def posts(prefix, count, words=200, seed=0):
    rng = random.Random(seed)
    return [" ".join(f"{prefix}{rng.randrange(words)}" for _ in range(20)) for _ in range(count)]


def feed(known, texts, batch=10**6):
    for start in range(0, len(texts), batch):
        counts = count_words(texts[start : start + batch])
        rows, _ = known.observe(counts)
        assert rows.tolist() == known.rows(counts.words).tolist()
    return set(known.words.to_pylist())


def test_a_tiny_corpus_keeps_every_content_word():
    known = vocabulary()
    assert feed(known, ["the brake pads", "a goalie"], batch=1) == {"brake", "pads", "goalie"}
    counts = count_words(["the goalie, the goalie and a puck"])
    rows = known.rows(counts.words)
    assert rows.tolist() == [FUNCTION_WORD, 2, FUNCTION_WORD, FUNCTION_WORD, UNKNOWN]
    assert known.matrix(counts, rows).toarray().tolist() == [[0, 0, 2]]


def test_later_a_word_needs_three_different_posts():
    known = vocabulary()
    feed(known, posts("w", 3000))
    assert "rare" not in feed(known, ["rare w1", "rare w2 rare", *["rare w2"] * 50], batch=1)
    assert "rare" in feed(known, ["rare w3"])


def test_an_enormous_post_cannot_flood_it():
    known = vocabulary()
    before = feed(known, posts("w", 3000))
    junk = " ".join(f"junk{number}" for number in range(20 * MAX_DOCUMENT_WEIGHT))
    assert feed(known, [f"{junk} w{number}" for number in range(10)], batch=1) == before


def test_new_words_take_the_rows_of_faded_ones_but_not_of_pinned_ones():
    known = vocabulary(max_words=201, half_life=100)
    known.pin(pa.array(["seed"]))
    feed(known, posts("old", 500), batch=50)
    assert feed(known, posts("new", 1000), batch=50) == {"seed", *(f"new{number}" for number in range(200))}


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_the_half_life_is_in_documents_whatever_the_batches(batch):
    known = vocabulary(half_life=50)
    feed(known, ["early"])
    feed(known, posts("w", 100), batch)
    assert known.frequency[0] == pytest.approx(0.25, rel=1e-3)
    assert known.documents == pytest.approx(sum(0.5 ** (age / 50) for age in range(101)))


def test_candidates_are_bounded_and_a_new_word_still_gets_through():
    known = vocabulary(max_words=300)
    feed(known, posts("w", 3000))
    for step in range(30):
        words = feed(known, [*posts(f"once{step}x", 100, 10**9), *[f"newcomer w{step}"] * (step >= 20)])
        assert len(known.to_arrays()["learning/vocabulary/candidates"]) <= MIN_CANDIDATES
    assert "newcomer" in words


def test_stems_share_a_row_and_show_their_commonest_form():
    known = vocabulary(stem=True)
    assert feed(known, ["batteries died"]) == {"batteries", "died"}
    assert feed(known, ["battery died", "battery", "batteries battery cable"]) == {"battery", "died", "cable"}
    counts = count_words(["battery batteries"])
    matrix = known.matrix(counts, known.rows(counts.words))
    assert (matrix.nnz, matrix.sum()) == (1, 2)


def test_restored_it_goes_on_alike():
    one = vocabulary(max_words=300, half_life=500)
    feed(one, posts("w", 1000, 2000), batch=100)
    other = vocabulary(max_words=300, half_life=500).restore(one.to_arrays())
    for known in (one, other):
        feed(known, posts("v", 300), batch=100)
    np.testing.assert_equal(one.to_arrays(), other.to_arrays())
