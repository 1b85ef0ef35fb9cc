"""Finding one document, one thread, or a page of rejected records."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.errors import FormatError, NotFoundError
from topicstream.store.changes import passage_positions
from topicstream.store.ids import DELETED, UNSEEN, look_up
from topicstream.store.parts import parts_of
from topicstream.store.snapshot import Snapshot
from topicstream.store.stream import Stream
from topicstream.store.summaries import Rows, thread_keys
from topicstream.text.strings import word_keys


def find_rows(stream: Stream, id: str, columns: Sequence[str]) -> pa.Table:
    """A post's one row, or those of a volume's passages that have arrived, in order."""
    columns = list(dict.fromkeys([*columns, "passage", "passages"]))
    tables = [_first_row(stream, id, columns)]
    if passages := tables[0]["passages"][0].as_py():
        positions = passage_positions(stream, id, passages)[1:]
        tables += stream.query(lambda snapshot: list(snapshot.rows_at(positions, columns)))
    return pa.concat_tables((rows.select(columns) for rows in tables), promote_options="permissive")


def _first_row(stream: Stream, id: str, columns: Sequence[str]) -> pa.Table:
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
            return found[0]
        missed = positions[0]  # it was replaced or deleted just now


def rows_by_position(snapshot: Snapshot, positions: Sequence[int], columns: Sequence[str]) -> list[dict[str, Any]]:
    """In the order of the positions, which are those of live rows."""
    tables = snapshot.rows_at(np.array(positions, np.int64), columns)
    rows = {row.pop("position"): row for table in tables for row in table.to_pylist()}
    return [rows[position] for position in positions]


def find_thread(snapshot: Snapshot, thread: str, columns: Sequence[str]) -> pa.Table:
    """Its posts, in the order of their arrival."""
    key, positions = word_keys(pa.array([thread])), [np.empty(0, np.int64)]
    for part in parts_of(snapshot) if thread else ():
        if (found := part.summary(thread_keys) == key).any():
            positions.append(part.summary(Rows.of).positions[found])
    tables = snapshot.rows_at(np.concatenate(positions), [*columns, "thread"])
    posts = [rows.select(columns).filter(pc.equal(rows["thread"], thread)) for rows in tables]  # keys may collide
    if not any(map(len, posts)):
        raise NotFoundError(f"No document belongs to a thread {thread!r}.")
    return pa.concat_tables(posts)


def rejected_page(snapshot: Snapshot, first: int, limit: int) -> list[dict[str, Any]]:
    page: list[dict[str, Any]] = []
    for rejected in snapshot.records("rejected", first):
        page += rejected.slice(0, limit - len(page)).to_pylist()
        if len(page) == limit:
            break
    return page
