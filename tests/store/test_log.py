"""One contract for both logs, and then what is particular to each."""

from threading import Event

import pytest

from tests.support.forum import posts
from tests.support.servers import RedisServer, wait_until
from tests.support.streams import READING, consuming, parcel_of, send
from topicstream.consumers.intake import unpack
from topicstream.errors import InputError, LogFullError, UnavailableError
from topicstream.settings import StoreSettings
from topicstream.store.stream import open_stream


@pytest.fixture
def stream(on_either_log):
    with open_stream(on_either_log) as opened:
        yield opened


def read(stream, count):
    rows = []
    with stream.log.reading(Event()) as reader:

        def enough():
            for delivery in reader.poll(0.1):
                rows.extend(unpack(delivery, READING).parcel.to_pylist())
            return len(rows) >= count

        wait_until(enough)
    return rows


def test_records_of_one_id_keep_their_order(stream):
    for version in range(3):
        send(stream, [{"id": str(id), "text": f"version {version}"} for id in range(20)])
    rows = read(stream, 60)
    for id in range(20):
        assert [row["text"] for row in rows if row["id"] == str(id)] == ["version 0", "version 1", "version 2"]


def test_what_is_not_committed_is_read_again(stream):
    send(stream, posts(30))
    assert {row["id"] for row in read(stream, 30)} == {row["id"] for row in read(stream, 30)}
    assert stream.log.lag() > 0


def test_what_is_committed_is_not_read_again(stream):
    send(stream, posts(30))
    with consuming(stream) as settle:
        settle()
    send(stream, posts(1, first=30))
    assert [row["id"] for row in read(stream, 1)] == ["post/30"]


def test_the_largest_document_passes(stream):
    text = " ".join(f"{number * 2654435761 % 2**32:x}" for number in range(900_000))
    send(stream, [{"id": "large", "text": text}])
    assert read(stream, 1)[0]["text"] == text


def test_a_redis_log_fills_well_before_redis_does_and_drains(tmp_path):
    with (
        RedisServer(tmp_path, "--maxmemory", "16mb") as server,
        open_stream(StoreSettings(data=tmp_path, redis=server.url)) as stream,
    ):
        sent = 0
        with pytest.raises(LogFullError, match="4 MB"):
            while sent < 200_000:
                send(stream, posts(1000, first=sent))
                sent += 1000
        with consuming(stream) as settle:
            assert settle().documents == sent
        send(stream, posts(1))


def test_an_append_whose_reply_is_lost_is_not_made_twice(on_redis, monkeypatch):
    with open_stream(on_redis) as stream:
        real, replies = stream.state.run, []

        def losing_the_first_reply(*arguments):
            replies.append(real(*arguments))
            if len(replies) == 1:
                raise UnavailableError("lost")
            return replies[-1]

        monkeypatch.setattr(stream.state, "run", losing_the_first_reply)
        stream.log.append(parcel_of(posts(5)), patience=10)
        assert (len(replies), stream.log.lag()) == (2, 5)


def test_roles_cannot_disagree_about_the_log(on_redis, on_kafka):
    with open_stream(on_redis) as plain, open_stream(on_kafka) as with_kafka:
        send(plain, posts(3))
        with pytest.raises(InputError, match="3 records wait"), consuming(with_kafka):
            pass
        with consuming(plain) as settle:
            settle()
        with consuming(with_kafka), pytest.raises(InputError, match="--kafka"):
            send(plain, posts(3))
