import numpy as np
import pytest
import scipy.sparse as sp
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from topicstream.jobs import measures


def test_npmi_is_gensims():
    counts = np.random.default_rng(0).poisson(0.4, (80, 8))
    counts[:, 7] = counts[:, 0] == 0  # a pair that never meets
    counts[:, 6] += counts.sum(axis=1) == 0
    texts = [[f"w{word}" for word in np.repeat(np.arange(8), row)] for row in counts]
    top = [[0, 1, 2, 7], [3, 4, 5, 6]]
    named = [[f"w{word}" for word in words] for words in top]
    theirs = CoherenceModel(
        topics=named, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", window_size=1000, processes=1
    )
    assert measures.npmi(top, sp.csr_matrix(counts)) == pytest.approx(theirs.get_coherence_per_topic())


def test_npmi_of_absent_and_of_inseparable_words():
    assert measures.npmi([[0, 1, 2], [0, 2], []], sp.csr_matrix([[1, 1, 0]])) == [1, None, None]


def test_perplexity_is_the_number_of_words_left_to_choose_from():
    prior = np.full(4, 0.01, np.float32)
    blocks = np.kron(np.eye(4), np.ones(5)).astype(np.float32)
    documents = sp.csr_matrix(blocks * 40)
    assert measures.perplexity(measures.word_probabilities(blocks * 1e4), prior, documents, 0) == pytest.approx(5, 1e-3)
    assert measures.perplexity(measures.word_probabilities(blocks * 0), prior, documents, 0) == pytest.approx(20, 1e-3)


def test_a_hidden_word_does_not_help_to_predict_itself():
    topics = measures.word_probabilities(np.eye(4, dtype=np.float32) * 1e4)
    one_word_each = sp.csr_matrix(np.tile(np.eye(4), (10, 1)))
    assert measures.perplexity(topics, np.full(4, 0.01, np.float32), one_word_each, 0) == pytest.approx(4, 1e-3)


def test_diversity():
    assert measures.diversity([[1, 2], [2, 3]]) == 0.75
