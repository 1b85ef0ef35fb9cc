"""The alerts that have been raised, numbered in order, and saved together with the watcher's state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from topicstream.store import arrays
from topicstream.store.lease import Lease
from topicstream.store.state import Head, State, script

Record = dict[str, Any]  # an alert as the API gives it

KEPT_ALERTS = 100_000
_PAGE = 500

_SAVE = script(
    arrays.LUA
    + f"local kept = {KEPT_ALERTS}"
    + """
    if not owns('watcher', ARGV[2]) then redis.call('UNLINK', ARGV[3]) return false end
    if ARGV[4] ~= '0' and not flip('watch', ARGV[3], ARGV[4]) then return false end
    redis.call('HSET', head, 'watched', ARGV[5], 'watched_bytes', ARGV[6], 'watch_percent', ARGV[7])
    for at = 8, #ARGV, 2 do
      local id, last = tonumber(ARGV[at]), number('alerts')
      if id > last - kept then redis.call('HSET', prefix .. 'alerts', id, ARGV[at + 1]) end
      if id > last then
        redis.call('HSET', head, 'alerts', id)
        redis.call('HDEL', prefix .. 'alerts', id - kept)
      end
    end
    trim_journal()
    changed()
    return 1
    """,
    flags="allow-oom",
)


@dataclass(frozen=True, kw_only=True)
class AlertFilter:
    """An alert must meet every condition that is given. A list is met by any of its items."""

    kind: Sequence[str] = ()
    topic: Sequence[int] = ()
    entity: Sequence[str] = ()
    source: Sequence[str] = ()
    min_strength: float = 0
    history: bool = False  # also those about times long past

    def admits(self, alert: Record, redirects: Mapping[int, int]) -> bool:
        topics = [redirects.get(id, id) for id in self.topic]
        return (
            (not self.kind or alert["kind"] in self.kind)
            and (not topics or redirects.get(alert["topic"], alert["topic"]) in topics)
            and (not self.entity or alert["entity"] in self.entity)
            and (not self.source or not set(self.source).isdisjoint(alert["sources"]))
            and alert["strength"] >= self.min_strength
            and (self.history or not alert["history"])
        )


def save_watch(
    state: State,
    lease: Lease,
    watch: Mapping[str, np.ndarray] | None,
    alerts: Mapping[int, Record],
    *,
    batches: int,
    end_bytes: int,
    warm_percent: int,
) -> None:
    """One transaction, so that a crash neither loses an alert nor raises it again under another id."""
    draft = arrays.write_draft(state, watch) if watch else ("", 0)
    records = (part for id in sorted(alerts) for part in (id, orjson.dumps(alerts[id], option=orjson.OPT_UTC_Z)))
    lease.require(state.run(_SAVE, lease.token, *draft, batches, end_bytes, warm_percent, *records))


def kept_ids(head: Head) -> range:
    return range(max(1, head.alerts - KEPT_ALERTS + 1), head.alerts + 1)


def ids_after(head: Head, last_seen: int) -> range:
    return range(max(kept_ids(head).start, last_seen + 1), head.alerts + 1)


def read_alerts(state: State, ids: range) -> Iterator[Record]:
    for start in range(0, len(ids), _PAGE):
        yield from map(
            orjson.loads, filter(None, state.call("HMGET", state.prefix + "alerts", *ids[start : start + _PAGE]))
        )
