"""topicstream as its users run it: a command, and HTTP."""

import re
import subprocess
import sys
from contextlib import suppress

import duckdb
import httpx

from tests.support.servers import Process, wait_until

COMMAND = [sys.executable, "-m", "topicstream"]


def run(*arguments, **options):
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


class Consumer(Process):
    def __init__(self, log, *arguments, **options):
        super().__init__([*COMMAND, "consume", *arguments], log, **options)

    def is_ready(self):
        return "Consuming" in self.output


class Client(httpx.Client):
    def json(self, path, **params):
        reply = self.get(path, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def add(self, documents):
        reply = self.post("/v1/documents", json=documents)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def idle_status(self):
        with suppress(httpx.TransportError):
            status = self.get("/v1/status").json()
            return status if status.get("idle") else None

    def settle(self, seconds=120):
        """The status, once the service is idle."""
        return wait_until(self.idle_status, seconds=seconds, explain=lambda: self.get("/v1/status").text)

    def tags(self, text):
        return self.post("/v1/tag", json={"texts": [text]}).json()["results"][0]["topics"]

    def trend_total(self, field="documents", **params):
        trend = self.json("/v1/trends", **params)
        return sum(bucket[field] for bucket in trend["buckets"]) + trend["undated"][field]


class Server(Process):
    """`serve`, `api` or `demo`."""

    def __init__(self, log, *arguments, program=COMMAND, **options):
        super().__init__([*program, *arguments, *([] if "--port" in arguments else ["--port", 0])], log, **options)
        self.http = Client(timeout=60)

    def __exit__(self, *_):
        self.http.close()
        self.kill()
        assert "Traceback" not in self.output, self.output

    def is_ready(self):
        if found := re.search(r'Serving on ([^\s"]+)["\n]', self.output):
            self.http.base_url = found[1]
        return found


def archived(data, sql, stream="topicstream"):
    """Queries the archive as the manual shows, with a table for each of its folders."""
    with duckdb.connect() as database:
        for table in re.findall(r"(?:from|join) (documents|tags|rejected)\b", sql):
            database.read_parquet(f"{data}/archive/{stream}/{table}/*.parquet").create_view(table)
        return database.sql(sql).fetchall()
