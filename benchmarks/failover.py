"""How long after a consumer is killed or paused the other two have tagged, learned and archived new posts.

python -m benchmarks.failover
"""

import signal
import time
from contextlib import ExitStack

from benchmarks import common
from tests.support.forum import posts
from tests.support.servers import RedisServer
from tests.support.service import Consumer, Server


def main():
    with ExitStack() as stack:
        folder, broker = stack.enter_context(common.scratch()), stack.enter_context(common.broker())
        where = ["--data", folder, "--kafka", broker.address, "--redis", stack.enter_context(RedisServer(folder)).url]
        # The first to start holds every lease, and the next to wait gets some of them.
        consumers = [stack.enter_context(Consumer(folder / f"{number}.log", *where)) for number in range(3)]
        http, sent = stack.enter_context(Server(folder / "api.log", "api", *where)).http, 0
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            waits = []
            for consumer in consumers:
                time.sleep(3)  # the group settles
                consumer.process.send_signal(fault)
                start = time.perf_counter()
                sent += http.add(posts(300, first=sent))["accepted"]
                assert http.settle()["documents"] == sent
                waits.append(time.perf_counter() - start)
                consumer.kill()
                consumer.start().wait_until_ready()
            common.report(what=f"failover after {fault.name}", worst_seconds=max(waits))


if __name__ == "__main__":
    main()
