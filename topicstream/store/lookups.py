"""Finding one document, one thread, or a page of rejected records."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.errors import FormatError, NotFoundError
from topicstream.store.changes import passage_positions
from topicstream.store.ids import DELETED, UNSEEN, look_up
from topicstream.store.snapshot import Snapshot
from topicstream.store.stream import Stream


def find_document(stream: Stream, id: str, columns: Sequence[str]) -> dict[str, Any]:
    missed = None
    while True:
        positions = look_up(stream.state, pa.array([id])).positions
        if positions[0] == UNSEEN:
            raise NotFoundError(f"There is no document {id!r}. One that was just sent may still be on the log.")
        if positions[0] == DELETED:
            raise NotFoundError(f"The document {id!r} was deleted.")
        if positions[0] == missed:
            raise FormatError(f"The archive lacks the row of document {id!r}.")
        if found := stream.query(lambda snapshot, at=positions: list(snapshot.rows_at(at, columns))):  # type: ignore[misc]
            return dict(found[0].to_pylist()[0])
        missed = positions[0]  # it was replaced or deleted just now


def find_later_passages(stream: Stream, id: str, passages: int, columns: Sequence[str]) -> list[dict[str, Any]]:
    """Those that have arrived."""
    positions = passage_positions(stream, id, passages)[1:]
    found = stream.query(lambda snapshot: list(snapshot.rows_at(positions, columns)))
    return [row for rows in found for row in rows.to_pylist()]


def find_thread(snapshot: Snapshot, thread: str, columns: Sequence[str]) -> pa.Table:
    """Its posts, in the order of their arrival."""
    positions = [
        rows["position"].filter(pc.equal(rows["thread"], thread)).to_numpy() for rows in snapshot.rows(["thread"])
    ]
    posts = list(snapshot.rows_at(np.concatenate([np.empty(0, np.int64), *positions]), columns))
    if not posts:
        raise NotFoundError(f"No document belongs to a thread {thread!r}.")
    return pa.concat_tables(table.select(columns) for table in posts)


def rejected_page(snapshot: Snapshot, first: int, limit: int) -> list[dict[str, Any]]:
    page: list[dict[str, Any]] = []
    for rejected in snapshot.records("rejected", first):
        page += rejected.slice(0, limit - len(page)).to_pylist()
        if len(page) == limit:
            break
    return page
