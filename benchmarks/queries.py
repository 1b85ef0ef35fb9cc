"""How long each route behind the page takes on a large stream, while it ingests.

    python -m benchmarks.queries CORPUS --documents 1000000 --topics 200

The corpus is repeated under new ids. The service is then restarted, so that `first_ms` is of a process that has read
nothing yet; the routes are asked in the order in which a person comes to them. `median_ms` and `slowest_ms` are of
further clicks, each on another topic. --pause 0 leaves the service no time to read ahead after the first view.
"""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from threading import Event
from urllib.parse import quote

from benchmarks import common
from tests.support.service import Client, Server

ENTITIES = 500  # made-up ones, mentioned by every fifth document


def repeated(lines):
    for copy in count():
        for number, line in enumerate(lines):
            record = json.loads(line)
            record |= {"id": f"{copy}/{number}", "thread": f"{copy}/{record.get('thread', number // 20)}"}
            yield record | ({} if number % 5 else {"entities": [f"entity{number // 5 % ENTITIES}"]})


def ingest(address, records, rate, stop):
    with Client(base_url=address, timeout=60) as http:
        start, sent = time.perf_counter(), 0
        while not stop.wait(max(0, start + sent / rate - time.perf_counter())):
            sent += http.add(list(islice(records, max(1, rate // 10))))["accepted"]
        return sent / (time.perf_counter() - start)


def timed(http, seconds, name, path, **params):
    start = time.perf_counter()
    reply = http.get(f"/v1/{path}", params=params).raise_for_status()
    seconds.setdefault(name, []).append(time.perf_counter() - start)
    return reply.json()


def explore(http, clicks, pause):
    seconds = {}

    def get(name, path=None, **params):
        return timed(http, seconds, name, path or name, **params)

    for click in range(clicks + 1):
        stars, interval = get("galaxy")["topics"], get("corpus")["interval"]
        time.sleep(0 if click else pause)
        star, other = (stars[at * len(stars) // (clicks + 2)] for at in (click, click + 1))
        for route in ("words", "distances", "sources", "lineage"):
            get(route, f"topics/{star['id']}/{route}")
        get("trends", topic=star["id"], interval=interval)
        get("word-trends", topic=star["id"], word=star["words"][:5], interval=interval)
        get("entities", topic=star["id"])
        get("ranking of two", "ranking", topic=[star["id"], other["id"]])
        for best in get("ranking", topic=star["id"])["documents"][:1]:
            thread = get("document", f"documents/{quote(best['id'])}")["thread"]
            get("explanation", f"explanations/{quote(best['id'])}")
            get("thread", f"threads/{quote(thread)}")
        get("search/topics", word=star["words"][0])
        get("entity", f"entities/entity{click}")
        get("trends/movers", interval=interval)
        get("anomalies")
    return seconds


def main():
    parser = common.arguments(__doc__)
    parser.set_defaults(topics=200)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--rate", type=int, default=2000, help="documents a second that arrive meanwhile")
    parser.add_argument("--clicks", type=int, default=10)
    parser.add_argument("--pause", type=float, default=3, help="seconds between the first view and the first click")
    given = parser.parse_args()
    records = repeated(common.read_lines(given.corpus))
    with common.scratch() as folder:
        with (folder / "posts.jsonl").open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in islice(records, given.documents))
        serve = ["serve", "--data", folder / "data", "--topics", given.topics]
        with Server(folder / "filling.log", *serve, folder / "posts.jsonl") as server:
            common.seconds_until_idle(server, given.documents, 0)
        with Server(folder / "log", *serve) as server, ThreadPoolExecutor(1) as pool:
            ingesting = pool.submit(ingest, server.http.base_url, records, given.rate, stop := Event())
            try:
                seconds = explore(server.http, given.clicks, given.pause)
            finally:
                stop.set()
            common.report(documents=given.documents, topics=given.topics, ingested_a_second=ingesting.result())
    for route, (first, *later) in seconds.items():
        median, slowest = statistics.median(later or [first]), max(later or [first])
        common.report(route=route, first_ms=1000 * first, median_ms=1000 * median, slowest_ms=1000 * slowest)


if __name__ == "__main__":
    main()
