"""Rewriting segments, to join small ones and to erase rows that were replaced or deleted."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicstream.store.archive import ALL_COLUMNS, Archive
from topicstream.store.manifest import Segment
from topicstream.store.schemas import DOCUMENTS_FILE
from topicstream.store.segment_writer import SegmentWriter
from topicstream.store.snapshot import without
from topicstream.store.tables import replacing

FEWEST_TO_JOIN = 8
_RECENT = 100


def next_join(segments: Sequence[Segment], most_bytes: int) -> slice | None:
    """A run is joined only if that doubles its largest segment, so a row is rewritten a few times at most."""
    for end in range(len(segments), max(len(segments) - _RECENT, 0), -1):
        run, total, largest = None, 0, 0
        for start in range(end - 1, max(end - _RECENT, 0) - 1, -1):
            total, largest = total + segments[start].bytes, max(largest, segments[start].bytes)
            if total > most_bytes:
                break
            if end - start >= FEWEST_TO_JOIN and 2 * largest <= total:
                run = slice(start, end)
        if run:
            return run
    return None


def rewrite(archive: Archive, segments: Sequence[Segment]) -> list[Segment]:
    with SegmentWriter(archive) as writer:
        for segment in segments:
            for rows in archive.read(segment, ALL_COLUMNS):
                live = without(rows, np.array(segment.superseded, np.int64))
                writer.add(rows if len(live) == len(rows) else _with_own_words(live))
            for ledger in segment.last_numbers:
                records = pq.read_table(archive.path(f"{ledger}/{segment.name}"))
                if ledger == "rejected" and segment.redacted:
                    erased = np.isin(records["number"].to_numpy(), segment.redacted)
                    records = replacing(records, record=pc.if_else(erased, None, records["record"]))
                writer.add_records(ledger, records)
        return writer.finish()


def _with_own_words(rows: pa.Table) -> pa.Table:
    """The column's dictionary would still hold the words of the rows that were taken out."""
    return replacing(rows, words=rows["words"].cast(pa.list_(pa.string())).cast(DOCUMENTS_FILE.field("words").type))
