"""`serve PATH`: learning from the files first, if there is no model yet, and then putting them on the log."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import pyarrow as pa

from topicstream.errors import InputError
from topicstream.jobs.fit import fit_files
from topicstream.producers.files import FileProducer
from topicstream.readers.paths import is_pipe, list_files
from topicstream.settings import ModelSettings, ReadSettings
from topicstream.store.lease import StoppedError
from topicstream.store.stream import Stream

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files:
    paths: Sequence[Path]
    progress: Callable[[Sequence[Path]], AbstractContextManager[Callable[[int], None]]]
    on_rejected: Callable[[pa.Table], None]

    def learn_first(self, stream: Stream, reading: ReadSettings, settings: ModelSettings, stop: Event) -> None:
        """So that the order of a file does not matter. A pipe cannot be read twice, and is learned as it comes."""
        if stream.state.head().model_version or not (fingerprint := self._fingerprint()):
            return
        logger.info("Learning the topics first.")
        with self.progress(self.paths) as advance:

            def on_progress(size: int) -> None:
                if stop.is_set():
                    raise StoppedError
                advance(size)

            try:
                model = fit_files(self.paths, reading, settings, on_progress).model
            except InputError as error:  # sending the files will put each record's reason on record
                logger.warning("There is nothing to learn first: %s", error)
                return
        stream.models.publish_first(model, learned_files=fingerprint)

    def send(self, stream: Stream, reading: ReadSettings, stop: Event) -> None:
        # Asked of Redis, so that files which a crash cut short are still learned only once.
        learned = stream.state.fields("about").get("learned_files", "none") == self._fingerprint()
        with self.progress(self.paths) as advance:
            producer = FileProducer(self.paths, reading, advance, self.on_rejected)
            sent = producer.send(stream.log, stop, learned=learned, patience=float("inf"))
        logger.info("%s", sent)

    def _fingerprint(self) -> str | None:
        files = list_files(self.paths)
        if not files or any(is_pipe(path) and not path.is_dir() for path in self.paths):
            return None
        marks = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files if not is_pipe(file)]
        return hashlib.sha256(repr(marks).encode()).hexdigest()
