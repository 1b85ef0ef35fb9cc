"""Following a stream from any point. What has left the journal comes from the archive, so a follower may lag freely."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import passage_ids, volume_ids
from topicstream.store.ids import UNSEEN, look_up
from topicstream.store.snapshot import Snapshot
from topicstream.store.stream import Stream


@dataclass(frozen=True)
class Documents:
    """Live documents, each as it is now. One with `earlier_hashes` replaces an earlier one of its id."""

    posts: Sequence[pa.Table]
    volumes: Sequence[pa.Table]  # each with all its passages, in order


def documents_between(stream: Stream, start: int, end: int, columns: Sequence[str]) -> Documents:
    """Those at the positions from `start` to before `end`, up to `head.rows`. A volume is where its last passage is."""
    return documents_at(stream, np.arange(start, end), columns)


def documents_at(stream: Stream, positions: np.ndarray, columns: Sequence[str]) -> Documents:
    columns = list(dict.fromkeys(["id", "passage", "passages", *columns]))

    def read(snapshot: Snapshot) -> Documents:
        posts, volumes = [], []
        for rows in snapshot.rows_at(positions, columns):
            if rows["passage"].null_count < len(rows):
                lasts = rows.filter(pc.equal(pc.add(rows["passage"], 1), rows["passages"]))
                for id, passages in zip(volume_ids(lasts).to_pylist(), lasts["passages"].to_pylist(), strict=True):
                    found = list(snapshot.rows_at(passage_positions(stream, id, passages), columns))
                    if sum(map(len, found)) == passages:  # else it was replaced or deleted just now
                        volumes.append(pa.concat_tables(found, promote_options="permissive"))
                rows = rows.filter(rows["passage"].is_null())
            if len(rows):
                posts.append(rows)
        return Documents(posts, volumes)

    return stream.query(read)


def passage_positions(stream: Stream, id: str, passages: int) -> np.ndarray:
    """Of those that have arrived."""
    positions = look_up(stream.state, pa.array(passage_ids(id, passages)), np.arange(passages) > 0).positions
    return np.asarray(positions[positions < UNSEEN])


def deletions_between(stream: Stream, start: int, end: int) -> list[str]:
    """The ids of the deletions numbered from `start` to before `end`, up to `head.deleted`."""
    return [record["id"] for record in deletion_records(stream, start, end)]


def deletion_records(stream: Stream, start: int, end: int) -> list[dict[str, Any]]:
    def read(snapshot: Snapshot) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for records in snapshot.records("deleted", start):
            found += records[: end - start - len(found)].to_pylist()
            if len(found) == end - start:
                break
        return found

    return stream.query(read)
