"""An ingest of posts, edits and deletions that rides out faults, and the proof that each counted once."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event

import httpx

from tests.support.forum import posts
from tests.support.servers import wait_until
from tests.support.service import archived
from topicstream.settings import StoreSettings
from topicstream.store.stream import open_stream

BATCH = 200


@dataclass
class Ingest:
    sent: list = field(default_factory=list)  # as first sent
    live: dict = field(default_factory=dict)

    def run(self, http, enough, pause):
        while not enough.is_set():
            batch = posts(BATCH, first=len(self.sent))
            edit = batch[0] | {"text": "rook gambit", "time": "1999-01-01T00:00:00+00:00", "updated": "2024-01-01"}
            insist(http, "POST", "/v1/documents", json=batch)
            insist(http, "POST", "/v1/documents", json=edit)
            insist(http, "DELETE", f"/v1/documents/{batch[1]['id']}")
            self.sent += batch
            self.live |= {post["id"]: post for post in [edit, *batch[2:]]}
            enough.wait(pause)

    def assert_counted_once(self, http, data, redis):
        status, edits = http.settle(300), len(self.sent) // BATCH
        counters = [status[name] for name in ("documents", "replaced", "deleted", "rejected")]
        assert counters == [len(self.live), edits, edits, 0]
        days = {each["start"][:10]: each["documents"] for each in http.json("/v1/trends", interval="1d")["buckets"]}
        assert days == Counter(post["time"][:10] for post in self.live.values())
        rows = archived(data, "select documents.id, text from documents join tags using (position)")
        assert sorted(rows) == sorted((id, post["text"]) for id, post in self.live.items())
        with open_stream(StoreSettings(data=data, redis=redis)) as stream:
            # A version that its own batch replaced or deleted is never learned.
            assert stream.models.load_for_learning().documents == stream.state.head().rows
        return status


@contextmanager
def ingesting(http, *, pause=0.1):
    ingest, enough = Ingest(), Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ingest.run, http, enough, pause)
        try:
            yield ingest
        finally:
            enough.set()
        running.result()


def insist(http, method, path, **options):
    """Sends again until the answer is 202, as a producer must."""

    def accepted():
        with suppress(httpx.TransportError):
            return http.request(method, path, **options).status_code == 202

    wait_until(accepted, every=0.1, seconds=180)


def wait_for_a_commit(http, explain):
    """Only a fault in the midst of committing proves anything."""

    def documents():
        return wait_until(lambda: http.get("/v1/status").json().get("documents"), every=0.1, explain=explain)

    before = documents()
    wait_until(lambda: documents() > before, every=0.1, explain=explain)
