"""A snapshot as immutable runs of rows, whose summaries are made once and kept in bounded memory."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import pyarrow as pa

from topicstream.intervals import Interval
from topicstream.store.archive import Archive
from topicstream.store.journal import Entry
from topicstream.store.snapshot import Positions, Snapshot

SHELF_BYTES = 128 * 2**20  # for each kind of summary, unless it asks for more
_TAIL_ROWS = 8000  # small batches are summarised together, since each part has a fixed cost


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Summary = TypeVar("Summary", bound=Sized)
Name = tuple[int, int, str]  # a part's last position, its rows, and its generation of tags


@dataclass
class _Slot:
    lock: Lock = field(default_factory=Lock)  # so that two questions at once make one summary
    summary: Any = None
    size: int = 0


class _Shelves:
    """Every question passes over all parts, which would empty a cache that drops the least recently used.

    A full shelf drops the oldest rows instead, so that it goes on serving the same, newest ones.
    """

    def __init__(self) -> None:
        self._shelves: dict[Hashable, dict[Name, _Slot]] = {}
        self._change = -1
        self._lock = Lock()

    def get(self, kind: Hashable, name: Name, make: Callable[[], Any], room: int) -> Any:
        with self._lock:
            slot = self._shelves.setdefault(kind, {}).setdefault(name, _Slot())
        with slot.lock:
            if slot.summary is None:
                slot.summary = make()
                slot.size = slot.summary.nbytes
                with self._lock:
                    shelf = self._shelves[kind]
                    while sum(each.size for each in shelf.values()) > room:
                        del shelf[min(shelf)]
        return slot.summary

    def keep_only(self, names: set[Name], change: int) -> None:
        with self._lock:
            if change > self._change:
                self._change = change
                for shelf in self._shelves.values():
                    for name in shelf.keys() - names:
                        del shelf[name]


_SHELVES: WeakKeyDictionary[Archive, _Shelves] = WeakKeyDictionary()


@dataclass(frozen=True)
class Part:
    """A segment, or some batches of the journal's tail. Summaries cover its superseded rows too."""

    name: Name
    read: Callable[[Sequence[str]], Iterator[pa.Table]]  # the columns and `position`, some rows at a time
    superseded: Positions
    bucket: Interval
    _shelves: _Shelves

    def __len__(self) -> int:
        return self.name[1]

    @property
    def archived(self) -> bool:
        return bool(self.name[2])

    def table(self, *columns: str) -> pa.Table:
        return pa.concat_tables(self.read(columns)).combine_chunks()

    def summary(self, make: Callable[..., Summary], *arguments: Hashable, room: int = SHELF_BYTES) -> Summary:
        """`make(self, *arguments)`. Each distinct set of arguments has a shelf, so they must be few."""
        made: Summary = self._shelves.get((make, *arguments), self.name, lambda: make(self, *arguments), room)
        return made


def parts_of(snapshot: Snapshot) -> list[Part]:
    """In the order of their positions. None is empty."""
    runs: list[tuple[Name, Callable[[Sequence[str]], Iterator[pa.Table]]]] = [
        ((segment.last_position, segment.rows, segment.tags), partial(snapshot.archive.read, segment))
        for segment in snapshot.manifest.segments
        if segment.rows
    ]
    for entries, rows in _joined(snapshot.tail):
        runs.append(((entries[-1].rows["position"][-1].as_py(), rows, ""), partial(_read_entries, entries)))
    shelves = _SHELVES.setdefault(snapshot.archive, _Shelves())
    shelves.keep_only({name for name, _ in runs}, snapshot.head.change)
    gone, parts, before = snapshot.superseded, [], -1
    for name, read in runs:
        parts.append(Part(name, read, gone[(before < gone) & (gone <= name[0])], snapshot.bucket, shelves))
        before = name[0]
    return parts


def _joined(tail: Sequence[Entry]) -> Iterator[tuple[list[Entry], int]]:
    entries, rows = [], 0
    for entry in tail:
        if len(entry.rows):
            entries.append(entry)
            rows += len(entry.rows)
        if rows >= _TAIL_ROWS:
            yield entries, rows
            entries, rows = [], 0
    if rows:
        yield entries, rows


def _read_entries(entries: Sequence[Entry], columns: Sequence[str]) -> Iterator[pa.Table]:
    yield pa.concat_tables(entry.rows.select(["position", *columns]) for entry in entries)
