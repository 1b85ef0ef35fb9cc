import numpy as np
import scipy.sparse as sp

from tests.model.planted import SPAN, WORDS, feed, posts, topic_of
from tests.model.test_learner import WARM, finds, grown
from topicstream.model._drift import FitWatcher
from topicstream.model.learner import Learner


def test_a_steady_stream_keeps_its_ids():
    learner = feed(grown(10), posts(20_000, range(6), seed=1))
    ids = learner.topic_ids
    feed(learner, posts(35_000, range(6), seed=2))
    np.testing.assert_array_equal(learner.topic_ids, ids)


def test_a_new_subject_gets_a_new_id_and_the_others_keep_theirs():
    learner = grown(8)
    ids, newest = [topic_of(learner, subject) for subject in range(6)], learner.topic_ids.max()
    feed(learner, posts(3000, range(7), seed=1))
    assert [topic_of(learner, subject) for subject in range(6)] == ids
    assert topic_of(learner, 6) > newest
    [birth] = [event for event in learner.take_events() if event.topic == topic_of(learner, 6)]
    assert (birth.kind, birth.rows[0] // SPAN) == ("born", 6)


def test_a_word_added_late_can_head_a_topic():
    learner = feed(Learner(6, 4 * SPAN), posts(WARM + 1000, range(4))[:, : 4 * SPAN])
    learner.grow(WORDS)
    feed(learner, posts(4000, [0, 1, 2, 3, 11], seed=1))
    assert 11 * SPAN in learner.word_topic.argmax(0)


def test_a_dead_topic_retires_readable_and_frees_its_slot():
    learner = grown(6, range(5), half_life=2000)
    dead = topic_of(learner, 0)
    feed(learner, posts(25_000, range(1, 5), seed=1))
    [end] = [event for event in learner.take_events() if event.topic == dead]
    assert (end.kind, end.rows[0]) == ("retired", 0)
    assert len(learner.topic_ids) == 4


def test_topics_that_grow_alike_merge():
    learner = grown(6, range(4), half_life=2000)
    pair = {topic_of(learner, 0), topic_of(learner, 1)}
    topics = learner._topics
    slots = np.flatnonzero(np.isin(learner._life.lineage.ids, list(pair)))
    topics.counts[:, slots] = (topics.counts[:, slots] * topics.scales[slots]).mean(1)[:, None] / topics.scales[slots]
    topics.totals[slots] = topics.totals[slots].mean()
    learner._life._end_trial(topics)
    assert [{event.topic, event.related} for event in learner.take_events() if event.kind == "merged"] == [pair]


def test_slow_drift_gives_a_new_id_with_lineage():
    learner = grown(4, range(3), half_life=1500)
    old, steady = topic_of(learner, 0), topic_of(learner, 1)
    rng = np.random.default_rng(0)
    for step in range(80):
        counts = posts(400, range(3), seed=step + 1)
        counts.indices[(counts.indices < SPAN) & (rng.random(counts.nnz) < step / 60)] += 5 * SPAN
        learner.partial_fit(counts)
    parents = {event.topic: event.related for event in learner.take_events() if event.kind == "born"}
    ancestor = topic_of(learner, 5)
    while ancestor in parents:
        ancestor = parents[ancestor]
    assert old not in learner.topic_ids
    assert (ancestor, topic_of(learner, 1)) == (old, steady)


def test_events_account_for_every_id_and_none_is_used_twice():
    learner, live, ever = Learner(5, WORDS, half_life=3000), set(), set()
    for step in range(40):
        feed(learner, posts(min(2 ** (step // 2), 1500), range(step // 4, step // 4 + 3), seed=step))
        for event in learner.take_events():
            if event.kind == "born":
                assert event.topic not in ever
                live.add(event.topic)
                ever.add(event.topic)
            else:
                live.remove(event.topic)
            assert len(live) <= 5
        assert live == set(learner.topic_ids.tolist())
    assert finds(learner, range(9, 12))


def test_a_merge_by_hand_adds_the_topics_and_lasts():
    learner = grown(8)
    gone, kept = topic_of(learner, 0), topic_of(learner, 1)
    total = learner.topic_totals[np.isin(learner.topic_ids, [gone, kept])].sum()
    learner.merge(gone, kept)
    np.testing.assert_allclose(learner.topic_totals[learner.topic_ids == kept], total, rtol=1e-5)
    assert [(event.kind, event.topic, event.related) for event in learner.take_events()] == [("merged", gone, kept)]
    feed(learner, posts(20_000, range(6), seed=1))
    assert learner.topic_ids[learner.transform(posts(1, [0])).argmax()] == kept


def test_a_merge_by_hand_outlasts_youth():
    learner = feed(Learner(6, WORDS), posts(500, range(4)))
    gone, kept = topic_of(learner, 0), topic_of(learner, 1)
    learner.merge(gone, kept)
    feed(learner, posts(WARM + 3000, range(4), seed=1))
    assert learner.topic_ids[learner.transform(posts(1, [0])).argmax()] == kept


def test_seeded_topics_keep_their_ids_and_words():
    learner, groups = Learner(6, WORDS, half_life=3000), [[2 * SPAN + 30, 2 * SPAN + 31], [11 * SPAN]]
    learner.set_seeds(groups)
    feed(learner, posts(400, range(4)))
    assert topic_of(learner, 2) == 0
    feed(learner, sp.vstack([posts(4000, range(4), seed=1), posts(25_000, range(4, 9), seed=2)], "csr"))
    assert learner.topic_ids[:2].tolist() == [0, 1]
    for column, group in enumerate(groups):
        assert set(group) <= set(np.argsort(-learner.word_topic[:, column])[:10].tolist())


def test_the_watcher_reports_only_a_worse_fit():
    def reports(*levels):
        rng, watcher = np.random.default_rng(0), FitWatcher()
        batches = [rng.normal(level, 3, 12_000).astype(np.float32) for level in np.repeat(levels, 60)]
        return np.flatnonzero([watcher.worsened(batch) for batch in batches]).tolist()

    assert reports(-8, -8) == reports(-8, -7) == []
    assert reports(-8, -8.5)[0] == 60
