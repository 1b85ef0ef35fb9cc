"""When Redis or the disk is full, intake stops with a reason, and resumes by itself."""

import resource
import shutil
import sys

import pytest
import redis

from tests.support.forum import SUBJECTS, posts
from tests.support.servers import RedisServer, wait_until
from tests.support.service import Server
from tests.support.streams import consuming, send
from topicstream.errors import LogFullError
from topicstream.settings import StoreSettings
from topicstream.store.stream import open_stream


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("running")
    with (
        RedisServer(folder / "redis") as store,
        Server(folder / "log", "serve", "--data", folder, "--redis", store.url, "--topics", 4) as server,
    ):
        server.http.add(posts(200))
        server.http.settle()
        yield store, server


def test_a_full_redis(running):
    store, server = running
    before = server.http.settle()["documents"]
    with redis.Redis.from_url(store.url) as client:
        server.http.add(posts(2000, first=1000))
        client.config_set("maxmemory", 1)
        refusal = server.http.post("/v1/documents", json=posts(1, first=5000))
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        assert "maxmemory" in refusal.json()["detail"]
        assert "is full" in server.http.json("/v1/status")["problem"]
        client.config_set("maxmemory", 0)
    server.http.add(posts(1, first=5000))
    assert server.http.settle()["documents"] == before + 2001


def test_tagging_goes_on_while_redis_is_down(running):
    store, server = running
    server.http.settle()
    before = server.http.tags(SUBJECTS["chess"])
    store.kill()
    assert server.http.get("/readyz").status_code == 503
    assert server.http.tags(SUBJECTS["chess"]) == before
    store.start().wait_until_ready()
    assert server.http.settle()["problem"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
@pytest.mark.slow
def test_writes_that_fail_midway(running):
    _, server = running
    before, unlimited = server.http.settle()["documents"], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8000, unlimited[1]))
    server.http.add(posts(1000, first=10_000))
    wait_until(lambda: server.http.json("/v1/status")["documents"] == before + 1000)
    wait_until(lambda: "File too large" in server.output, explain=lambda: server.output)
    assert not server.http.idle_status()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    server.http.settle()
    assert server.http.trend_total() == before + 1000


def test_a_nearly_full_disk(tmp_path, monkeypatch, caplog):
    with open_stream(StoreSettings(data=tmp_path)) as stream:
        send(stream, posts(50))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: (10**12, 10**12, 10**6))
        with pytest.raises(LogFullError, match="disk"):
            stream.log.append(None, patience=0)
        with consuming(stream) as settle:
            wait_until(lambda: "is full" in caplog.text)
            assert stream.state.head().documents == 0
            monkeypatch.undo()
            assert settle().documents == 50
