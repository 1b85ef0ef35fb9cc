import json
from dataclasses import replace

import numpy as np
import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.servers import RedisServer, free_port
from tests.support.streams import consuming, live_rows, send
from topicstream.errors import FormatError, InputError, TopicstreamError, UnavailableError
from topicstream.model.topic_model import TopicModel
from topicstream.settings import StoreSettings
from topicstream.store.models import Models
from topicstream.store.stream import open_stream


@pytest.fixture
def filled(stream):
    with consuming(stream) as settle:
        send(stream, posts(40))
        settle()
    return stream


def test_an_archive_is_never_paired_with_another_redis(filled, on_redis, tmp_path):
    with RedisServer(tmp_path / "other") as other, pytest.raises(InputError, match="another Redis"):
        open_stream(replace(on_redis, redis=other.url)).__enter__()
    with pytest.raises(InputError, match="--data"):
        open_stream(replace(on_redis, data=tmp_path / "elsewhere")).__enter__()
    assert len(live_rows(filled, "id")) == 40


def test_newer_formats_are_refused_by_name(stream, on_redis):
    marker = stream.archive.folder / "stream.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format": 2}))
    with pytest.raises(FormatError, match="has format 2"):
        open_stream(on_redis).__enter__()
    stream.state.call("HSET", stream.state.prefix + "about", "format", 3)
    with pytest.raises(FormatError, match="in format 3"):
        open_stream(on_redis).__enter__()


def test_a_missing_file_is_reported_rather_than_left_out(filled):
    next(filled.archive.folder.glob("documents/*.parquet")).unlink()
    with pytest.raises(FormatError, match="missing"):
        live_rows(filled, "id")


def test_a_model_passes_through_redis_in_blocks(stream, monkeypatch):
    monkeypatch.setattr("topicstream.store.arrays._BLOCK_BYTES", 512)
    model = TopicModel(4).fit([post["text"] for post in posts(200)])
    stream.models.publish_first(model, origin="test")
    stream.models.publish_first(TopicModel(2).fit(["too late, too late", "late again"]), origin="test")
    loaded = Models(stream.state).current(stream.state.head())
    assert loaded.version == 1
    assert np.array_equal(loaded.model.transform(list(SUBJECTS.values())), model.transform(list(SUBJECTS.values())))
    assert not stream.state.call("KEYS", stream.state.prefix + "draft*")


def test_failures_to_connect_name_the_server_but_not_the_password(tmp_path, monkeypatch):
    monkeypatch.setattr("topicstream.store.connect.CONNECT_SECONDS", 0)
    port = free_port()
    with pytest.raises(UnavailableError, match=f"Redis at 127.0.0.1:{port}") as unreachable:
        open_stream(StoreSettings(data=tmp_path, redis=f"redis://:hush@127.0.0.1:{port}")).__enter__()
    with (
        RedisServer(tmp_path, "--requirepass", "right") as server,
        pytest.raises(TopicstreamError, match="password") as wrong,
    ):
        open_stream(StoreSettings(data=tmp_path, redis=f"redis://:hush@127.0.0.1:{server.port}")).__enter__()
    assert "hush" not in f"{unreachable.value} {wrong.value}"
