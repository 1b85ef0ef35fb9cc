"""Three consumers under every kind of fault. Whatever was accepted must be counted and learned exactly once."""

import random
import signal
import time
from contextlib import ExitStack
from threading import Timer

import pytest

from tests.support.ingest import ingesting, wait_for_a_commit
from tests.support.relay import Relay
from tests.support.servers import RedisServer, wait_until
from tests.support.service import Consumer, Server
from topicstream.store.lease import LEASE_SECONDS


@pytest.mark.slow
def test_three_consumers_under_a_hundred_faults(tmp_path, new_broker):
    rng, data = random.Random(0), tmp_path / "data"
    with ExitStack() as stack:
        redis, to_kafka = stack.enter_context(RedisServer(tmp_path / "redis")), stack.enter_context(Relay())
        broker = stack.enter_context(new_broker(advertised=to_kafka.address))
        to_kafka.upstream_port, to_redis = broker.port, stack.enter_context(Relay(redis.port))
        where = ["--data", data, "--redis", f"redis://{to_redis.address}", "--kafka", to_kafka.address]
        consumers = [stack.enter_context(Consumer(tmp_path / f"{n}.log", *where, "--topics", 4)) for n in range(3)]
        api = stack.enter_context(Server(tmp_path / "api.log", "api", *where))
        pauses = {}

        def awake():
            wait_until(lambda: sum(timer.is_alive() for timer in pauses.values()) < 2)
            chosen = rng.choice([each for each in consumers if each not in pauses or not pauses[each].is_alive()])
            return chosen.wait_until_ready()

        def kill():
            (consumer := awake()).kill()
            consumer.start()

        def pause():
            (consumer := awake()).process.send_signal(signal.SIGSTOP)
            pauses[consumer] = Timer(LEASE_SECONDS + rng.uniform(1, 4), consumer.process.send_signal, [signal.SIGCONT])
            pauses[consumer].start()

        def let_all_start():
            for consumer in consumers:  # one that loses a connection as it starts gives up, and says so
                consumer.wait_until_ready()

        def restart(server):
            let_all_start()
            server.kill()
            server.start().wait_until_ready()

        def lose_replies(relay):
            let_all_start()
            relay.replies_to_lose = rng.randint(1, 10)
            wait_until(lambda: relay.replies_to_lose <= 0)

        def logs():
            return "".join(process.log.read_text() for process in [*consumers, api])

        faults = [kill] * 25 + [pause] * 15 + [lambda: restart(redis)] * 14 + [lambda: restart(broker)] * 6
        faults += [lambda: lose_replies(to_redis)] * 25 + [lambda: lose_replies(to_kafka)] * 15
        with ingesting(api.http, pause=0.3) as ingest:
            for fault in rng.sample(faults, 100):
                wait_for_a_commit(api.http, logs)
                time.sleep(rng.uniform(0, 0.3))
                fault()
        for timer in pauses.values():
            timer.join()
        ingest.assert_counted_once(api.http, data, redis.url)
        assert "Traceback" not in logs()
        assert [consumer.process.poll() for consumer in consumers] == [None] * 3
