"""One stream's stores, opened together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import orjson

from topicstream.errors import FormatError, InputError
from topicstream.intervals import Interval
from topicstream.settings import DEFAULT_BUCKET, StoreSettings
from topicstream.store.archive import Archive, sync
from topicstream.store.connect import connect
from topicstream.store.entity_table import EntityTable
from topicstream.store.journal import Journal, TrimmedError
from topicstream.store.lease import new_token
from topicstream.store.log import Log
from topicstream.store.models import Models
from topicstream.store.snapshot import Snapshot
from topicstream.store.spam import SpamMarks
from topicstream.store.state import FORMAT, Head, State

Answer = TypeVar("Answer")

MARKER = "stream.json"


class Stream:
    def __init__(self, state: State, log: Log, settings: StoreSettings) -> None:
        self.settings = settings
        self.state = state
        self.log = log
        self.journal = Journal(state)
        self.archive = Archive(settings.archive, state)
        self.models = Models(state)
        self.entities = EntityTable(state)
        self.spam = SpamMarks(state)
        self.seen = Head()  # at the last refresh

    def refresh(self) -> Head:
        """Brings this process's model and spam marks up to date, and drops the batches that it is done with."""
        head = self.state.head()
        self.models.current(head)
        self.spam.refresh(head)
        self.journal.forget_passed(head)
        self.seen = head
        return head

    @property
    def bucket_name(self) -> str:
        """The default until a consumer has fixed it."""
        return self.state.fields("about").get("bucket", DEFAULT_BUCKET)

    def query(self, question: Callable[[Snapshot], Answer]) -> Answer:
        """Asks again if the archiver replaces something that the question was reading."""
        while True:
            head = self.state.head()
            try:
                self.journal.forget_passed(head)
                manifest = self.archive.manifest(head)
                tail = [self.journal.entry(batch) for batch in range(manifest.batches + 1, head.batches + 1)]
                return question(Snapshot(head, manifest, tail, self.archive, Interval.parse(self.bucket_name)))
            except (TrimmedError, FileNotFoundError) as error:
                if self.state.head().manifest_version == head.manifest_version:
                    raise FormatError(f"Part of the archive in {self.archive.folder} is missing: {error}") from None


@contextmanager
def open_stream(settings: StoreSettings, *, create: bool = True) -> Iterator[Stream]:
    if not (create or settings.archive.exists()):
        raise InputError(f"There is no stream {settings.stream!r} in {settings.data}. Check --data and --stream.")
    with connect(settings) as (state, log):
        _match(state, settings.archive)
        yield Stream(state, log, settings)


def write_marker(folder: Path, identity: str) -> None:
    draft = folder / f"{new_token()}.staged"
    draft.write_bytes(orjson.dumps({"format": FORMAT, "identity": identity}))
    sync(draft)
    draft.replace(folder / MARKER)


def _match(state: State, folder: Path) -> None:
    """Redis and the folder carry one identity. Else the archiver would take another stream's files for litter."""
    if "restoring" in state.fields("about"):
        raise InputError("A restore of this stream has not finished. Wait for it, or run `topicstream restore` again.")
    marker = folder / MARKER
    if not marker.exists() and not state.head().manifest_version:
        folder.mkdir(parents=True, exist_ok=True)
        state.call("HSETNX", state.prefix + "about", "identity", new_token())
        write_marker(folder, state.fields("about")["identity"])
    if not marker.exists():
        raise InputError(f"This stream's archive is not in {folder}. Give the --data that its other roles use.")
    stored = orjson.loads(marker.read_bytes())
    if stored["format"] > FORMAT:
        raise FormatError(
            f"{folder} has format {stored['format']}, and this version reads {FORMAT}. Upgrade topicstream."
        )
    if stored["identity"] != state.fields("about").get("identity"):
        raise InputError(
            f"The archive in {folder} belongs to another Redis, or Redis has lost its data. "
            "Give the --redis that it was made with, or a new --data or --stream."
        )
