import pytest

from tests.support.forum import burst, ending_now, posts
from tests.support.streams import consuming, send
from topicstream import TopicModel
from topicstream.consumers.watcher import model_view
from topicstream.store.alerts import kept_ids, read_alerts
from topicstream.store.stream import open_stream
from topicstream.text.entities.hierarchy import Entity
from topicstream.text.entities.matcher import EntityMatcher

QUIET = 3000
STORY = [*posts(QUIET + 1), *burst(40, after=QUIET), *posts(500, first=QUIET + 1)]


def alerts(stream):
    return list(read_alerts(stream.state, kept_ids(stream.state.head())))


def bursts(stream):
    return [alert for alert in alerts(stream) if "takata" in alert["words"] and alert["kind"] == "words"]


def test_a_backfill_over_any_log_records_one_alert_as_history(on_either_log):
    with open_stream(on_either_log) as stream:
        for first in range(0, len(STORY), 900):
            send(stream, STORY[first : first + 900])
        with consuming(stream) as settle:
            assert settle().watch_percent == 100
        (alert,) = bursts(stream)
    assert alert["history"]
    assert alert["start"] <= alert["raised_at"] <= "2020-01-21T20:01:00Z" < alert["end"]
    assert alert["observed"] >= 30
    assert all(id.startswith("burst/") for id in alert["examples"])


def test_an_episode_keeps_its_id_across_a_restart(stream):
    story = ending_now(STORY[: QUIET + 41])
    with consuming(stream) as settle:
        send(stream, story[:-20])
        settle()
    (early,) = bursts(stream)
    with consuming(stream) as settle:
        send(stream, story[-20:])
        settle()
    (later,) = bursts(stream)
    assert (later["id"], later["history"], later["end"]) == (early["id"], False, None)
    assert later["observed"] > early["observed"]


def test_what_the_watch_is_told_of_words():
    model = TopicModel(4).fit([post["text"] for post in posts(200)])
    view = model_view(model, EntityMatcher([Entity("q1", "F-250 Super Duty", aliases=("Bigfoot",))]), 0, lambda: model)
    assert {"rotor", "caliper", "pedal"} & set(view.top_words(view.topic_of("brake")))
    assert view.topic_of("zeppelin") is None
    assert all(map(view.is_name, ["f250", "f-250", "super duty", "bigfoot"]))
    assert not view.is_name("brake")


@pytest.mark.parametrize("kind", ["late", "spam", "edits"])
def test_what_raises_no_alert(stream, kind):
    with consuming(stream) as settle:
        send(stream, posts(QUIET + 1))
        settle()
        extra = burst(40, after=1000 if kind == "late" else QUIET)
        if kind == "spam":
            stream.spam.mark(stream.models.last.model.topic_ids_.tolist(), spam=True)
        if kind == "edits":
            extra = [post | {"id": f"post/{at}", "updated": "2024-01-01"} for at, post in enumerate(extra)]
        send(stream, extra)
        settle()
    assert alerts(stream) == []
