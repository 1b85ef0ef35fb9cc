"""Marks what must leave the archive's files: replaced and deleted rows, and rejected records of deleted ids."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from topicstream.store.archive import Archive
from topicstream.store.ids import id_keys
from topicstream.store.manifest import Segment
from topicstream.store.snapshot import Positions, by_segment

# From then on a segment is rewritten whatever that costs. The other half of the promised day is for doing it.
OVERDUE_SECONDS = 12 * 3600


class Eraser:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._quoted: dict[str, np.ndarray] = {}  # for each segment, `_quoted_records`

    def marked(self, segments: Sequence[Segment], superseded: Positions, deleted: Sequence[pa.Table]) -> list[Segment]:
        gone = by_segment(segments, superseded)
        redacted = self._records_of(segments, _short_keys(pa.concat_tables(deleted)["id"])) if deleted else {}
        return [
            replace(
                segment,
                superseded=(*segment.superseded, *gone.get(segment.name, superseded[:0]).tolist()),
                redacted=(*segment.redacted, *redacted.get(segment.name, ())),
                marked_at=segment.marked_at or int(time.time()),
            )
            if segment.name in gone or redacted.get(segment.name)
            else segment
            for segment in segments
        ]

    def _records_of(self, segments: Sequence[Segment], keys: np.ndarray) -> dict[str, list[int]]:
        self._quoted = {
            segment.name: self._quoted[segment.name] if segment.name in self._quoted else self._quoted_records(segment)
            for segment in segments
            if "rejected" in segment.last_numbers
        }
        return {name: numbers[np.isin(ids, keys)].tolist() for name, (ids, numbers) in self._quoted.items()}

    def _quoted_records(self, segment: Segment) -> np.ndarray:
        """[2, records]: the key and the number of each rejected record that has an id and an excerpt."""
        file = f"rejected/{segment.name}"
        path = self._archive.path(file) if self._archive.path(file).exists() else self._archive.staged(file)
        records = pq.read_table(path, columns=["id", "number", "record"]).drop_null()
        return np.stack([_short_keys(records["id"]), records["number"].to_numpy()])


def longest_marked(segments: Sequence[Segment], *, overdue: bool = False) -> slice | None:
    before = time.time() - OVERDUE_SECONDS * overdue
    waiting = [(segment.marked_at, at) for at, segment in enumerate(segments) if 0 < segment.marked_at <= before]
    return slice(min(waiting)[1], min(waiting)[1] + 1) if waiting else None


def _short_keys(ids: pa.ChunkedArray) -> np.ndarray:
    return id_keys(ids)[:, :8].copy().view(np.int64).ravel()
