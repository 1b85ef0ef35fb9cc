"""The index's list of shards, and this process's view of them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np
import orjson

from topicstream.analysis.similar.live.shard import Shard
from topicstream.errors import FormatError
from topicstream.store.archive import sync

FORMAT = 1
LISTING = "index.json"
# Documents are counted for each term in a table of fixed size, where a few terms share a counter.
_COUNTER_BITS = 24


@dataclass(frozen=True)
class Entry:
    name: str
    start: int  # the stream's positions that it covers
    end: int
    documents: int
    cells: int
    retags: int  # how many the stream had finished when it was read


@dataclass(frozen=True)
class Listing:
    stream: str = ""  # its identity
    rows: int = 0  # how far the stream's rows and deletions have been followed
    deleted: int = 0
    entries: tuple[Entry, ...] = ()
    stale: tuple[str, ...] = ()  # shards that hold a replaced or deleted document, the longest waiting first
    format: int = FORMAT


class Shelf:
    def __init__(self, folder: Path, identity: str) -> None:
        self.folder, self._identity = folder, identity
        self._listing = Listing(identity)
        self._shards: dict[str, Shard] = {}
        self._counters = np.zeros(2**_COUNTER_BITS, np.int32)  # takes no memory until it is written to
        self._lock = Lock()

    def current(self) -> tuple[Listing, dict[str, Shard]]:
        """Follows what any process has published. An index that is missing or damaged is an empty one."""
        with self._lock:
            while (listing := self._read()) != self._listing:
                try:
                    self._open(listing)
                except (OSError, ValueError):
                    if self._read() == listing:  # else a shard was replaced just now
                        self._open(Listing(self._identity))
                        break
            return self._listing, self._shards

    def publish(self, listing: Listing) -> None:
        draft = self.folder / "draft.json"
        draft.write_bytes(orjson.dumps(listing))
        sync(draft)
        draft.replace(self.folder / LISTING)

    def frequencies(self, terms: np.ndarray) -> tuple[np.ndarray, int]:
        """In how many of the indexed documents each term is, and the number of those."""
        with self._lock:
            return self._counters[_counter_of(terms)], sum(entry.documents for entry in self._listing.entries)

    def _read(self) -> Listing:
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            stored = orjson.loads((self.folder / LISTING).read_bytes())
            if stored["format"] > FORMAT:
                raise FormatError(
                    f"The index in {self.folder} has format {stored['format']}, and this version reads {FORMAT}. "
                    "Upgrade topicstream, or remove that folder."
                )
            if (stored["format"], stored["stream"]) == (FORMAT, self._identity):
                entries = tuple(Entry(**entry) for entry in stored["entries"])
                return Listing(**stored | {"entries": entries, "stale": tuple(stored["stale"])})
        return Listing(self._identity)

    def _open(self, listing: Listing) -> None:
        names = [entry.name for entry in listing.entries]
        shards = {name: self._shards.get(name) or Shard(self.folder / name) for name in names}
        for name in shards.keys() ^ self._shards.keys():
            terms, sign = (shards[name].terms, 1) if name in shards else (self._shards[name].terms, -1)
            np.add.at(self._counters, _counter_of(terms["term"].to_numpy()), sign * terms["documents"].to_numpy())
        self._listing, self._shards = listing, shards


def _counter_of(terms: np.ndarray) -> np.ndarray:
    return np.asarray((terms ^ (terms >> (64 - _COUNTER_BITS))) & (2**_COUNTER_BITS - 1))
