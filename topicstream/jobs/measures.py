"""The usual measures of a topic model, on plain matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.kernels import kernel

Floats = NDArray[np.float32]

SMOOTHING = 0.01  # added to every count, so that no word is impossible in any topic
FOLD_IN_ROUNDS = 30
_EPSILON = 1e-12  # gensim's, for a pair that never meets


def word_probabilities(counts: Floats) -> Floats:
    """From expected counts of [topics, words], each topic's distribution over the words."""
    smoothed = counts + np.float32(SMOOTHING)
    smoothed /= smoothed.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    return smoothed


def perplexity(topics: Floats, prior: Floats, documents: sp.csr_matrix, seed: int) -> float | None:
    """Document completion: a random half of a document's words gives its topics, which then predict the other half.

    `topics` is [topics, words] and `documents` is [documents, words]. None if there is no word to predict.
    """
    counts = documents.data.astype(np.int64)
    seen = np.random.default_rng(seed).binomial(counts, 0.5)
    hidden = counts - seen
    if not hidden.any():
        return None
    cells = documents.indptr.astype(np.int64), documents.indices.astype(np.int64), seen, hidden
    likelihood = _completion(np.ascontiguousarray(topics.T, np.float32), np.array(prior, np.float32), *cells)
    return float(np.exp(-likelihood / hidden.sum()))


@kernel
def _completion(
    word_topic: Floats,
    prior: Floats,
    offsets: NDArray[Any],
    words: NDArray[Any],
    seen: NDArray[Any],
    hidden: NDArray[Any],
) -> float:
    """The log-likelihood of the hidden counts, under mixes fitted to the seen ones by EM."""
    topics, likelihood = len(prior), 0.0
    mix, pull = np.empty(topics, np.float32), np.empty(topics, np.float32)
    for document in range(len(offsets) - 1):
        for topic in range(topics):
            mix[topic] = 1 / topics
        for step in range(FOLD_IN_ROUNDS + 1):
            counts = seen if step < FOLD_IN_ROUNDS else hidden
            for topic in range(topics):
                pull[topic] = 0
            for cell in range(offsets[document], offsets[document + 1]):
                if counts[cell] == 0:
                    continue
                row, chance = word_topic[words[cell]], np.float32(0)
                for topic in range(topics):
                    chance += mix[topic] * row[topic]
                if step == FOLD_IN_ROUNDS:
                    likelihood += counts[cell] * np.log(chance)
                ratio = np.float32(counts[cell]) / chance
                for topic in range(topics):
                    pull[topic] += ratio * row[topic]
            total = np.float32(0)
            for topic in range(topics):
                mix[topic] = mix[topic] * pull[topic] + prior[topic]
                total += mix[topic]
            for topic in range(topics):
                mix[topic] /= total
    return likelihood


def npmi(top_words: Sequence[Sequence[int]], documents: sp.csr_matrix) -> list[float | None]:
    """For each list of columns, the mean NPMI of its pairs: gensim's c_npmi with a whole document as the window.

    A word that is in no document is left out, and a list with no pair left gets None.
    """
    present = (documents > 0).astype(np.int32).tocsc()
    scores: list[float | None] = []
    for words in top_words:
        columns = present[:, list(words)]
        joint = (columns.T @ columns).toarray() / documents.shape[0]
        alone = joint.diagonal()
        left, right = np.nonzero(np.triu(np.outer(alone, alone), 1))
        both = joint[left, right] + _EPSILON
        pairs = np.where(both < 1, np.log(both / (alone[left] * alone[right])) / -np.log(both), 1)
        scores.append(float(pairs.mean()) if len(pairs) else None)
    return scores


def diversity(top_words: Sequence[Sequence[int]]) -> float:
    """The share of distinct words among all topics' top words."""
    words = [word for topic in top_words for word in topic]
    return len(set(words)) / max(len(words), 1)
