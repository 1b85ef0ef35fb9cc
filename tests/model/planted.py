"""Corpora with known topics: subject `s` owns words `s * SPAN` to `(s + 1) * SPAN`, the first being the commonest."""

import numpy as np
import scipy.sparse as sp

SPAN, SUBJECTS = 60, 12
WORDS = SPAN * SUBJECTS


def posts(count, subjects, seed=0, length=40):
    """Each post takes five sixths of its words from one subject and the rest from another."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(2, SPAN + 2)
    main, side = rng.choice(list(subjects), (2, count, 1))
    words = np.where(rng.random((count, length)) < 5 / 6, main, side) * SPAN
    words += rng.choice(SPAN, words.shape, p=chances / chances.sum())
    cells = np.repeat(np.arange(count), length), words.ravel()
    return sp.csr_matrix((np.ones(words.size, np.float32), cells), (count, WORDS))


def purity(learner):
    """[subjects, topics]: the share of each topic that each subject's words have."""
    counts = learner.word_topic[:WORDS].reshape(SUBJECTS, SPAN, -1).sum(1)
    return counts / learner.topic_totals


def topic_of(learner, subject):
    """The id of the largest topic that is mostly this subject, or None."""
    sizes = learner.topic_totals * (purity(learner)[subject] > 0.75)
    return int(learner.topic_ids[sizes.argmax()]) if sizes.any() else None


def feed(learner, counts, size=500, flush=False):
    for start in range(0, counts.shape[0], size):
        learner.partial_fit(counts[start : start + size])
        if flush:
            learner.flush()
    learner.flush()
    return learner
