"""Reads ahead what the page's next clicks will need."""

import logging
import time
from threading import Lock, Thread

from topicstream.api.context import Context
from topicstream.errors import TopicstreamError
from topicstream.store.parts import parts_of
from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Wholes, mentions, thread_keys, topic_weights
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
            Thread(target=self._run, name="warmer", daemon=True).start()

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
        """The newest parts, as far as they are sure to be kept. The tail's would soon be made again as a segment's."""
        room, settings = INDEX_BYTES * 3 // 4, self._context.last_model().model.settings
        for part in reversed([part for part in parts_of(snapshot) if part.archived]):
            if room < 0 or self._context.closing.is_set():
                return
            for make in (topic_weights, Wholes.of, mentions, thread_keys):
                part.summary(make)
            room -= word_index(part, settings).nbytes
