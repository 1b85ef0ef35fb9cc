"""The right to be the only one who does a job."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from topicstream.errors import UnavailableError
from topicstream.store.state import FencedError, State, script

# How long a paused holder keeps the lease. A dead one loses it at once, with its connection.
LEASE_SECONDS = 8

_TAKE = script(
    """
    local key = prefix .. 'owner:' .. ARGV[2]
    local holder = redis.call('GET', key)
    if holder and redis.call('PUBSUB', 'NUMSUB', holder)[2] > 0 then return 0 end
    redis.call('SET', key, ARGV[3], 'EX', ARGV[4])
    return 1
    """,
    flags="allow-oom",
)
_RENEW = script(
    "return owns(ARGV[2], ARGV[3]) and redis.call('EXPIRE', prefix .. 'owner:' .. ARGV[2], ARGV[4])", flags="allow-oom"
)


class StoppedError(Exception):
    """The process was asked to stop while a role was waiting."""


def new_token() -> str:
    return secrets.token_hex(12)


class Lease:
    """Scripts check the token with `owns`, so a holder that wakes from a pause can write nothing."""

    def __init__(self, state: State, name: str) -> None:
        self.name = name
        self.token = new_token()
        self._state = state
        self._ended = Event()

    @contextmanager
    def held(self, stop: Event) -> Iterator["Lease"]:
        """Waits for the lease, and renews it in the background."""
        with self._state.listening(self.token):
            while not self._state.run(_TAKE, self.name, self.token, LEASE_SECONDS):
                if stop.wait(0.25):
                    raise StoppedError
            renewer = Thread(target=self._keep, name=f"{self.name} lease", daemon=True)
            renewer.start()
            try:
                yield self
            finally:
                self._ended.set()
                renewer.join()

    def check(self) -> None:
        """Costs no round trip, so it may be a moment late."""
        self.require(not self._ended.is_set())

    def renew(self) -> None:
        self.require(self._state.run(_RENEW, self.name, self.token, LEASE_SECONDS))

    def require(self, still_held: object) -> None:
        if not still_held:
            raise FencedError(f"This process is no longer the {self.name}.")

    def _keep(self) -> None:
        with suppress(UnavailableError):
            while not self._ended.wait(LEASE_SECONDS / 4):
                self.renew()
        self._ended.set()
