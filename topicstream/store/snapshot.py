"""The whole stream at one moment: the archive and the journal's tail, less what was replaced or deleted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from topicstream.intervals import Interval
from topicstream.store.archive import Archive
from topicstream.store.journal import Entry
from topicstream.store.manifest import Manifest, Segment
from topicstream.store.state import Head

Positions = NDArray[np.int64]


def without(rows: pa.Table, positions: Positions) -> pa.Table:
    return rows.filter(~np.isin(rows["position"].to_numpy(), positions)) if len(positions) else rows


def by_segment(segments: Sequence[Segment], positions: Positions) -> dict[str, Positions]:
    """The positions that fall in each segment, by its name."""
    if not len(positions):
        return {}
    positions = np.sort(positions)
    filled = [segment for segment in segments if segment.rows]
    parts = np.split(positions, np.searchsorted(positions, [segment.last_position for segment in filled], "right"))
    return {segment.name: part for segment, part in zip(filled, parts, strict=False) if len(part)}


@dataclass(frozen=True)
class Snapshot:
    """Get one from `Stream.query`, which starts again if the archiver removes a file meanwhile."""

    head: Head
    manifest: Manifest
    tail: Sequence[Entry]
    archive: Archive
    bucket: Interval

    @cached_property
    def superseded(self) -> Positions:
        archived = np.array(
            [position for segment in self.manifest.segments for position in segment.superseded], np.int64
        )
        return np.concatenate([archived, *(entry.superseded for entry in self.tail)])

    def rows(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Every live row, in order, with its position."""
        superseded = by_segment(self.manifest.segments, self.superseded)
        for segment in self.manifest.segments:
            for rows in self.archive.read(segment, columns):
                yield without(rows, superseded.get(segment.name, self.superseded[:0]))
        yield from self._tail_rows(columns)

    def rows_at(self, positions: Positions, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Those of the rows that are live, in order, with their position."""
        positions = np.setdiff1d(positions, self.superseded)
        archived = by_segment(self.manifest.segments, positions)
        for segment in self.manifest.segments:
            if segment.name in archived:
                yield from self.archive.read(segment, columns, archived[segment.name])
        places = np.searchsorted([entry.first_row for entry in self.tail], positions, "right") - 1
        for place in np.unique(places[places >= 0]).tolist():
            entry = self.tail[place]
            at = positions[places == place] - entry.first_row
            if len(at := at[at < len(entry.rows)]):
                yield entry.rows.select(_with_position(columns)).take(at)

    def records(self, ledger: str, first: int) -> Iterator[pa.Table]:
        """The rejected records or the deleted ids, from number `first` on, in order."""
        wanted = pc.field("number") >= first
        for segment in self.manifest.segments:
            if segment.last_numbers.get(ledger, -1) >= first:
                yield pq.read_table(self.archive.path(f"{ledger}/{segment.name}"), filters=wanted)
        for entry in self.tail:
            if ledger in entry.ledgers:
                yield entry.ledgers[ledger].filter(wanted)

    def _tail_rows(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if self.tail:
            rows = pa.concat_tables(entry.rows.select(_with_position(columns)) for entry in self.tail)
            if len(rows := without(rows, self.superseded)):
                yield rows


def _with_position(columns: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(["position", *columns]))
