"""kill -9 at random moments in one ingest. Whatever was accepted must be counted and learned exactly once."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event

import httpx
import pytest

from tests.support.forum import posts, write_lines
from tests.support.servers import RedisServer, free_port, wait_until
from tests.support.service import Consumer, Server, archived, run
from topicstream.settings import StoreSettings
from topicstream.store.stream import open_stream


def insist(request):
    """Sends again until the answer is 202, as a producer must."""

    def accepted():
        with suppress(httpx.TransportError):
            return request().status_code == 202

    wait_until(accepted, every=0.1, seconds=180)


def ingest(http, enough):
    """Returns the documents as first sent, and the live ones by id."""
    sent, live = [], {}
    while not enough.is_set():
        batch = posts(200, first=len(sent))
        insist(lambda batch=batch: http.post("/v1/documents", json=batch))
        sent += batch
        live |= {post["id"]: post for post in batch}
        edit = batch[0] | {"text": "rook gambit", "time": "1999-01-01T00:00:00+00:00", "updated": "2024-01-01"}
        insist(lambda edit=edit: http.post("/v1/documents", json=edit))
        insist(lambda batch=batch: http.delete(f"/v1/documents/{batch[1]['id']}"))
        live[edit["id"]] = edit
        del live[batch[1]["id"]]
        enough.wait(0.1)
    return sent, live


@pytest.mark.parametrize(
    ("log", "kills"),
    [
        ("redis", 6),
        pytest.param("redis", 30, marks=pytest.mark.slow),
        pytest.param("kafka", 30, marks=pytest.mark.slow),
    ],
)
def test_exactly_once(tmp_path, new_broker, log, kills):
    rng, data = random.Random(kills), tmp_path / "data"
    with ExitStack() as stack:
        victims = [redis := stack.enter_context(RedisServer(tmp_path / "redis"))]
        where = ["--data", data, "--redis", redis.url]
        if log == "kafka":
            victims.append(broker := stack.enter_context(new_broker()))
            where += ["--kafka", broker.address]
        victims.append(consumer := stack.enter_context(Consumer(tmp_path / "consumer.log", *where, "--topics", 4)))
        victims.append(api := stack.enter_context(Server(tmp_path / "api.log", "api", *where, "--port", free_port())))

        with ThreadPoolExecutor(1) as pool:
            ingesting = pool.submit(ingest, api.http, enough := Event())
            try:
                for victim in rng.sample((victims * kills)[:kills], kills):
                    # Only a kill in the midst of committing proves anything.
                    committed = documents(api)
                    wait_until(lambda committed=committed: documents(api) > committed, explain=lambda: consumer.output)
                    time.sleep(rng.uniform(0, 0.5))
                    victim.kill()
                    victim.start().wait_until_ready()
            finally:
                enough.set()
            sent, live = ingesting.result()

        def assert_counted_once():
            status, edits = api.http.settle(), len(sent) // 200
            assert [status[name] for name in ("documents", "replaced", "deleted", "rejected")] == [
                len(live),
                edits,
                edits,
                0,
            ]
            days = {
                bucket["start"][:10]: bucket["documents"]
                for bucket in api.http.json("/v1/trends", interval="1d")["buckets"]
            }
            assert days == Counter(post["time"][:10] for post in live.values())
            rows = archived(data, "select documents.id, text from documents join tags using (position)")
            assert sorted(rows) == sorted((id, post["text"]) for id, post in live.items())
            with open_stream(StoreSettings(data=data, redis=redis.url)) as stream:
                # A version that its own batch replaced or deleted is never learned.
                assert stream.models.load_for_learning().documents == stream.state.head().rows
            return status

        before = assert_counted_once()
        assert run("produce", write_lines(tmp_path / "again.jsonl", sent), *where).returncode == 0
        assert assert_counted_once() == before | {"duplicates": before["duplicates"] + len(sent)}
        assert "Traceback" not in consumer.log.read_text() + api.log.read_text()


def documents(api):
    return wait_until(lambda: api.http.get("/v1/status").json().get("documents"))
