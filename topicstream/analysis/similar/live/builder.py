"""Keeps the shards up with the stream.

There is one way to make a shard: from the stream's live rows in a range of positions. That adds new documents, joins
small shards, takes in new tags, and leaves nothing of a replaced or deleted document in any file.
"""

import secrets
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from threading import Event

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.live.pace import Pace
from topicstream.analysis.similar.live.postings import id_query
from topicstream.analysis.similar.live.rows import COLUMNS, profile_rows
from topicstream.analysis.similar.live.shard import Shard, write_shard
from topicstream.analysis.similar.live.shelf import Entry, Listing, Shelf
from topicstream.analysis.similar.profiles import stemming
from topicstream.settings import ModelSettings
from topicstream.store.changes import deletions_between, documents_between
from topicstream.store.state import Head
from topicstream.store.stream import Stream

SHARD_CELLS = 2**22  # terms of documents. One deletion has a whole shard rebuilt
FEWEST_TO_JOIN = 4
_READ_ROWS = 4096
_READ_DELETIONS = 20_000
_APPEND_SECONDS = 1  # how often a rebuild lets new documents in
_TIDY_REST = 3  # times as long as the last rebuild took


class Builder:
    """Only one may work on a folder at a time."""

    def __init__(self, stream: Stream, shelf: Shelf, stop: Event) -> None:
        self._stream, self._shelf, self._pace = stream, shelf, Pace(stream.state, stop)
        self._tidy_at = self._appended_at = 0.0

    def step(self) -> bool:
        """Whether more is waiting."""
        self._pace.begin()
        head, listing = self._stream.refresh(), self._shelf.current()[0]
        if listing.rows > head.rows or listing.deleted > head.deleted:  # the stream was restored from a backup
            self._shelf.publish(listing := Listing(listing.stream))
        if listing.deleted < head.deleted:
            end = min(head.deleted, listing.deleted + _READ_DELETIONS) if listing.entries else head.deleted
            ids = deletions_between(self._stream, listing.deleted, end) if listing.entries else []
            self._shelf.publish(replace(self._marked(listing, ids), deleted=end))
        self._append(head)
        if time.monotonic() >= self._tidy_at and (run := next_rebuild(self._shelf.current()[0], head.retags_done)):
            began = time.thread_time()
            self._rebuild(run, head)
            self._tidy_at = time.monotonic() + _TIDY_REST * (time.thread_time() - began)
        listing, shards = self._shelf.current()
        for folder in self._shelf.folder.glob("*/"):
            if folder.name not in shards:
                shutil.rmtree(folder)
        return listing.rows < head.rows or listing.deleted < head.deleted

    def _append(self, head: Head) -> list[str]:
        """Adds a shard if there are new rows, and returns the ids that they edit."""
        listing, edited = self._shelf.current()[0], list[str]()
        if listing.rows < head.rows:
            entries, end, edited = self._build(listing.rows, head.rows, head, self._pace.give_way)
            self._shelf.publish(replace(self._marked(listing, edited), rows=end, entries=(*listing.entries, *entries)))
        self._appended_at = time.monotonic()
        return edited

    def _marked(self, listing: Listing, ids: list[str]) -> Listing:
        holding = _holding(self._shelf.current()[1], ids)
        return replace(listing, stale=tuple(dict.fromkeys([*listing.stale, *holding])))

    def _rebuild(self, run: slice, head: Head) -> None:
        """New documents go on being added meanwhile, after the run."""
        old, made, edited = self._shelf.current()[0].entries[run], list[Entry](), list[str]()

        def pause() -> None:
            self._pace.give_way()
            if time.monotonic() > self._appended_at + _APPEND_SECONDS:
                edited.extend(self._append(self._stream.refresh()))

        start = old[0].start
        while start < old[-1].end:
            built, start, _ = self._build(start, old[-1].end, head, pause)
            made += built
        listing = self._shelf.current()[0]
        entries = (*listing.entries[: run.start], *made, *listing.entries[run.stop :])
        stale = [name for name in listing.stale if name not in {entry.name for entry in old}]
        stale += _holding({entry.name: Shard(self._shelf.folder / entry.name) for entry in made}, edited)
        self._shelf.publish(replace(listing, entries=entries, stale=tuple(stale)))

    def _build(self, start: int, end: int, head: Head, pause: Callable[[], None]) -> tuple[list[Entry], int, list[str]]:
        """A shard from `start` on, unless no row is live; the position that it reached; and the edited ids."""
        published = self._stream.models.last
        language = stemming(published.model.settings.language if published else ModelSettings.language)
        parts, edited, cells, reached = [], [], 0, start
        while reached < end and cells < SHARD_CELLS:
            first, reached = reached, min(reached + _READ_ROWS, end)
            found = documents_between(self._stream, first, reached, [*COLUMNS, "earlier_hashes"])
            if tables := [*found.posts, *found.volumes]:
                rows = pa.concat_tables(tables, promote_options="permissive")
                edited += rows["id"].filter(pc.greater(pc.list_value_length(rows["earlier_hashes"]), 0)).to_pylist()
                parts.append(profile_rows(rows, language).table)
                cells += len(parts[-1]) + len(pc.list_flatten(parts[-1]["terms"]))
            pause()
        if not parts:
            return [], reached, edited
        name, profiles = secrets.token_hex(8), pa.concat_tables(parts)

        def frequencies(terms: np.ndarray, at_hand: np.ndarray) -> tuple[np.ndarray, int]:
            counts, documents = self._shelf.frequencies(terms)
            return counts + at_hand, documents + len(profiles)

        for _ in write_shard(self._shelf.folder / name, profiles, frequencies):
            pause()
        return [Entry(name, start, reached, len(profiles), cells, head.retags_done)], reached, edited


def _holding(shards: Mapping[str, Shard], ids: list[str]) -> list[str]:
    query = id_query(pa.array(ids, pa.string()))
    return [name for name, shard in shards.items() if ids and shard.postings.has_any(query)]


def next_rebuild(listing: Listing, retags: int) -> slice | None:
    """Small shards are joined first, since that work ends, while deletions may never stop."""
    if run := _joinable(listing.entries):
        return run
    places = {entry.name: at for at, entry in enumerate(listing.entries)}
    waiting = [*listing.stale, *(entry.name for entry in listing.entries if entry.retags < retags)]
    return slice(places[waiting[0]], places[waiting[0]] + 1) if waiting else None


def _joinable(entries: Sequence[Entry]) -> slice | None:
    """A run is joined only if the largest shard grows by half, so a document is rewritten a few times at most."""
    for end in range(len(entries), 1, -1):
        run, total, largest = None, 0, 0
        for start in reversed(range(end)):
            total, largest = total + entries[start].cells, max(largest, entries[start].cells)
            if total >= SHARD_CELLS:
                break
            if 1.5 * largest <= total and (end - start >= FEWEST_TO_JOIN or 2 * total >= SHARD_CELLS):
                run = slice(start, end)
        if run:
            return run
    return None
