import numpy as np
import pytest
import scipy.sparse as sp

from tests.model.planted import WORDS, posts
from topicstream.model import _gibbs
from topicstream.model._bags import Bags, no_sightings, tame
from topicstream.model._likeness import HEAD, distances, heads
from topicstream.model._steps import PIECE, UNSEEN
from topicstream.model._topics import STEADY, Topics
from topicstream.model._vectors import aligned


def random_topics(most, words):
    rng = np.random.default_rng(most)
    topics = Topics(most, words)
    rows, slots = np.divmod(np.arange(words * most), most)
    topics.add(rows, slots, rng.gamma(0.2, 5, words * most))
    topics.users[:most] = rng.integers(1, 100, most)
    topics.fade(rng.uniform(0.5, 1, topics.width))
    return topics


def true_counts(topics):
    return (topics.counts * topics.scales)[:, : topics.most]


def plain_shares(weights, repeats, prior):
    shares = np.zeros_like(weights)

    def revised(i):
        share = weights[i] * (prior + shares.sum(0) - shares[i])
        return repeats[i] * share / share.sum()

    for first in range(0, len(weights), PIECE):
        piece = range(first, min(first + PIECE, len(weights)))
        for i in piece:
            shares[i] = revised(i)
        half = (len(piece) + 1) // 2
        for pair in [piece[i::half] for i in range(half)] * STEADY.sweeps:
            shares[pair] = [revised(i) for i in pair]
    return shares


@pytest.mark.parametrize("most", [2, 14, 37])
def test_a_step_equals_the_plain_update(most):
    rng = np.random.default_rng(0)
    dense = np.zeros((7, 1200), np.float32)
    for row, cells in zip(dense, [1, 0, 2, 3, 20, 41, PIECE + 5], strict=True):
        row[rng.choice(1200, cells, replace=False)] = rng.integers(1, 4, cells)
    topics = random_topics(most, 1200)
    before, ages, totals = true_counts(topics), topics.ages[:most].copy(), topics.totals[:most].copy()
    prior = topics.factors(topics.live, STEADY).prior[:most]
    weights = (1 - STEADY.background) * before / totals + STEADY.background * before.sum(1)[:, None] / totals.sum()
    found = np.zeros_like(before)
    for row in dense:
        found[row > 0] += plain_shares(weights[row > 0] + UNSEEN, row[row > 0], prior)
    won = found.sum(0)
    kept = ((ages + 1) / (ages + 1 + won)) ** STEADY.haste
    expected = before * kept + found / won * (won + totals * (1 - kept))

    topics.step(Bags.of(sp.csr_matrix(dense), 1200), STEADY)

    np.testing.assert_allclose(true_counts(topics), expected, rtol=5e-3, atol=1e-4)
    np.testing.assert_allclose(topics.totals[:most], expected.sum(0), rtol=1e-4)


def test_fading_survives_folding_the_scales_into_the_counts():
    topics = random_topics(3, 50)
    before = true_counts(topics)
    for _ in range(3):
        topics.fade(1e-7)
    assert topics.scales.min() > 1e-18
    np.testing.assert_allclose(true_counts(topics), before * 1e-21, rtol=1e-4, atol=1e-36)


def test_gibbs_draws_follow_the_conditional_distribution():
    rng = np.random.default_rng(0)
    counts, inverses, prior = aligned(1, 48), aligned(48), aligned(48)
    counts[0, :40], inverses[:40], prior[:40] = rng.integers(1, 5, 40), rng.random(40), rng.random(40)
    tokens = _gibbs._Tokens(Bags.of(sp.csr_matrix(np.ones((20_000, 1))), 1), 48)
    tokens.slots[:] = 17
    drawn = tokens.draw((counts, np.float32(0.5), inverses, prior), np.linspace(0, 1, 20_000, dtype=np.float32))
    chances = prior * (counts[0] - (np.arange(48) == 17) + 0.5) * inverses
    np.testing.assert_allclose(np.bincount(drawn, minlength=48) / 20_000, chances / chances.sum(), atol=2e-4)


def test_heads_and_distances_equal_plain_ones():
    topics = random_topics(20, 9_000)
    chances = true_counts(topics) / topics.totals[:20]
    rows, weights = heads(topics)
    np.testing.assert_array_equal(rows[:20], np.argsort(-chances, 0)[:HEAD].T)
    np.testing.assert_allclose(weights[:20], -np.sort(-chances, 0)[:HEAD].T, rtol=1e-5)
    np.testing.assert_allclose(distances(topics, np.arange(20)), 1 - np.sqrt(chances).T @ np.sqrt(chances), atol=0.08)


def test_taming_leaves_ordinary_posts_alone_and_damps_copies():
    ordinary = Bags.of(posts(300, range(4)), WORDS)
    np.testing.assert_array_equal(tame(ordinary, no_sightings()).repeats, ordinary.repeats)
    copies = tame(ordinary.take(np.zeros(100, np.intp)), no_sightings())
    assert (np.flatnonzero(np.diff(copies.starts)) + 1).tolist() == [1, 2, 4, 8, 16, 32, 64]
