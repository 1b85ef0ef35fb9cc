import json
from contextlib import closing
from ipaddress import ip_address
from threading import Event

import pytest
from kafka import KafkaConsumer
from standardwebhooks import Webhook

from tests.support.receiver import receiving
from tests.support.servers import wait_until
from tests.support.streams import consuming
from topicstream.consumers.delivery.webhook import slack_message
from topicstream.store.addresses import allowed_networks, is_permitted
from topicstream.store.alerts import AlertFilter, save_watch
from topicstream.store.lease import Lease
from topicstream.store.stream import open_stream
from topicstream.store.subscriptions import Subscription, Subscriptions

SECRET = "whsec_" + "A" * 32
LOOPBACK = ("127.0.0.1",)
ALERT = {
    "kind": "words",
    "start": "2020-01-01T00:00:00Z",
    "recorded_at": "2999-01-01T00:00:00Z",
    "history": False,
    "topic": None,
    "entity": None,
    "words": ["recall"],
    "observed": 12.0,
    "expected": 0.5,
    "strength": 10,
    "examples": ["post/1"],
    "sources": ["forum"],
}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("topicstream.consumers.delivery.courier.FIRST_RETRY_SECONDS", 0.01)


def record(stream, *differences):
    first = stream.state.head().alerts + 1
    alerts = {id: ALERT | {"id": str(id)} | changes for id, changes in enumerate(differences, first)}
    with Lease(stream.state, "watcher").held(Event()) as lease:
        save_watch(stream.state, lease, None, alerts, batches=0, end_bytes=0, warm_percent=0)


def subscribe(stream, id, url, **conditions):
    Subscriptions(stream.state).add(Subscription(id=id, filter=AlertFilter(**conditions), url=url, secret=SECRET))


def outcomes(stream, id):
    return [(entry["outcome"], entry["detail"]) for entry in reversed(Subscriptions(stream.state).deliveries(id))]


def test_a_signed_webhook_is_retried_under_one_id_and_follows_no_redirect(stream):
    with receiving(500, 307) as receiver:
        subscribe(stream, "a", receiver.url)
        record(stream, {}, {})
        with consuming(stream, webhook_networks=LOOPBACK):
            wait_until(lambda: len(outcomes(stream, "a")) == 4)
    assert outcomes(stream, "a") == [("failed", "HTTP 500"), ("failed", "HTTP 307"), *[("delivered", "HTTP 200")] * 2]
    assert {path for path, _, _ in receiver.requests} == {"/hook"}
    assert [Webhook(SECRET).verify(body, headers)["data"]["id"] for _, headers, body in receiver.requests] == list(
        "1112"
    )
    assert len({headers["webhook-id"] for _, headers, _ in receiver.requests[:3]}) == 1


def test_a_dead_endpoint_delays_no_other_and_is_served_after_a_restart(stream):
    with receiving(None) as dead, receiving() as alive:
        subscribe(stream, "dead", dead.url)
        subscribe(stream, "alive", alive.url)
        record(stream, {}, {})
        with consuming(stream, webhook_networks=LOOPBACK):
            wait_until(lambda: len(outcomes(stream, "alive")) == 2 and dead.requests)
            assert outcomes(stream, "dead") == []
        with consuming(stream, webhook_networks=LOOPBACK):
            wait_until(lambda: len(dead.taken) == 2)
    assert len(alive.requests) == 2


def test_an_alert_that_is_always_refused_is_given_up_in_the_end(stream):
    with receiving(400) as receiver:
        subscribe(stream, "a", receiver.url)
        record(stream, {"recorded_at": "2020-01-01T00:00:00Z"}, {})
        with consuming(stream, webhook_networks=LOOPBACK):
            wait_until(lambda: len(outcomes(stream, "a")) == 2)
    assert [outcome for outcome, _ in outcomes(stream, "a")] == ["abandoned", "delivered"]


def test_filters_and_history(stream):
    cases = {
        "12345": {"history": True},
        "345": {},
        "3": {"kind": ["topic"], "topic": [7]},
        "4": {"entity": ["ford"], "source": ["cars", "bikes"]},
        "5": {"min_strength": 20},
    }
    record(stream, {})
    with receiving() as receiver:
        for id, conditions in cases.items():
            subscribe(stream, id, f"{receiver.url}/{id}", **conditions)
        record(
            stream,
            {"history": True},
            {"kind": "topic", "topic": 7},
            {"entity": "ford", "sources": ["cars"]},
            {"strength": 30},
        )
        with consuming(stream, webhook_networks=LOOPBACK):
            wait_until(lambda: set(Subscriptions(stream.state).served().values()) == {5})
    for id in cases:
        assert (
            "".join(json.loads(body)["data"]["id"] for path, _, body in receiver.taken if path == f"/hook/{id}") == id
        )


def test_a_private_address_is_not_reached_unless_the_operator_allows_it(stream):
    with receiving() as receiver:
        subscribe(stream, "a", receiver.url.replace("127.0.0.1", "localhost"))
        record(stream, {})
        with consuming(stream):
            assert "--allow-webhooks-to" in wait_until(lambda: outcomes(stream, "a"))[0][1]
        assert receiver.requests == []
        with consuming(stream, webhook_networks=LOOPBACK):
            assert wait_until(lambda: receiver.taken)[0][1]["host"].startswith("localhost:")


@pytest.mark.parametrize(
    ("address", "permitted"),
    [
        *(
            (address, False)
            for address in ("127.0.0.1", "0.0.0.0", "192.168.1.1", "169.254.0.9", "100.64.0.1", "224.0.0.1")
        ),
        *((address, False) for address in ("::1", "fd00::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::")),
        *((address, True) for address in ("93.184.215.14", "2606:2800::1", "10.1.2.3", "::ffff:10.1.2.3")),
    ],
)
def test_which_addresses_are_permitted(address, permitted):
    assert is_permitted(ip_address(address), allowed_networks("10.1.0.0/16")) == permitted


def test_users_text_stays_text_in_slack():
    message = slack_message(ALERT | {"kind": "topic", "label": "<!channel> {x}", "examples": ["<http://a|b>"]})
    assert "&lt;!channel&gt; {x}" in message["text"]
    assert "<" not in message["text"]


def test_alerts_reach_a_kafka_topic(on_kafka):
    with open_stream(on_kafka) as stream:
        topic = f"{on_kafka.stream}.alerts"
        Subscriptions(stream.state).add(Subscription(id="a", filter=AlertFilter(), kafka_topic=topic))
        record(stream, {}, {})
        with consuming(stream):
            wait_until(lambda: [outcome for outcome, _ in outcomes(stream, "a")].count("delivered") == 2)
    options = {"bootstrap_servers": on_kafka.kafka, "auto_offset_reset": "earliest", "consumer_timeout_ms": 30_000}
    with closing(KafkaConsumer(topic, **options)) as consumer:
        records = [next(consumer) for _ in range(2)]
    assert sorted((each.key, json.loads(each.value)["words"]) for each in records) == [
        (b"1", ["recall"]),
        (b"2", ["recall"]),
    ]
