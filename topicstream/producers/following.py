"""`produce --follow`: what is added to some files and folders, as it comes.

A bookmark moves only after the log has what lies before it. A crash in between sends that again, which changes nothing.
"""

import hashlib
import logging
import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import BinaryIO

from topicstream.document import MAX_RECORD_BYTES, Batch
from topicstream.errors import InputError
from topicstream.producers.bookmarks import Bookmark, load_bookmarks, save_bookmarks, stamp_of
from topicstream.readers.data_folder import archive_of
from topicstream.readers.formats import Source, read_path
from topicstream.readers.growing import HEAD_BYTES, Growing, growing
from topicstream.readers.mbox import MAX_MESSAGE_BYTES
from topicstream.readers.paths import STDIN, check_settings, list_files
from topicstream.readers.records import refusal
from topicstream.readers.streams import CHUNK_BYTES
from topicstream.readers.subsets import is_subset
from topicstream.readers.volumes.catalogues import Catalogues
from topicstream.readers.volumes.companions import reading_path
from topicstream.readers.volumes.decoding import Decoder, as_passages
from topicstream.readers.volumes.page_types import keeping
from topicstream.readers.volumes.scans import page_folder_id
from topicstream.settings import ReadSettings, StoreSettings

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
REST_SECONDS = 2.0  # without a change, after which a file counts as written
SAVE_SECONDS = 1.0


class Follower:
    def __init__(
        self, paths: Sequence[Path], reading: ReadSettings, store: StoreSettings, rest_seconds: float = REST_SECONDS
    ) -> None:
        check_settings(reading)
        self._roots = sorted({Path(os.path.normpath(path.absolute())) for path in paths})
        self._reading, self._data, self._rest_seconds = reading, store.data.resolve(), rest_seconds
        key = hashlib.sha256(ascii((store.kafka, store.redis, self._roots)).encode()).hexdigest()[:16]
        self._file = store.data / ".following" / f"{store.stream}-{key}.json"
        self._marks = load_bookmarks(self._file)
        self._saved, self._saved_at = dict(self._marks), 0.0
        for path in paths:
            if path == STDIN or (path.exists() and not (path.is_file() or path.is_dir())):
                raise InputError(f"{path} is a pipe, which is read as it comes anyway; leave out --follow")
            if not path.exists() and not self._marks:  # later, it may just have been rotated away
                raise InputError(f"{path} does not exist; give a file or a folder")
            if is_subset(path):
                raise InputError(f"{path} is a workset from `subset`, which cannot be followed; leave out --follow")
            if archive_of(path):
                raise InputError(f"{path} is a stream's data folder, which cannot be followed; leave out --follow")

    def batches(self, stop: Event) -> Generator[Batch]:
        """Until `stop`. To ask for the next batch says that the last one is safe."""
        while not stop.is_set():
            started = time.thread_time()
            yield from self.news()
            stop.wait(min(max(POLL_SECONDS, 2 * (time.thread_time() - started)), REST_SECONDS))  # for large folders

    def news(self) -> Iterator[Batch]:
        """All that is whole and was not sent yet."""
        listed = self._listed()
        self._find_rotated()
        for path, name in listed.items():
            self._marks.setdefault(path, Bookmark(name))
        wholes = _WholeFiles(self._reading, set(listed), {root for root in self._roots if not root.is_dir()})
        try:
            for path in list(self._marks):
                for batch in self._news_of(path, wholes):
                    yield batch
                    if time.monotonic() > self._saved_at + SAVE_SECONDS:
                        self._save()
        finally:
            self._save()

    def _listed(self) -> dict[Path, str]:
        listed: dict[Path, str] = {}
        for root in self._roots:
            with suppress(InputError):  # it is gone for the moment
                if not root.is_dir():
                    listed |= {root: root.name} if root.is_file() else {}
                    continue
                own = root / self._data.relative_to(real) if (real := root.resolve()) in self._data.parents else None
                files = (file for file in list_files([root]) if root in file.parents and own not in file.parents)
                listed |= {file: file.relative_to(root).as_posix() for file in files if file.is_file()}
        return listed

    def _find_rotated(self) -> None:
        """Moves each bookmark to the file that now holds what it marks, and drops it if none does."""
        marks: dict[Path, Bookmark] = {}
        changed: dict[Path, Bookmark] = {}
        for path, mark in self._marks.items():
            try:
                same = stamp_of(path.stat()) == mark.stamp
            except OSError:
                same = False
            (marks if same else changed)[path] = mark
        for path, mark in changed.items():
            for candidate in mark.successors(path):
                if candidate not in marks and candidate.is_file():
                    with suppress(OSError), candidate.open("rb") as file:
                        if mark.fits(file):
                            marks[candidate] = mark
                            break
        self._marks = marks

    def _news_of(self, path: Path, wholes: "_WholeFiles") -> Iterator[Batch]:
        mark, stamp = self._marks[path], None
        try:
            if (stamp := stamp_of(status := path.stat())) == mark.stamp:
                return
            at_rest = self._is_at_rest(status)
            self._marks[path] = mark = replace(mark, inode=status.st_ino)
            with path.open("rb") as file:
                if form := growing(file.read(HEAD_BYTES), mark.name, str(path), self._reading):
                    if not mark.fits(file):  # it was rotated just now
                        return
                    yield from self._added(path, file, form, status.st_size, at_rest)
            if not form and at_rest and status.st_size:
                if page_folder_id(path.as_posix()) and not self._is_at_rest(path.parent.stat()):
                    return  # more pages may come
                yield from wholes.read(path, mark.name)
            if at_rest:
                self._marks[path] = replace(self._marks[path], stamp=stamp)
        except FileNotFoundError:
            return
        except OSError as error:
            yield refusal(str(path), 0, f"the file cannot be read: {error.strerror or error}")
            self._marks[path] = replace(self._marks[path], stamp=stamp or ())

    def _added(self, path: Path, file: BinaryIO, form: Growing, size: int, at_rest: bool) -> Iterator[Batch]:
        """Up to `size`, so that a busy file does not keep the others waiting."""
        while (mark := self._marks[path]).offset < size:
            for room in (CHUNK_BYTES, MAX_RECORD_BYTES + CHUNK_BYTES, MAX_MESSAGE_BYTES + CHUNK_BYTES):
                file.seek(mark.offset)
                data = file.read(min(room, size - mark.offset))
                if (end := form.finished(data, at_rest and len(data) < room)) or len(data) < room:
                    break
            else:
                end = data.rfind(b"\n") + 1 or len(data)  # too large for any record: the reader will reject it
            if not end:
                if at_rest and data.strip():
                    logger.warning("%s:%d: waiting for the end of this record.", path, mark.lines + 1)
                return
            moved = mark.moved(file, data[:end])
            if not mark.fits(file):  # truncated while it was read
                return
            yield from form.read(data[:end], mark.lines, str(path), self._reading)
            self._marks[path] = moved

    def _is_at_rest(self, status: os.stat_result) -> bool:
        # ctime, since a copy may keep the old time of modification
        return all(abs(time.time() - moment) >= self._rest_seconds for moment in (status.st_mtime, status.st_ctime))

    def _save(self) -> None:
        if self._marks != self._saved:
            save_bookmarks(self._file, self._marks)
            self._saved = dict(self._marks)
        self._saved_at = time.monotonic()


class _WholeFiles:
    """Reads the files that cannot be read from the middle, each as `produce` would read it in its folder."""

    def __init__(self, reading: ReadSettings, listed: set[Path], named: set[Path]) -> None:
        self._reading, self._listed, self._named = reading, listed, named
        self._catalogues = Catalogues(reading.encoding)
        self._page_folders: set[Path] = set()

    def read(self, file: Path, name: str) -> Iterator[Batch]:
        if self._catalogues.is_table(file) or not (path := reading_path(file, self._listed, self._page_folders)):
            return
        source = Source(str(path), name, path, file not in self._named, self._catalogues.row(path, name))
        decoder = Decoder(as_passages, self._reading.id_prefix, keeping(self._reading.page_types))
        for made, _ in decoder.decode(read_path(source, self._reading)):
            yield from filter(len, [made] if isinstance(made, Batch) else made)
