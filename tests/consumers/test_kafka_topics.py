"""Reading a company's own topics, written by any Kafka client."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from tests.support.forum import posts
from tests.support.servers import wait_until
from tests.support.streams import consuming, live_rows
from topicstream.errors import InputError
from topicstream.settings import ReadSettings
from topicstream.store.lookups import rejected_page
from topicstream.store.stream import open_stream


@pytest.fixture
def stream(on_kafka):
    with open_stream(on_kafka) as opened:
        yield opened


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as client:
        yield client


@pytest.fixture
def topic(on_kafka, admin):
    name = f"{on_kafka.stream}.forum"
    admin.create_topics({name: {"num_partitions": 2, "configs": {"retention.ms": "-1"}}}, wait_for_metadata=True)
    return name


@pytest.fixture
def publish(broker, topic):
    def send(values, *, key=None, partition=0, year=None, **options):
        stamp = year and int(datetime(year, 1, 1, tzinfo=UTC).timestamp() * 1000)
        with closing(KafkaProducer(bootstrap_servers=broker.address, **options)) as producer:
            for value in values:
                encoded = json.dumps(value).encode() if isinstance(value, dict) else value
                producer.send(topic, encoded, key, partition=partition, timestamp_ms=stamp)

    return send


def rejected(stream):
    return stream.query(lambda snapshot: rejected_page(snapshot, 0, 100))


def test_another_schema_with_bad_records_and_tombstones(stream, topic, publish):
    nested = [{"post": {"key": number, "body": post["text"]}} for number, post in enumerate(posts(40))]
    publish([*nested[:20], b"{broken", b"", b"\xff\xfe", b"topicstream parcel 1\njunk", *nested[20:]], year=2021)
    publish([None], key=b"7")
    publish([None], key=b"\xff")
    reading = ReadSettings(fields={"id": "post.key", "text": "post.body"}, id_prefix="site:")
    with consuming(stream, reading=reading, kafka_topics=(topic,)) as settle:
        head = settle()
    assert (head.documents, head.deleted, head.rejected) == (39, 1, 5)
    rows = live_rows(stream, "id", "time")
    assert [row["id"] for row in rows] == [f"site:{number}" for number in range(40) if number != 7]
    assert {row["time"].year for row in rows} == {2021}
    assert [(row["origin"], row["line"]) for row in rejected(stream)] == [
        (f"{topic}/0", at) for at in (20, 21, 22, 23, 45)
    ]


def test_every_codec(stream, topic, publish):
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        publish(posts(10, first=10 * number), partition=number % 2, compression_type=codec)
    with consuming(stream, kafka_topics=(topic,)) as settle:
        assert settle().documents == 40


@pytest.mark.parametrize(("start", "expected"), [("earliest", 35), ("latest", 5), ("2022-06-01", 25)])
def test_where_to_start(stream, topic, publish, start, expected):
    publish(posts(10), year=2021)
    publish(posts(20, first=10), year=2023)
    with consuming(stream, kafka_topics=(topic,), start=start) as settle:
        settle()
    publish(posts(5, first=30), partition=1)
    with consuming(stream, kafka_topics=(topic,), start=start) as settle:
        assert settle().documents == expected


def test_aborted_transactions_are_not_read_and_their_markers_leave_no_lag(stream, topic, broker):
    with closing(KafkaProducer(bootstrap_servers=broker.address, transactional_id=topic)) as producer:
        producer.init_transactions()
        for first, end in [(0, producer.commit_transaction), (5, producer.abort_transaction)]:
            producer.begin_transaction()
            for post in posts(5, first=first):
                producer.send(topic, json.dumps(post).encode(), partition=0)
            producer.flush()
            end()
    with consuming(stream, kafka_topics=(topic,)) as settle:
        wait_until(lambda: stream.state.numbers("offsets").get(f"{topic}/0") == 12)
        assert settle().documents == 5


def test_records_that_retention_took_are_reported(stream, topic, publish, admin):
    stream.log.follow([topic], "earliest")
    publish(posts(30))
    admin.delete_records({TopicPartition(topic, 0): 12})
    with consuming(stream, kafka_topics=(topic,)) as settle:
        assert settle().documents == 18
    assert "offsets 0 to 11" in rejected(stream)[0]["reason"]


def test_a_missing_topic_is_named(stream):
    with pytest.raises(InputError, match="no topic 'misspelt'"), consuming(stream, kafka_topics=("misspelt",)):
        pass


def test_two_consumers_share_the_partitions_and_count_a_repeated_id_once(stream, on_kafka, topic, publish):
    with (
        open_stream(on_kafka) as second,
        consuming(stream, kafka_topics=(topic,)) as settle,
        consuming(second, kafka_topics=(topic,)),
    ):
        owners = [f"{stream.state.prefix}owner:{topic}/{number}" for number in (0, 1)]
        wait_until(lambda: len(set(stream.state.call("MGET", *owners)) - {None}) == 2)
        for first in range(0, 600, 200):
            for partition in (0, 1):
                publish(posts(200, first=first), partition=partition)
        head = settle()
    assert (head.documents, head.duplicates, len(live_rows(stream, "id"))) == (600, 600, 600)
    assert stream.models.load_for_learning().documents == 600
