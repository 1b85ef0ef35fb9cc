"""The log as one Redis stream. An offset counts documents, and an entry's id is the offset at its end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, local
from typing import NamedTuple

import pyarrow as pa

from topicstream.errors import InputError, LogFullError
from topicstream.store import parcel as parcels
from topicstream.store.disk import require_room
from topicstream.store.lease import Lease, new_token
from topicstream.store.log import Delivery, Span
from topicstream.store.state import State, script

PARTITION = "log"
_DOCUMENTS_PER_POLL = 4000

_APPEND = script("""
    local log, sender, serial = prefix .. 'log', prefix .. 'sender:' .. ARGV[2], ARGV[3]
    if redis.call('GET', sender) == serial then return 'ok' end
    if redis.call('HGET', prefix .. 'about', 'log') == 'kafka' then return 'kafka' end
    if (redis.call('MEMORY', 'USAGE', log, 'SAMPLES', 0) or 0) > tonumber(ARGV[4]) then return 'full' end
    redis.call('XADD', log, redis.call('INCRBY', prefix .. 'log_end', ARGV[5]) .. '-0', 'parcel', ARGV[6])
    redis.call('SET', sender, serial, 'EX', 600)
    return 'ok'
""")
_TRIM = script(
    """
    local offset = tonumber(redis.call('HGET', prefix .. 'offsets', ARGV[2]) or 0)
    redis.call('XTRIM', prefix .. 'log', 'MINID', offset + 1)
    return {offset, tonumber(redis.call('GET', prefix .. 'log_end') or 0)}
    """,
    flags="allow-oom",
)


class _Entry(NamedTuple):
    offset: int
    value: bytes
    timestamp: int = 0
    key: None = None


class _Sender(local):
    """Numbers one thread's appends, so that a repeat after a lost reply adds nothing."""

    def __init__(self) -> None:
        self.name = new_token()
        self.serial = 0


class RedisLog:
    def __init__(self, state: State, folder: Path | None = None) -> None:
        """`folder` is where the server keeps its data, if that is on this machine."""
        self._state = state
        self._folder = folder
        self._sender = _Sender()

    def append(self, parcel: pa.Table, *, patience: float) -> None:
        if self._folder:
            require_room(self._folder)
        self._sender.serial += 1
        value = parcels.encode(parcel)
        state, sender = self._state, self._sender
        answer = state.patiently(
            lambda: state.run(_APPEND, sender.name, sender.serial, state.queue_bytes, len(parcel), value), patience
        )
        if answer == b"full":
            raise LogFullError(
                f"The log is full, at {state.queue_bytes >> 20} MB. It takes more once a consumer has caught up."
            )
        if answer == b"kafka":
            raise InputError("This stream's consumer reads from Kafka. Give the same --kafka here.")

    def lag(self) -> int:
        end = int(self._state.call("GET", self._state.prefix + "log_end") or 0)
        return max(0, end - self._state.numbers("offsets").get(PARTITION, 0))

    @contextmanager
    def reading(self, stop: Event) -> Iterator["_Reader"]:
        with Lease(self._state, PARTITION).held(stop) as lease:
            yield _Reader(self._state, lease)

    def close(self) -> None:
        """The connection belongs to the state."""


class _Reader:
    def __init__(self, state: State, lease: Lease) -> None:
        self._state = state
        self._lease = lease
        self._offset: int = state.run(_TRIM, PARTITION)[0]

    def poll(self, seconds: float) -> list[Delivery]:
        self._lease.check()
        start, key = self._offset, self._state.prefix + "log"
        reply = self._state.call("XREAD", "COUNT", 1, "BLOCK", max(1, int(seconds * 1000)), "STREAMS", key, start)
        _, log_end = self._state.run(_TRIM, PARTITION)
        if not reply:
            return []
        entries = reply[0][1]
        if _end(entries[0][0]) < min(log_end, start + _DOCUMENTS_PER_POLL):
            entries += self._state.call("XRANGE", key, b"(" + entries[0][0], start + _DOCUMENTS_PER_POLL)
        records = []
        for entry_id, fields in entries:
            records.append(_Entry(self._offset, fields[b"parcel"]))
            self._offset = _end(entry_id)
        return [Delivery(Span(PARTITION, self._lease.token, start, self._offset, self._offset < log_end), records)]


def _end(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
