import json
from contextlib import contextmanager

import pytest
from standardwebhooks import Webhook

from tests.support.forum import burst, ending_now, posts
from tests.support.receiver import receiving
from tests.support.servers import free_port, wait_until
from tests.support.service import Server
from topicstream.api.alerts import AlertList

STORY = ending_now(
    [
        *posts(2501),
        *burst(40, after=2500, words="flood levee sandbag"),
        *posts(500, first=2501),
        *burst(40, after=3000),
        *posts(3, first=3001),
        *burst(40, after=3003, words="eclipse corona totality"),
    ]
)


@contextmanager
def listening(http, **options):
    with http.stream("GET", "/v1/alerts/stream", **options) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        yield (json.loads(line.removeprefix("data: ")) for line in reply.iter_lines() if line.startswith("data: "))


def test_an_alert_reaches_each_kind_of_subscriber_under_one_id_across_kill_9(tmp_path):
    arguments = ["serve", "--data", tmp_path, "--topics", 4, "--port", free_port(), "--allow-webhooks-to", "127.0.0.1"]
    with Server(tmp_path / "log", *arguments) as server, receiving(None) as receiver:
        http = server.http
        assert http.settle()["alerts_warm_up"] == 0
        created = http.post("/v1/subscriptions", json={"url": receiver.url, "kind": ["words"]}).json()
        with listening(http, params={"kind": "words"}) as live:
            http.add(STORY[:-43])
            recall = next(live)
        assert "takata" in recall["words"]
        wait_until(lambda: receiver.requests)
        server.kill()
        server.start().wait_until_ready()
        http.add(STORY[-43:])
        assert http.settle()["alerts_warm_up"] == 1

        reply = http.get("/v1/alerts", params={"kind": "words"})
        flood, again, eclipse = listed = AlertList.model_validate_json(reply.content, extra="forbid").alerts
        assert [alert.history for alert in listed] == [True, False, False]
        assert (again.id, http.json(f"/v1/alerts/{flood.id}")["words"]) == (recall["id"], flood.words)
        with listening(http, params={"kind": "words"}, headers={"Last-Event-ID": recall["id"]}) as resumed:
            assert next(resumed)["id"] == eclipse.id
        with listening(http, params={"kind": "words", "history": True}) as everything:
            assert next(everything)["id"] == flood.id

        wait_until(lambda: len(http.json(f"/v1/subscriptions/{created['id']}/deliveries")["deliveries"]) == 2)
        verified = [
            Webhook(created["secret"]).verify(body, headers)["data"]["id"] for _, headers, body in receiver.requests
        ]
        assert verified == [again.id, again.id, eclipse.id]

        newest = http.json("/v1/alerts", kind="words", order="newest", limit=2)
        rest = http.json("/v1/alerts", kind="words", order="newest", cursor=newest["next"])
        preview = http.post("/v1/subscriptions/preview", json={"kind": ["words"]}).json()
        assert newest["alerts"] + rest["alerts"] == preview["alerts"] == reply.json()["alerts"][::-1]

        (shown,) = http.json("/v1/subscriptions")["subscriptions"]
        assert shown | {"secret": created["secret"]} == created
        assert "/hook" not in shown["url"]
        assert [http.delete(f"/v1/subscriptions/{shown['id']}").status_code for _ in range(2)] == [204, 404]
        with listening(http):
            assert server.terminate() == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "either"),
        ({"url": "http://127.0.0.1:1/"}, "--allow-webhooks-to 127.0.0.1"),
        ({"url": "file:///tmp/x"}, "url"),
        ({"kafka_topic": "alerts"}, "--kafka"),
        ({"kafka_topic": "alerts", "kinds": ["topic"]}, "kinds"),
    ],
)
def test_a_subscription_that_cannot_work_is_refused(http, body, cause):
    assert cause in http.post("/v1/subscriptions", json=body).json()["detail"]
    assert http.json("/v1/subscriptions")["subscriptions"] == []
