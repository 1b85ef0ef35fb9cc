"""Files onto the log."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import pyarrow as pa

from topicstream.document import Batch, count_documents
from topicstream.errors import LogFullError, UnavailableError
from topicstream.producers.following import Follower
from topicstream.readers.paths import read_batches
from topicstream.settings import ReadSettings
from topicstream.store.lease import StoppedError
from topicstream.store.log import LogWriter
from topicstream.store.parcel import pack

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 60  # long enough for a broker or Redis to restart
_QUIET_WAIT_SECONDS = 10


@dataclass
class Sent:
    accepted: int = 0
    rejected: int = 0

    def add(self, batch: Batch) -> None:
        self.accepted += count_documents(batch.documents)
        self.rejected += len(batch.rejected)

    def __str__(self) -> str:
        return f"{self.accepted:,} accepted, {self.rejected:,} rejected"


@dataclass(frozen=True)
class FileProducer:
    paths: Sequence[Path]
    reading: ReadSettings
    on_progress: Callable[[int], None]
    on_rejected: Callable[[pa.Table], None]

    def __post_init__(self) -> None:
        read_batches(self.paths, self.reading)  # raises for a missing file before anything connects

    def send(self, log: LogWriter, stop: Event, *, learned: bool = False, patience: float = PATIENCE_SECONDS) -> Sent:
        """Returns once the log has everything safely. Rejected records go too, so that the stream keeps them."""
        sent = Sent()
        for batch in read_batches(self.paths, self.reading, self.on_progress):
            try:
                _append_when_room(log, pack(batch, learned=learned), stop, patience)
            except UnavailableError as error:
                raise UnavailableError(
                    f"{error} The first {sent.accepted:,} documents are safe; sending them again does no harm."
                ) from None
            sent.add(batch)
            self.on_rejected(batch.rejected)
        return sent


def follow(follower: Follower, log: LogWriter, stop: Event, on_rejected: Callable[[pa.Table], None]) -> Sent:
    """Sends what comes until `stop`, and waits out any outage."""
    sent = Sent()
    with suppress(StoppedError), closing(follower.batches(stop)) as batches:
        for batch in batches:
            while True:
                try:
                    _append_when_room(log, pack(batch), stop, _QUIET_WAIT_SECONDS)
                    break
                except UnavailableError as error:
                    logger.warning("%s Trying again.", error)
                    stop.wait(1)
            sent.add(batch)
            on_rejected(batch.rejected)
    return sent


def _append_when_room(log: LogWriter, parcel: pa.Table, stop: Event, patience: float) -> None:
    warn_at = time.monotonic() + _QUIET_WAIT_SECONDS
    while not stop.is_set():
        try:
            return log.append(parcel, patience=patience)
        except LogFullError as error:
            if time.monotonic() > warn_at:
                logger.warning("%s Waiting.", error)
                warn_at = float("inf")
            stop.wait(0.25)
    raise StoppedError
