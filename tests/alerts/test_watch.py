from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest

from tests.alerts.tagged import MODEL, VOCABULARY, Forum, alerts_of, hour, in_order
from topicstream.alerts import _memory
from topicstream.alerts.watch import UNMEASURED, Watch
from topicstream.errors import FormatError
from topicstream.intervals import Interval

NEWS = ("recall", "airbag", "inflator")
HOUR = Interval.parse("1h")


@pytest.fixture
def forum():
    return Forum()


def of_kind(alerts, kind):
    return [alert for alert in alerts if alert.kind == kind]


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_stream_raises_nothing(seed):
    assert alerts_of(Forum(seed).usual(0, 300)) == []


def test_words_that_rise_together_make_one_alert_with_a_start_and_an_end(forum):
    burst = forum.posts(45, 100, 103, saying=NEWS)
    (alert,) = alerts_of(in_order(forum.usual(0, 130), burst))
    assert (alert.kind, set(alert.words), alert.start, alert.end) == ("words", set(NEWS), hour(100), hour(103))
    assert 43 <= alert.observed <= 45
    assert alert.expected < 1
    assert alert.examples
    assert set(alert.examples) <= {post["id"] for post in burst}
    assert alert.sources == ("forum",)


def test_a_large_spike_is_raised_before_its_bucket_closes(forum):
    (alert,) = alerts_of(forum.usual(0, 100), forum.posts(12, 100, 100.2, saying=NEWS))
    assert hour(100) <= alert.raised_at < hour(100.2)
    assert alert.end is None


def test_two_stories_make_two_alerts(forum):
    stories = forum.posts(20, 100, 101, saying=NEWS), forum.posts(20, 100.01, 101, saying=("flood", "levee"))
    alerts = alerts_of(in_order(forum.usual(0, 110), *stories))
    assert sorted(sorted(alert.words) for alert in alerts) == [sorted(NEWS), ["flood", "levee"]]


def test_a_stray_mention_does_not_move_the_start(forum):
    story = forum.posts(1, 80, 81, saying=NEWS) + forum.posts(12, 100, 103, saying=NEWS)
    (alert,) = alerts_of(in_order(forum.usual(0, 110), story))
    assert alert.start == hour(100)


def test_a_rise_too_slow_for_any_one_bucket(forum):
    (alert,) = alerts_of(in_order(forum.usual(0, 200), forum.posts(20, 150, 190, saying=NEWS)))
    assert alert.start == hour(150) < hour(155) < alert.raised_at


def test_a_topic_spike(forum):
    alerts = alerts_of(in_order(forum.usual(0, 110), forum.posts(120, 100, 103, topic=3, mentions=[])))
    (alert,) = of_kind(alerts, "topic")
    assert (alert.topic, alert.start) == (3, hour(100))
    assert set(alert.words) <= set(VOCABULARY[3])


def test_an_entity_spike_also_tells_of_its_name(forum):
    spike = forum.posts(40, 100, 102, mentions=["car3"], saying=["car3"])
    alerts = alerts_of(in_order(forum.usual(0, 110), spike))
    (alert,) = of_kind(alerts, "entity")
    assert not of_kind(alerts, "words")
    assert (alert.kind, alert.entity, alert.words[0]) == ("entity", "car3", "car3")


def test_an_entity_within_a_topic_though_its_own_count_is_steady(forum):
    posts = forum.usual(0, 300)
    for at in range(4000, len(posts)):
        if posts[at]["mentions"] == ["car3"]:
            posts[at] = forum.post(at / 20, topic=5, mentions=["car3"])
    alerts = alerts_of(posts, model=replace(MODEL, topic_of=lambda word: 5))
    assert [(alert.kind, alert.entity, alert.topic) for alert in alerts] == [("entity_topic", "car3", 5)]


def test_complaints_that_share_a_word_but_no_topic(forum):
    usual = in_order(forum.usual(0, 250), forum.posts(150, 0, 250, saying=["brakes"]))
    complaints = [forum.post(200 + 2 * at, mentions=["car3"], saying=["brakes"[: 5 + at % 2]]) for at in range(12)]
    (alert,) = alerts_of(in_order(usual, complaints))
    assert (alert.kind, alert.entity, alert.topic, alert.words[0][:5]) == ("entity_topic", "car3", 7, "brake")
    assert hour(190) <= alert.start <= hour(204) < alert.raised_at <= hour(222) < alert.end


def test_a_change_of_the_model_is_no_spike(forum):
    watch, retagged = Watch(HOUR), forum.usual(150, 250)
    for post in retagged:
        if post["mentions"] == ["car3"] or post["topics"][0]["id"] in (1, 2, 3):
            post["topics"] = [{"id": 0, "weight": 1.0}]
    alerts_of(forum.usual(0, 150), watch=watch)
    assert alerts_of(retagged, watch=Watch.from_arrays(watch.to_arrays())) != []
    assert alerts_of(retagged, watch=watch, model=replace(MODEL, changes=3)) == []


def test_one_busy_thread_is_no_spike(forum):
    thread = forum.posts(200, 100, 103, saying=NEWS, topic=3, mentions=["car3"], thread="hot")
    assert alerts_of(in_order(forum.usual(0, 110), thread)) == []


@pytest.mark.parametrize("signed", [False, True])
def test_a_repeated_post_is_no_spike(forum, signed):
    post = forum.post(100, saying=NEWS, mentions=["car3"])
    copies = [post | {"id": f"copy/{at}", "time": hour(100 + at / 100)} for at in range(200)]
    if signed:
        copies = [copy | {"words": [*post["words"], copy["id"]], "counts": [*post["counts"], 1]} for copy in copies]
    assert alerts_of(in_order(forum.usual(0, 110), copies)) == []


def test_a_feed_that_resumes_with_its_backlog_is_no_spike(forum):
    assert alerts_of(forum.usual(0, 100), forum.posts(2000, 200, 201), forum.usual(201, 220)) == []


def test_nor_is_one_source_that_resumes_or_joins(forum):
    def boats(first, last, source):
        return forum.posts(5 * (last - first), first, last, topic=9, source=source)

    resumed = in_order(forum.usual(0, 320), boats(0, 50, "boats"), boats(300, 320, "boats"))
    assert alerts_of(resumed) == []
    assert alerts_of(in_order(forum.usual(0, 150), boats(100, 150, "boats"))) == []
    assert alerts_of(in_order(forum.usual(0, 150), boats(100, 150, "forum"))) != []


def test_late_documents_raise_nothing(forum):
    assert alerts_of(forum.usual(0, 100), forum.posts(60, 70, 71, saying=NEWS), forum.usual(100, 110)) == []


@pytest.mark.parametrize("year", [2099, 2023, 1400])
def test_one_stray_date_disturbs_nothing(forum, year):
    posts = in_order(forum.usual(0, 130), forum.posts(30, 100, 101, saying=NEWS))
    stray = forum.post(0, time=datetime(year, 1, 1, tzinfo=UTC))
    (alert,) = alerts_of(posts[:1500], [stray], posts[1500:])
    assert (alert.start, alert.end) == (hour(100), hour(101))


@pytest.mark.parametrize(("bucket", "period", "length"), [("1h", 24, 1), ("1d", 168, 24)])
def test_a_daily_or_weekly_rhythm_is_learned(forum, bucket, period, length):
    def show(first):
        return forum.posts(25, first, first + length, saying=["tonight"])

    end = 12 * period
    posts = in_order(forum.posts(end * 20 // length, 0, end), *map(show, range(5 * length, end, period)))
    off_beat = end - period + 2 * length
    alerts = alerts_of(in_order(posts, show(off_beat), show(off_beat)), watch=Watch(Interval.parse(bucket)))
    assert [alert.start for alert in alerts if alert.start > hour(4 * period)] == [hour(off_beat)]


def test_a_new_topic_is_news_only_with_new_words(forum):
    model = replace(MODEL, births=[9], changes=1)
    usual = forum.usual(0, 130)
    (alert,) = of_kind(alerts_of(in_order(usual, forum.posts(100, 100, 110, topic=9)), model=model), "new_topic")
    assert (alert.topic, alert.words) == (9, tuple(VOCABULARY[9][:10]))
    renamed = [post | {"topics": [{"id": 9, "weight": 1.0}]} for post in forum.posts(30, 100, 130, topic=2)]
    assert alerts_of(in_order(usual, renamed), model=replace(model, top_words=lambda _: VOCABULARY[2][:10])) == []


def test_drift_of_the_whole_stream(forum):
    after = [post for topic in range(8, 12) for post in forum.posts(2500, 600, 1100, topic=topic)]
    (alert,) = of_kind(alerts_of(forum.usual(0, 600), in_order(after)), "drift")
    assert hour(570) <= alert.start <= hour(660)
    assert alert.topic in range(8, 12)


def test_warm_up_is_visible_and_quiet(forum):
    watch = Watch(HOUR)
    assert alerts_of(in_order(forum.usual(0, 12), forum.posts(30, 5, 6, saying=NEWS)), watch=watch) == []
    assert 0.4 < watch.warm_up < 0.6
    alerts_of(forum.usual(12, 30), watch=watch)
    assert not watch.warming_up


def test_neither_batches_nor_restarts_change_an_alert(forum):
    burst = forum.posts(90, 100, 104, saying=NEWS, topic=3, mentions=["car3"])
    posts = in_order(forum.usual(0, 130), burst)
    whole, watch, told = alerts_of(posts), Watch(HOUR), {}
    cuts = [0, 1000, 2003, 2010, 2050, 2200, len(posts)]
    for first, last in pairwise(cuts):
        told |= {alert.id: alert for alert in alerts_of(posts[first:last], watch=watch)}
        watch = Watch.from_arrays(watch.to_arrays())
    assert {alert.kind for alert in whole} >= {"words", "entity", "entity_topic"}
    assert list(told.values()) == whole


def test_memory_is_bounded_and_a_spike_still_shows(forum, monkeypatch):
    monkeypatch.setattr(_memory, "CAPACITY", 2**14)
    posts = [forum.post(at / 20, saying=[f"once{at}x{n}" for n in range(8)]) for at in range(4000)]
    watch = Watch(HOUR)
    (alert,) = alerts_of(in_order(posts, forum.posts(30, 190, 191, saying=NEWS)), watch=watch)
    assert set(alert.words) == set(NEWS)
    assert len(watch.to_arrays()["keys"]) < 2**14


def test_a_newer_or_damaged_state_is_refused():
    arrays = Watch(HOUR).to_arrays()
    with pytest.raises(FormatError, match="format 99"):
        Watch.from_arrays(arrays | {"notes": np.frombuffer(b'{"format": 99}', np.uint8)})
    with pytest.raises(FormatError, match="damaged"):
        Watch.from_arrays({"notes": arrays["notes"]})


def test_an_entity_within_the_topic_named_after_it_is_told_only_as_the_entity(forum):
    posts = in_order(forum.usual(0, 130), forum.posts(14, 100, 101, topic=3, mentions=["car3"]))
    model = replace(MODEL, topic_of=lambda word: None)
    named = replace(model, top_words=lambda topic: ["car3"] * (topic == 3) + MODEL.top_words(topic))
    assert "entity_topic" in {alert.kind for alert in alerts_of(posts, model=model)}
    assert "entity_topic" not in {alert.kind for alert in alerts_of(posts, model=named)}


def test_the_end_of_the_documents_that_the_model_began_with_is_no_drift(forum):
    def drifts(coverage):
        posts = [*forum.posts(12_000, 0, 600, coverage=coverage), *forum.posts(10_000, 600, 1100, coverage=0.85)]
        return of_kind(alerts_of(posts), "drift")

    assert (len(drifts(0.95)), len(drifts(UNMEASURED))) == (1, 0)
