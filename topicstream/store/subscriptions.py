"""Who wants which alerts, how far each has been served, and how the last deliveries went."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from topicstream.errors import InputError, NotFoundError
from topicstream.store.alerts import AlertFilter
from topicstream.store.lease import Lease
from topicstream.store.state import State, script

MAX_SUBSCRIPTIONS = 500
KEPT_DELIVERIES = 1000

_ADD = script(f"""
    if redis.call('HLEN', prefix .. 'subscriptions') >= {MAX_SUBSCRIPTIONS} then return false end
    redis.call('HSET', prefix .. 'subscriptions', ARGV[2], ARGV[3])
    redis.call('HSET', prefix .. 'served', ARGV[2], ARGV[4] == '1' and 0 or number('alerts'))
    return 1
""")
_REMOVE = script(
    """
    redis.call('HDEL', prefix .. 'served', ARGV[2])
    redis.call('UNLINK', prefix .. 'deliveries:' .. ARGV[2])
    return redis.call('HDEL', prefix .. 'subscriptions', ARGV[2])
    """,
    flags="allow-oom",
)
_RECORD = script(
    f"""
    if not owns('courier', ARGV[2]) then return false end
    if redis.call('HEXISTS', prefix .. 'served', ARGV[3]) == 0 then return 1 end
    redis.call('HSET', prefix .. 'served', ARGV[3], ARGV[4])
    if ARGV[5] then
      redis.call('HINCRBY', prefix .. 'measures', 'deliveries:' .. cjson.decode(ARGV[5]).outcome, 1)
      redis.call('LPUSH', prefix .. 'deliveries:' .. ARGV[3], ARGV[5])
      redis.call('LTRIM', prefix .. 'deliveries:' .. ARGV[3], 0, {KEPT_DELIVERIES - 1})
    end
    return 1
    """,
    flags="allow-oom",
)


@dataclass(frozen=True, kw_only=True)
class Subscription:
    """To a webhook or to a Kafka topic."""

    id: str
    filter: AlertFilter
    url: str | None = None
    format: Literal["json", "slack"] = "json"
    secret: str | None = field(default=None, repr=False)
    kafka_topic: str | None = None


class Subscriptions:
    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, subscription: Subscription) -> None:
        """It is served the alerts raised from now on; if it asks for history, the earlier ones too."""
        if not self._state.run(_ADD, subscription.id, orjson.dumps(subscription), int(subscription.filter.history)):
            raise InputError(f"A stream has at most {MAX_SUBSCRIPTIONS} subscriptions. Delete one first.")

    def remove(self, id: str) -> None:
        if not self._state.run(_REMOVE, id):
            raise _missing(id)

    def all(self) -> dict[str, Subscription]:
        stored = map(orjson.loads, self._state.fields("subscriptions").values())
        return {entry["id"]: Subscription(**entry | {"filter": AlertFilter(**entry["filter"])}) for entry in stored}

    def get(self, id: str) -> Subscription:
        if subscription := self.all().get(id):
            return subscription
        raise _missing(id)

    def served(self) -> dict[str, int]:
        """For each subscription, the last alert that is dealt with."""
        return self._state.numbers("served")

    def record(self, lease: Lease, id: str, served: int, delivery: dict[str, Any] | None = None) -> None:
        logged = [orjson.dumps(delivery, option=orjson.OPT_UTC_Z)] if delivery else []
        lease.require(self._state.run(_RECORD, lease.token, id, served, *logged))

    def deliveries(self, id: str) -> list[dict[str, Any]]:
        """Newest first."""
        return list(map(orjson.loads, self._state.call("LRANGE", f"{self._state.prefix}deliveries:{id}", 0, -1)))


def _missing(id: str) -> NotFoundError:
    return NotFoundError(f"There is no subscription {id!r}.")
