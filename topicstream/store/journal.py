"""The numbered sequence of tagged batches. Its tail stays in Redis until every follower is past it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.store.schemas import LEDGERS
from topicstream.store.state import FencedError, Head, State
from topicstream.store.tables import from_bytes, to_bytes

NO_BACKLOG = 2**40


@dataclass(frozen=True)
class Contents:
    rows: pa.Table  # as in `schemas.JOURNAL`
    ledgers: Mapping[str, pa.Table]  # as in `schemas.LEDGERS`, but not numbered yet; only those with records
    superseded: NDArray[np.int64]  # the positions of earlier rows that this batch replaces or deletes

    @property
    def size(self) -> int:
        """In memory, where each process that follows the journal has a copy."""
        return 1 + self.superseded.nbytes + sum(int(table.nbytes) for table in (self.rows, *self.ledgers.values()))

    def encode(self) -> dict[str, bytes | memoryview]:
        superseded = self.superseded.astype("<i8").tobytes()
        tables = {"rows": self.rows, **self.ledgers}
        return {
            "superseded": superseded,
            **{name: to_bytes(table, compression="lz4") for name, table in tables.items()},
        }


@dataclass(frozen=True)
class Entry:
    """A committed batch. Its rows have a `position` in the stream, and the records of its ledgers a `number`."""

    batch: int
    first_row: int
    rows: pa.Table
    ledgers: Mapping[str, pa.Table]
    superseded: NDArray[np.int64]
    end_bytes: int
    watermark: int  # the event time, in seconds, of the partition then furthest behind; NO_BACKLOG if none was

    @classmethod
    def placed(cls, place: Sequence[int], contents: Contents) -> "Entry":
        batch, first_row, end_bytes, watermark, *first_numbers = place
        rows = contents.rows.append_column("position", [np.arange(len(contents.rows)) + first_row])
        firsts = dict(zip(LEDGERS, first_numbers, strict=True))
        ledgers = {
            name: records.append_column("number", [np.arange(len(records)) + firsts[name]])
            for name, records in contents.ledgers.items()
        }
        return cls(batch, first_row, rows, ledgers, contents.superseded, end_bytes, watermark)


class TrimmedError(FencedError):
    """The batch has left Redis since the head was read."""


class Journal:
    """Keeps what it has read, so that the roles in one process share one copy of each batch."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._entries: dict[int, Entry] = {}
        self._lock = Lock()

    def remember(self, place: Sequence[int], contents: Contents) -> Entry:
        entry = Entry.placed(place, contents)
        with self._lock:
            self._entries[entry.batch] = entry
        return entry

    def entry(self, batch: int) -> Entry:
        if entry := self._entries.get(batch):
            return entry
        fields = self._state.call("HGETALL", f"{self._state.prefix}journal:{batch}")
        if not fields:
            raise TrimmedError(f"Batch {batch} has left the journal.")
        superseded = np.frombuffer(fields[b"superseded"], "<i8")
        ledgers = {name: from_bytes(fields[name.encode()]) for name in LEDGERS if name.encode() in fields}
        place = np.frombuffer(fields[b"place"], "<f8").astype(int).tolist()
        return self.remember(place, Contents(from_bytes(fields[b"rows"]), ledgers, superseded))

    def forget_passed(self, head: Head) -> None:
        passed = min(head.archived_bytes, head.watched_bytes, max(head.learning_bytes, head.learned_bytes))
        with self._lock:
            self._entries = {batch: entry for batch, entry in self._entries.items() if entry.end_bytes > passed}
