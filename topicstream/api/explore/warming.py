"""Reads ahead what the page's next clicks will need."""

import logging
import time
from collections.abc import Iterator
from itertools import accumulate
from threading import Lock, Thread

from topicstream.api.context import Context
from topicstream.errors import TopicstreamError
from topicstream.store.anomalies import Misfits
from topicstream.store.parts import SHELF_BYTES, Sized, parts_of
from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Rows, Wholes, mentions, thread_keys, topic_weights
from topicstream.store.word_trends import INDEX_BYTES, word_index

logger = logging.getLogger(__name__)

_AWAKE_SECONDS = 60  # after the map was last asked for; a service that nobody explores spends nothing on this
_REST_SECONDS = 0.5


class Warmer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._until = 0.0
        self._running = Lock()

    def wake(self) -> None:
        self._until = time.monotonic() + _AWAKE_SECONDS
        if self._running.acquire(blocking=False):
            # No daemon: the process would abort if it ended while this thread was inside Arrow.
            Thread(target=self._run, name="warmer", daemon=False).start()

    def _run(self) -> None:
        try:
            while time.monotonic() < self._until and not self._context.closing.is_set():
                self._context.stream.query(self._warm)
                self._context.closing.wait(_REST_SECONDS)
        except TopicstreamError as error:  # the next question will meet it too, and answer with it
            logger.debug("Stopped reading ahead: %s", error)
        finally:
            self._running.release()

    def _warm(self, snapshot: Snapshot) -> None:
        """Goes from the newest part back, and a question from the oldest on, so the two share the work.

        The tail is left out, since its summaries would soon be made again as a segment's.
        """
        parts = [part for part in reversed(parts_of(snapshot)) if part.archived]
        settings = self._context.last_model().model.settings
        for make in (topic_weights, Rows.of, Wholes.of, mentions):
            self._fill((part.summary(make) for part in parts), SHELF_BYTES)
        self._fill((word_index(part, settings) for part in parts), INDEX_BYTES)
        for later in (Misfits.of, thread_keys):
            self._fill((part.summary(later) for part in parts), SHELF_BYTES)

    def _fill(self, summaries: Iterator[Sized], room: int) -> None:
        """Stops short of a full shelf, or the last one would be dropped and made again each time."""
        for size in accumulate(summary.nbytes for summary in summaries):
            if size > room * 3 // 4 or self._context.closing.is_set():
                return
