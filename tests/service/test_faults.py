"""Faults at random moments in one ingest. Whatever was accepted must be counted and learned exactly once."""

import random
import time
from contextlib import ExitStack

import pytest

from tests.support.forum import write_lines
from tests.support.ingest import ingesting, wait_for_a_commit
from tests.support.servers import RedisServer, free_port
from tests.support.service import Consumer, Server, run


@pytest.mark.parametrize(
    ("log", "kills"),
    [
        ("redis", 3),
        pytest.param("redis", 30, marks=pytest.mark.slow),
        pytest.param("kafka", 30, marks=pytest.mark.slow),
    ],
)
def test_kills(tmp_path, new_broker, log, kills):
    rng, data = random.Random(kills), tmp_path / "data"
    with ExitStack() as stack:
        victims = [redis := stack.enter_context(RedisServer(tmp_path / "redis"))]
        where = ["--data", data, "--redis", redis.url]
        if log == "kafka":
            victims.append(broker := stack.enter_context(new_broker()))
            where += ["--kafka", broker.address]
        victims.append(consumer := stack.enter_context(Consumer(tmp_path / "consumer.log", *where, "--topics", 4)))
        victims.append(api := stack.enter_context(Server(tmp_path / "api.log", "api", *where, "--port", free_port())))

        with ingesting(api.http) as ingest:
            for victim in rng.sample((victims * kills)[:kills], kills):
                wait_for_a_commit(api.http, lambda: consumer.output)
                time.sleep(rng.uniform(0, 0.5))
                victim.kill()
                victim.start().wait_until_ready()

        before = ingest.assert_counted_once(api.http, data, redis.url)
        assert run("produce", write_lines(tmp_path / "again.jsonl", ingest.sent), *where).returncode == 0
        after = ingest.assert_counted_once(api.http, data, redis.url)
        assert after == before | {"duplicates": before["duplicates"] + len(ingest.sent)}
        assert "Traceback" not in consumer.log.read_text() + api.log.read_text()
