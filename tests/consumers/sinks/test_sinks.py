"""What every sink must do, and then what is particular to a search index."""

import base64
import json
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import pytest
import trustme
from kafka import KafkaConsumer, TopicPartition

from tests.support.forum import posts
from tests.support.opensearch import gate
from tests.support.servers import wait_until
from tests.support.streams import consuming, live_rows, send
from topicstream.consumers.sinks import follower
from topicstream.consumers.sinks.addressing import Addressing
from topicstream.errors import InputError
from topicstream.settings import IndexSettings, ReadSettings, SinkSettings
from topicstream.store.parcel import pack_deletions
from topicstream.store.requests import ask_for_retag
from topicstream.store.sinks import SinkRecord, all_progress
from topicstream.store.stream import open_stream


@dataclass
class Index:
    server: object
    name: str

    def create(self, **body):
        self.server.http.put(self.name, json=body).raise_for_status()
        return self

    def add(self, documents, routing=None):
        lines = [
            line
            for post in documents
            for line in ({"index": {"_id": post["id"]} | ({"routing": post[routing]} if routing else {})}, post)
        ]
        body, headers = "".join(json.dumps(line) + "\n" for line in lines), {"content-type": "application/x-ndjson"}
        assert not self.server.http.post(f"{self.name}/_bulk", content=body, headers=headers).json()["errors"]

    def sources(self):
        self.server.http.post(f"{self.name}/_refresh")
        hits = self.server.http.get(f"{self.name}/_search?size=10000").json()["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}

    def tags(self):
        return {id: source["topicstream"] for id, source in self.sources().items() if source.get("topicstream")}

    def settings(self, **changes):
        return SinkSettings(index=IndexSettings(**{"url": self.server.url, "index": self.name} | changes))


@dataclass
class Topic:
    broker: object
    name: str

    def add(self, _):
        pass

    def tags(self):
        with closing(KafkaConsumer(bootstrap_servers=self.broker.address, auto_offset_reset="earliest")) as consumer:
            consumer.assign(partitions := [TopicPartition(self.name, number) for number in range(3)])
            ends, latest = consumer.end_offsets(partitions), {}
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                latest |= {each.key.decode(): each.value for batch in consumer.poll(200).values() for each in batch}
        return {id: json.loads(value) for id, value in latest.items() if value}

    def settings(self):
        return SinkSettings(kafka_topic=self.name)


@pytest.fixture
def index(opensearch, on_redis):
    return Index(opensearch, on_redis.stream)


@pytest.fixture(params=["topic", "index"])
def stream_and_sink(request):
    if request.param == "index":
        yield request.getfixturevalue("stream"), request.getfixturevalue("index").create()
    else:
        with open_stream(settings := request.getfixturevalue("on_kafka")) as stream:
            yield stream, Topic(request.getfixturevalue("broker"), f"{settings.stream}-tagged")


def progress(stream):
    (only,) = all_progress(stream.state).values()
    return only


@contextmanager
def sinking(stream, sinks, **options):
    with consuming(stream, sinks=sinks, **options) as settle:

        def caught_up():
            head = settle()
            wait_until(lambda: not progress(stream).lag(head), explain=lambda: progress(stream))
            return progress(stream)

        yield caught_up


def assert_in_step(stream, sink):
    rows, tags = live_rows(stream, "id", "topics", "model_version"), sink.tags()
    assert {id: (each["topics"][0]["id"], each["model_version"]) for id, each in tags.items()} == {
        row["id"]: (row["topics"][0]["id"], row["model_version"]) for row in rows
    }
    return tags


def test_tags_edits_deletions_and_retags_reach_a_sink(stream_and_sink, monkeypatch):
    stream, sink = stream_and_sink
    monkeypatch.setattr(follower, "BATCH", 150)
    sink.add(posts(400))
    with consuming(stream) as settle:  # a sink that comes later gets these from the archive
        send(stream, posts(300))
        settle()
    with sinking(stream, sink.settings()) as caught_up:
        send(stream, posts(100, first=300))
        caught_up()
        before = assert_in_step(stream, sink)
        other = next(post for post in posts(20) if post["source"] != posts(1)[0]["source"])
        send(stream, [other | {"id": "post/0", "updated": "2024-01-01"}])
        stream.log.append(pack_deletions(["post/399", "never seen"]), patience=10)
        caught_up()
        after = assert_in_step(stream, sink)
        assert after["post/0"]["topics"][0]["id"] != before["post/0"]["topics"][0]["id"]
        assert "post/399" not in after

        stream.spam.mark([after["post/0"]["topics"][0]["id"]], spam=True)
        ask_for_retag(stream.state)
        assert caught_up().failed == 0
        assert (after["post/0"]["spam"], assert_in_step(stream, sink)["post/0"]["spam"]) == (
            0,
            pytest.approx(1, abs=0.1),
        )


def test_only_the_field_is_written_and_a_missing_post_is_retried_without_a_stub(stream, index):
    index.create().add(posts(50))
    with sinking(stream, index.settings(target="ml.tags")) as caught_up:
        send(stream, posts(60))
        assert caught_up().waiting >= 10
        assert len(index.sources()) == 50
        index.add(posts(10, first=50))
        wait_until(lambda: not progress(stream).waiting)
    sources = index.sources()
    assert all(
        set(source.pop("ml")["tags"]) == {"topics", "entities", "spam", "model_version"} for source in sources.values()
    )
    assert sources == {post["id"]: post for post in posts(60)}


def test_a_post_that_never_appears_is_reported(stream, index, monkeypatch):
    monkeypatch.setattr(follower, "LAST_ATTEMPT", 0)
    index.create().add(posts(49))
    with sinking(stream, index.settings()):
        send(stream, posts(50))
        wait_until(lambda: progress(stream).failed and not progress(stream).waiting)
    (name,) = all_progress(stream.state)
    assert {failure["id"] for failure in SinkRecord(stream.state, name).failures()} == {"post/49"}


def test_ids_routing_and_indices_follow_templates_even_for_a_deletion(stream, opensearch, index):
    yearly = Index(opensearch, f"{index.name}-2020")
    yearly.create(settings={"number_of_shards": 4}, mappings={"_routing": {"required": True}})
    yearly.add([post | {"id": f"n{number}"} for number, post in enumerate(posts(40))], routing="thread")
    settings = index.settings(index=index.name + "-{time:%Y}", id="n{metadata.number}", routing="{thread}")
    documents = [post | {"number": number} for number, post in enumerate(posts(40))]
    odd = [{"id": "bare", "text": "rotor", "time": "2020-01-01"}, documents[0] | {"id": "old", "time": "1999-01-01"}]
    with sinking(stream, settings) as caught_up:
        send(stream, documents + odd)
        caught_up()
        stream.log.append(pack_deletions(["post/7"]), patience=10)
        caught_up()
    assert set(yearly.tags()) == {f"n{number}" for number in range(40)} - {"n7"}
    assert opensearch.http.head(f"{index.name}-1999").status_code == 404
    (name,) = all_progress(stream.state)
    assert {each["reason"] for each in SinkRecord(stream.state, name).failures()} == {"the post has no metadata.number"}


def test_an_item_that_the_index_refuses_is_reported_and_a_blocked_index_is_waited_for(stream, index):
    index.create(mappings={"properties": {"topicstream": {"properties": {"entities": {"type": "long"}}}}}).add(
        posts(30)
    )
    index.server.http.put(f"{index.name}/_settings", json={"index.blocks.write": True}).raise_for_status()
    with sinking(stream, index.settings()) as caught_up:
        send(stream, [posts(1)[0] | {"entities": ["ford"]}, *posts(29, first=1)])
        assert "cluster_block_exception" in wait_until(lambda: progress(stream).problem)
        index.server.http.put(f"{index.name}/_settings", json={"index.blocks.write": False}).raise_for_status()
        assert caught_up().problem is None
    (name,) = all_progress(stream.state)
    failures = SinkRecord(stream.state, name).failures()
    assert {(each["id"], each["reason"].partition(":")[0]) for each in failures} == {
        ("post/0", "mapper_parsing_exception")
    }
    assert len(index.tags()) == 29


def test_a_sink_that_is_down_holds_nothing_in_redis_and_catches_up(stream, index, tmp_path):
    authority, password = trustme.CA(), "p@ss/word"
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    index.create().add(posts(300))
    with gate(index.server.http, authority, "Basic " + base64.b64encode(f"me:{password}".encode()).decode()) as front:
        with sinking(stream, index.settings(url=front.url, ca_file=ca_file)):
            send(stream, posts(10))
            assert "password" in wait_until(lambda: progress(stream).problem)
        front.open = False
        url = front.url.replace("//", f"//me:{quote(password, safe='')}@")
        with sinking(stream, index.settings(url=url, ca_file=ca_file)) as caught_up:
            send(stream, posts(290, first=10))
            wait_until(lambda: (head := stream.state.head()).documents == 300 and head.settled)
            wait_until(lambda: "503" in progress(stream).problem)
            assert stream.state.head().journal_bytes == 0
            front.open = True
            caught_up()
    assert_in_step(stream, index)
    assert "word" not in str(all_progress(stream.state))


def test_a_missing_index_is_not_created(stream, index):
    with sinking(stream, index.settings()):
        send(stream, posts(10))
        assert "--sink-index" in wait_until(lambda: progress(stream).problem)
    assert index.server.http.head(index.name).status_code == 404


def test_the_id_prefix_is_no_part_of_an_address():
    addressing = Addressing.from_settings(IndexSettings(url="", index="posts", routing="{thread}"), "site:")
    assert addressing.of({"id": "site:1", "thread": "site:9"}) == {"_index": "posts", "_id": "1", "routing": "9"}


@pytest.mark.parametrize("template", ["id", "{text}", "{id", "{}"])
def test_a_bad_template_is_refused(template):
    with pytest.raises(InputError):
        Addressing.from_settings(IndexSettings(url="", index="posts", id=template), ReadSettings.id_prefix)
