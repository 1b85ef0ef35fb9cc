"""How soon `serve` is ready, and how soon a post's tags can be read at 100 posts a second, from an empty stream on.

    python -m benchmarks.latency posts.jsonl.gz

A post's time runs from just before its own POST until a GET gives it.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np

from benchmarks import common

PER_SECOND = 100


def wait_for_tags(http, line):
    start, path = time.perf_counter(), f"/v1/documents/{quote(json.loads(line)['id'])}"
    if not http.post("/v1/documents", content=line).json()["accepted"]:
        return np.nan
    time.sleep(0.02)
    while http.get(path).status_code == 404:
        time.sleep(0.05)
    return time.perf_counter() - start


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--seconds", type=int, default=30)
    asked = parser.parse_args()
    lines = common.read_lines(asked.corpus)[: PER_SECOND * asked.seconds]
    with common.broker() as broker:
        for what, kafka in {"embedded": None, "kafka": broker}.items():
            start = time.perf_counter()
            with common.service("--topics", asked.topics, kafka=kafka) as server, ThreadPoolExecutor(100) as pool:
                server.http.json("/readyz")
                ready, start, waits = time.perf_counter() - start, time.perf_counter(), []
                for number, line in enumerate(lines):
                    time.sleep(max(0, start + number / PER_SECOND - time.perf_counter()))
                    waits.append(pool.submit(wait_for_tags, server.http, line))
                p50, p99, worst = np.nanquantile([wait.result() for wait in waits], [0.5, 0.99, 1])
            common.report(what=what, ready_seconds=ready, p50=p50, p99=p99, worst=worst)


if __name__ == "__main__":
    main()
