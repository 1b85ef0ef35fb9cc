"""When a follower should write."""

import time

from topicstream.store.state import Head

_LULL_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 30


class Lull:
    """Notices that the stream has paused: the moment to save, so that it can be reported idle."""

    def __init__(self) -> None:
        self._batches = -1
        self._since = 0.0

    def has_come(self, head: Head) -> bool:
        if head.batches != self._batches:
            self._batches, self._since = head.batches, time.monotonic()
        return not head.backlog and time.monotonic() - self._since >= _LULL_SECONDS

    @staticmethod
    def patience(*, unsaved: bool) -> float:
        """How long to wait for the next batch."""
        return _LULL_SECONDS if unsaved else 0.25


class Allowance:
    """Bytes that may be written: plenty at once, but little on average, or a slow stream would wear a disk out."""

    def __init__(self, *, burst: int, per_second: int) -> None:
        self._burst = burst
        self._per_second = per_second
        self._repaid_at = 0.0

    @property
    def left(self) -> bool:
        return self._repaid_at - time.monotonic() < self._burst / self._per_second

    def spend(self, size: int) -> None:
        """The debt is capped, so the wait after a huge write is bounded."""
        now = time.monotonic()
        self._repaid_at = min(
            max(self._repaid_at, now) + size / self._per_second,
            now + self._burst / self._per_second + _LONGEST_WAIT_SECONDS,
        )


class SavingAllowance(Allowance):
    """For a follower's whole state. A busy stream writes much anyway, and so earns its saves."""

    def __init__(self) -> None:
        super().__init__(burst=2048 * 2**20, per_second=4 * 2**20)

    def spend_on(self, size: int, *, journal_bytes: int) -> None:
        self.spend(max(0, size - 4 * journal_bytes))
