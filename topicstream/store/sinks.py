"""How far each sink has come, which posts it must try again, and which it could not take."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import orjson

from topicstream.store.lease import Lease
from topicstream.store.state import Head, State, script

LAST_ATTEMPT = 16  # attempt n waits up to 2**n seconds, so a post is looked for during about a day
KEPT_FAILURES = 1000

_SAVE = script(
    f"""
    local name = ARGV[3]
    if not owns('sink:' .. name, ARGV[2]) then return false end
    local waiting, failures = prefix .. 'sink_waiting:' .. name, prefix .. 'sink_failures:' .. name
    redis.call('HSET', prefix .. 'sinks', name, ARGV[4])
    for at = 8, #ARGV do redis.call('ZREM', waiting, ARGV[at]) end
    if ARGV[6] ~= '' then redis.call('ZADD', waiting, ARGV[5], ARGV[6]) end
    for _, failure in ipairs(cjson.decode(ARGV[7])) do redis.call('LPUSH', failures, failure) end
    redis.call('LTRIM', failures, 0, {KEPT_FAILURES - 1})
    return 1
    """,
    flags="allow-oom",
)


@dataclass(frozen=True)
class Progress:
    rows: int = 0  # sent, up to this position
    deletions: int = 0
    retags: int = 0  # after a retag, the rows before `resend_end` are sent again
    resent: int = 0
    resend_end: int = 0
    sent: int = 0
    waiting: int = 0
    failed: int = 0
    problem: str | None = None

    def lag(self, head: Head) -> int:
        resend = self.resend_end - self.resent if self.retags == head.retags_done else self.rows
        return max(0, head.rows - self.rows) + max(0, head.deleted - self.deletions) + resend


@dataclass(frozen=True)
class Waiting:
    """Posts that were missing at the same attempt. Packed, each costs Redis about a byte."""

    attempt: int
    positions: np.ndarray
    members: Sequence[bytes] = ()

    def pack(self) -> bytes:
        gaps = np.diff(np.sort(self.positions), prepend=0).astype("<i8")
        return bytes([self.attempt]) + zlib.compress(gaps.tobytes()) if len(gaps) else b""

    @property
    def due(self) -> float:
        """Rounded, so that what is at one attempt falls due together and is joined."""
        return float((time.time() // 2**self.attempt + 1) * 2**self.attempt + self.attempt / 100)


class SinkRecord:
    def __init__(self, state: State, name: str) -> None:
        self._state = state
        self._name = name
        self._waiting = f"{state.prefix}sink_waiting:{name}"

    def progress(self) -> Progress:
        return Progress(**orjson.loads(self._state.call("HGET", self._state.prefix + "sinks", self._name) or "{}"))

    def save(
        self,
        lease: Lease,
        progress: Progress,
        *,
        done: Waiting | None = None,
        waiting: Waiting | None = None,
        failures: Sequence[tuple[str, str]] = (),
    ) -> None:
        now = datetime.now(UTC)
        listed = [
            orjson.dumps({"id": id, "time": now, "reason": reason[:500]}, option=orjson.OPT_UTC_Z).decode()
            for id, reason in failures[-KEPT_FAILURES:]
        ]
        again = (waiting.due, waiting.pack()) if waiting else (0, b"")
        arguments = (orjson.dumps(progress), *again, orjson.dumps(listed), *(done.members if done else ()))
        lease.require(self._state.run(_SAVE, lease.token, self._name, *arguments))

    def due(self, enough: int) -> Waiting | None:
        members = self._state.call("ZRANGE", self._waiting, 0, time.time(), "BYSCORE", "LIMIT", 0, 200)
        taken, parts = [], list[np.ndarray]()
        for member in members:
            if member[0] == members[0][0] and sum(map(len, parts)) < enough:
                taken.append(member)
                parts.append(np.cumsum(np.frombuffer(zlib.decompress(member[1:]), "<i8")))
        return Waiting(members[0][0], np.concatenate(parts), taken) if taken else None

    def has_room(self) -> bool:
        """Without room, the cursor waits for the missing posts to appear or to be given up."""
        return bool((self._state.call("MEMORY USAGE", self._waiting) or 0) < self._state.queue_bytes // 4)

    def failures(self) -> list[dict[str, Any]]:
        """Newest first."""
        key = f"{self._state.prefix}sink_failures:{self._name}"
        return list(map(orjson.loads, self._state.call("LRANGE", key, 0, -1)))


def all_progress(state: State) -> dict[str, Progress]:
    """Of the sinks that the consumer last to start was given."""
    return {name: SinkRecord(state, name).progress() for name in orjson.loads(state.fields("about").get("sinks", "[]"))}
