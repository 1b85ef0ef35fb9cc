import numpy as np
import pytest
import scipy.sparse as sp

from tests.model.planted import SPAN, WORDS, feed, posts, purity, topic_of
from topicstream.errors import FormatError, InputError, NotFoundError
from topicstream.model import _topics
from topicstream.model.learner import WARM_UP_TOKENS, Learner

WARM = WARM_UP_TOKENS // 40


def grown(topics=6, subjects=range(6), **options):
    learner = feed(Learner(topics, WORDS, **options), posts(WARM + 1000, subjects))
    assert not learner.young
    learner.take_events()
    return learner


def finds(learner, subjects):
    return all(topic_of(learner, subject) is not None for subject in subjects)


def assert_same_state(one, other):
    np.testing.assert_equal(one.to_arrays(), other.to_arrays())


def test_fit_recovers_planted_topics_and_learning_carries_on():
    learner = Learner(8, WORDS)
    learner.fit(posts(1500, range(6)))
    assert finds(learner, range(6))
    assert learner.topic_totals.sum() == pytest.approx(60_000, rel=0.01)
    ids = [topic_of(learner, subject) for subject in range(6)]
    feed(learner, posts(WARM + 3000, range(6), seed=1))
    assert [topic_of(learner, subject) for subject in range(6)] == ids


def test_a_stream_recovers_planted_topics():
    assert finds(grown(14, range(10)), range(10))


@pytest.mark.parametrize("size", [1, 5, 200])
def test_two_hundred_posts_are_enough(size):
    learner = feed(Learner(6, WORDS), posts(200, range(4)), size, flush=True)
    assert learner.young
    assert learner.documents == 200
    assert finds(learner, range(4))


def test_the_size_of_the_calls_changes_nothing():
    counts = posts(WARM + 5000, range(6))
    assert_same_state(feed(Learner(6, WORDS), counts, 333), feed(Learner(6, WORDS), counts, 10**6))


def test_a_trickle_ends_as_well_as_big_batches():
    later, unseen = posts(4000, range(6), seed=1), posts(500, range(6), seed=2)
    trickled, poured = feed(grown(8, range(5)), later, 5, flush=True), feed(grown(8, range(5)), later)
    assert finds(trickled, range(6))
    assert trickled.log_likelihood(unseen) == pytest.approx(poured.log_likelihood(unseen), rel=0.01)


@pytest.mark.parametrize("size", [7, 5000])
def test_half_life_is_in_documents(size):
    learner = grown(half_life=5000)
    before = learner.topic_totals
    feed(learner, sp.csr_matrix((5000, WORDS), dtype=np.float32), size, flush=True)
    np.testing.assert_allclose(learner.topic_totals, before / 2, rtol=1e-5)


def test_the_prior_favours_a_topic_that_many_posts_use():
    learner = grown(6, [0] * 10 + [1, 2, 3, 4, 5])
    assert learner.prior.argmax() == purity(learner)[0].argmax()
    assert learner.prior.max() > 2 * np.median(learner.prior)


def test_any_number_of_threads_gives_the_same_model(monkeypatch):
    monkeypatch.setattr(_topics, "WORK_FOR_A_THREAD", 100)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(_topics, "THREADS", threads)
        fitted = Learner(6, WORDS)
        fitted.fit(posts(500, range(6)))
        streamed = feed(grown(), posts(3000, range(7), seed=1))
        results.append([fitted.to_arrays(), streamed.to_arrays(), streamed.transform(posts(99, range(7)))])
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("stop", [0, 300, WARM + 100, WARM + 2700])
def test_learning_continues_identically_after_a_round_trip(stop):
    counts = sp.vstack([posts(WARM + 2000, range(5)), posts(4000, range(7), seed=1)], "csr")
    learner = feed(Learner(6, WORDS), counts[: stop // 2])
    learner.partial_fit(counts[stop // 2 : stop])
    copy = Learner.from_arrays(learner.to_arrays())
    assert_same_state(feed(copy, counts[stop:]), feed(learner, counts[stop:]))
    assert copy.take_events() == learner.take_events()


def test_tagging_is_repeatable_and_needs_no_learning_state():
    learner, counts = grown(), sp.vstack([posts(40, range(6), seed=1), sp.csr_matrix((1, WORDS))], "csr")
    state = learner.to_arrays()
    tagger = Learner.from_arrays({name: array for name, array in state.items() if not name.startswith("learning/")})
    mixes = learner.transform(counts)
    np.testing.assert_array_equal(mixes, np.vstack([tagger.transform(row) for row in counts]))
    np.testing.assert_allclose(mixes.sum(1), [40] * 40 + [0], rtol=1e-4)
    np.testing.assert_allclose(counts[0].data @ learner.explain(counts[0]), mixes[0], atol=1e-3)
    np.testing.assert_equal(learner.to_arrays(), state)


@pytest.mark.parametrize("name", ["counts", "ids", "progress", "learning/waiting_starts"])
def test_damaged_state_is_refused(name):
    learner = Learner(4, WORDS)
    learner.partial_fit(posts(5, range(2)))
    arrays = learner.to_arrays()
    with pytest.raises(FormatError):
        Learner.from_arrays(arrays | {name: arrays[name][..., :-1]})


def test_an_enormous_or_repeated_post_takes_no_topic_over():
    learner = grown()
    learner.grow(300_000)
    enormous = np.zeros((1, 300_000), np.float32)
    enormous[0, WORDS:], enormous[0, WORDS] = 2, 400_000
    feed(learner, sp.csr_matrix(enormous))
    feed(learner, posts(1, [9])[np.zeros(20_000, int)])
    assert purity(learner)[:6].max(0).min() > 0.9
    assert learner.transform(sp.csr_matrix(enormous)).sum() == pytest.approx(enormous.sum(), rel=1e-2)


@pytest.mark.parametrize("count", [300, WARM + 1000])
def test_cleared_words_are_forgotten_everywhere(count):
    learner = feed(Learner(6, WORDS), posts(count, range(6)))
    learner.partial_fit(posts(50, range(6), seed=1))
    learner.clear_words(np.arange(SPAN))
    feed(learner, posts(600, range(1, 6), seed=2))
    assert not learner.word_topic[:SPAN].any()
    np.testing.assert_allclose(learner.word_topic.sum(0), learner.topic_totals, rtol=1e-3)


def test_a_learner_with_nothing_learned_can_tag_and_holds_no_more_than_a_half_life():
    learner = feed(Learner(3, 0, half_life=100), sp.csr_matrix((1050, 0), dtype=np.float32), 50)
    learner.grow(WORDS)
    assert learner.transform(posts(2, [0])).sum() == pytest.approx(80, rel=1e-4)
    assert len(learner.to_arrays()["learning/sample_starts"]) <= 101


def test_bad_arguments_are_refused():
    learner = feed(Learner(3, WORDS), posts(50, range(3)))
    for mistake in (
        lambda: Learner(0, 5),
        lambda: Learner(2, 5, half_life=0),
        lambda: Learner(2, 5).transform(posts(1, [3])),
        lambda: Learner(2, 5).set_seeds([[0], [1], [2]]),
        lambda: Learner(2, 5).set_seeds([[5]]),
        lambda: learner.set_seeds([[0]]),
        lambda: learner.merge(0, 0),
    ):
        with pytest.raises(InputError):
            mistake()
    with pytest.raises(NotFoundError):
        learner.merge(0, 99)
