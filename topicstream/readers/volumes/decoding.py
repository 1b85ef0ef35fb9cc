"""Decodes several volumes at once, and hands them on in the order in which they were found."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Generic, TypeVar

from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers.records import refusal
from topicstream.readers.volumes.languages import guess_language
from topicstream.readers.volumes.volume import Item, PageFilter, Unread, Volume

Made = TypeVar("Made")
Note = TypeVar("Note")
_Version = tuple[str, datetime | None]  # an id, and when it was updated

THREADS = min((os.cpu_count() or 1) + 1, 8)  # one more, since each waits for the GIL at times


def as_passages(volume: Volume) -> Iterator[Batch]:
    from topicstream.readers.volumes.passages import cut  # posts need neither numba nor scipy

    return cut(volume).batches()


@dataclass
class Decoder(Generic[Made]):
    """Turns each Unread into what `make` makes of its volume, or into one rejected row."""

    make: Callable[[Volume], Made]
    id_prefix: str = ""
    keep_pages: PageFilter | None = None
    _seen: dict[_Version, int] = field(default_factory=dict)

    def decode(self, items: Iterable[tuple[Item, Note]]) -> Iterator[tuple[Made | Batch, Note]]:
        """Each item's note stays with it. A batch is held back only behind a volume."""
        waiting: deque[tuple[Item, Note, Future[tuple[_Version, int, Made] | None] | None]] = deque()
        pool = ThreadPoolExecutor(THREADS, thread_name_prefix="volumes")

        def release(held: int) -> Iterator[tuple[Made | Batch, Note]]:
            while waiting and (len(waiting) > held or waiting[0][2] is None):
                item, note, future = waiting.popleft()
                if isinstance(item, Batch):
                    yield item, note
                elif future:
                    yield from self._outcome(item, note, future)

        try:
            for item, note in items:
                waiting.append((item, note, None if isinstance(item, Batch) else pool.submit(self._load, item)))
                yield from release(0 if isinstance(item, Batch) and len(item.documents) else 2 * THREADS)
            yield from release(0)
        finally:
            pool.shutdown(cancel_futures=True)

    def _load(self, unread: Unread) -> tuple[_Version, int, Made] | None:
        if (volume := unread.load()) is None:
            return None
        language = volume.language or guess_language(volume.pages)
        volume = replace(
            volume, id=self.id_prefix + volume.id, language=language, origin=unread.origin, line=unread.line
        )
        if self.keep_pages:
            volume = replace(volume, pages=list(self.keep_pages(volume)))
        try:
            content_hash = volume.content_hash
        except TypeError as error:  # how orjson refuses
            raise InputError(f"the volume's metadata is nested too deeply or not valid UTF-8: {error}") from None
        return (volume.id, volume.updated), content_hash, self.make(volume)

    def _outcome(
        self, unread: Unread, note: Note, future: Future[tuple[_Version, int, Made] | None]
    ) -> Iterator[tuple[Made | Batch, Note]]:
        try:
            loaded = future.result()
        except (InputError, OSError) as error:
            reason = (
                f"the volume cannot be read: {error.strerror or error}" if isinstance(error, OSError) else str(error)
            )
            yield refusal(unread.origin, unread.line, reason, id=unread.id and self.id_prefix + unread.id), note
            return
        if loaded is None:
            yield from self.decode((item, note) for item in (unread.otherwise() if unread.otherwise else ()))
            return
        version, content_hash, made = loaded
        if self._seen.setdefault(version, content_hash) == content_hash:
            yield made, note
        else:
            reason = (
                f"the volume {version[0]} was read already with other content, and this copy is no newer; "
                "remove one of the two, or read them apart with --id-prefix"
            )
            yield refusal(unread.origin, unread.line, reason, id=version[0]), note
