"""A stream's live state in Redis: the connection, the counters and cursors, and what all scripts share."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from topicstream.errors import InputError, LogFullError, TopicstreamError, UnavailableError

Result = TypeVar("Result")

FORMAT = 1  # of everything in Redis and in the archive
CONNECT_SECONDS = 8  # a server that was started at the same moment may not be listening yet
QUEUE_BYTES = 256 * 2**20

_PREAMBLE = """
local prefix = ARGV[1]
local head = prefix .. 'head'
local function number(field) return tonumber(redis.call('HGET', head, field) or 0) end
local function owns(name, token) return redis.call('GET', prefix .. 'owner:' .. name) == token end
local function changed()
  redis.call('XADD', prefix .. 'changes', 'MAXLEN', 1, redis.call('HINCRBY', head, 'change', 1) .. '-0', '', '')
end
local function trim_journal()
  local through = math.min(number('learned'), number('archived'), number('watched'))
  for batch = number('trimmed') + 1, through do redis.call('UNLINK', prefix .. 'journal:' .. batch) end
  redis.call('HSET', head, 'trimmed', through)
end
"""


class FencedError(UnavailableError):
    """Another process has taken this work over. The role starts again from what Redis holds."""


@dataclass(frozen=True)
class Head:
    """The stream's numbers at one moment."""

    change: int = 0  # grows whenever another of these changes
    # How every record ended
    documents: int = 0
    duplicates: int = 0
    replaced: int = 0
    deleted: int = 0
    filtered: int = 0
    rejected: int = 0
    # The journal's end
    batches: int = 0
    rows: int = 0
    bytes: int = 0
    backlog: int = 0  # 1 if more was waiting in the log at the last commit
    # Each follower's saved cursor, as a batch number and as the journal's bytes up to there
    learned: int = 0
    learned_bytes: int = 0
    archived: int = 0
    archived_bytes: int = 0
    watched: int = 0
    watched_bytes: int = 0
    trimmed: int = 0
    learning_bytes: int = 0  # how far the learner has come in memory
    model_version: int = 0
    model_time: int = 0  # when it was published, by Redis's clock
    manifest_version: int = 0
    entities_version: int = 0
    spam_version: int = 0
    watch_version: int = 0
    watch_time: int = 0
    watch_percent: int = 0  # of the watcher's warm-up
    alerts: int = 0
    unerased: int = 0  # replaced or deleted rows that are still in the archive's files
    edits_asked: int = 0
    edits_done: int = 0
    retags_asked: int = 0
    retags_done: int = 0
    retag_version: int = 0  # from the last request on, no batch has tags of an older model
    retag_batches: int = 0  # the journal's end at that request
    ids: int = 0
    id_splits: int = 0

    @property
    def settled(self) -> bool:
        """Whether the followers have nothing left to do."""
        waiting = self.edits_asked - self.edits_done + self.retags_asked - self.retags_done + self.unerased
        return self.learned == self.archived == self.watched == self.batches and not waiting

    @property
    def journal_bytes(self) -> int:
        return self.bytes - min(self.learned_bytes, self.archived_bytes, self.watched_bytes)


def script(body: str, *, flags: str = "") -> str:
    """A script for `State.run`. Its own arguments start at ARGV[2].

    Redis rolls nothing back, so a script checks everything before its first write. The header makes a full
    Redis refuse it whole, unless `flags` has allow-oom.
    """
    return f"#!lua flags={flags}\n{_PREAMBLE}\n{body}"


class State:
    """A failure to reach Redis is an `UnavailableError`. Nothing is retried: a lost reply may hide a write."""

    def __init__(self, url: str, stream: str) -> None:
        self.prefix = f"{stream}:"
        try:
            parts = urlsplit(url)
            self._address = parts.netloc.rpartition("@")[2] or parts.path  # never the password
            self._client = redis.Redis.from_url(
                url, retry=Retry(NoBackoff(), 0), socket_timeout=30, socket_connect_timeout=5, protocol=2
            )
        except ValueError as error:
            raise InputError(f"--redis is not an address such as redis://localhost:6379: {error}") from None

    def patiently(self, action: Callable[[], Result], seconds: float) -> Result:
        """Rides out an outage. The action must be safe to repeat."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return action()
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError as error:
            raise TopicstreamError(f"Redis at {self._address} refused the password in --redis: {error}") from None
        except redis.OutOfMemoryError:
            raise self._full() from None
        except redis.RedisError as error:
            raise UnavailableError(f"Cannot use Redis at {self._address}: {error}") from None

    def _full(self) -> LogFullError:
        return LogFullError(f"Redis at {self._address} is full. Intake resumes once it has room: raise its maxmemory.")

    def require_room(self) -> None:
        self.run(script("return 1"))

    def call(self, *command: Any) -> Any:
        with self._reaching():
            return self._client.execute_command(*command)

    def run(self, source: str, *arguments: Any, after: Sequence[Any] = ()) -> Any:
        """Runs a script. A command in `after` goes first, in the same transaction: Lua would copy its large values."""
        command = ("EVAL", source, 0, self.prefix, *arguments)
        if not after:
            return self.call(*command)
        with self._reaching(), self._client.pipeline() as transaction:
            transaction.execute_command(*after)
            transaction.execute_command(*command)
            return transaction.execute()[-1]

    def fields(self, name: str) -> dict[str, str]:
        return {key.decode(): value.decode() for key, value in self.call("HGETALL", self.prefix + name).items()}

    def numbers(self, name: str) -> dict[str, int]:
        return {key: int(value) for key, value in self.fields(name).items()}

    def head(self) -> Head:
        return Head(**self.numbers("head"))

    def wait(self, seen: Head, seconds: float) -> Head:
        """The head, as soon as it differs from `seen` or the time is up."""
        self.call("XREAD", "BLOCK", max(1, int(seconds * 1000)), "STREAMS", self.prefix + "changes", seen.change)
        return self.head()

    @contextmanager
    def listening(self, channel: str) -> Iterator[None]:
        """Stays subscribed, which tells others that this process is alive."""
        with self._reaching():
            subscription = self._client.pubsub()
        with subscription:
            with self._reaching():
                subscription.subscribe(channel)
                subscription.get_message(timeout=5)
            yield

    @cached_property
    def queue_bytes(self) -> int:
        """The most that the log or the journal may hold. A full Redis would refuse the commit that drains them."""
        limit = self.call("INFO", "memory").get("maxmemory")
        return min(QUEUE_BYTES, limit // 4) if limit else QUEUE_BYTES
