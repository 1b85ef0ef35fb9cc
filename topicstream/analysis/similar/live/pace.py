"""Makes indexing give way to ingestion."""

import time
from threading import Event

from topicstream.store.lease import StoppedError
from topicstream.store.state import State

BUSY_REST = 30  # times as long as the last piece of work took
BUSY_ROWS_A_SECOND = 5000
_LOOK_SECONDS = 0.25
_CALM_SECONDS = 1  # longer than the gaps between a busy tagger's commits


class Pace:
    def __init__(self, state: State, stop: Event) -> None:
        self._state, self._stop = state, stop
        self._looked_at, self._rows = time.monotonic(), state.head().rows
        self._busy_until = 0.0
        self.begin()

    def begin(self) -> None:
        """A piece of work starts now."""
        self._began = time.monotonic()

    def give_way(self) -> None:
        """Rests while documents pour in, but not for ever: deletions must reach the files."""
        until = time.monotonic() + BUSY_REST * (time.monotonic() - self._began)
        while self._is_busy() and (left := until - time.monotonic()) > 0:
            if self._stop.wait(min(left, _LOOK_SECONDS)):
                break
        if self._stop.is_set():
            raise StoppedError
        self.begin()

    def _is_busy(self) -> bool:
        now, head = time.monotonic(), self._state.head()
        arrived, seconds = head.rows - self._rows, max(now - self._looked_at, _LOOK_SECONDS)
        if arrived > BUSY_ROWS_A_SECOND * seconds or (arrived and head.backlog):
            self._busy_until = now + _CALM_SECONDS
        self._looked_at, self._rows = now, head.rows
        return now < self._busy_until
