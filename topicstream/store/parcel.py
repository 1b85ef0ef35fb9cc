"""What producers put on the log: documents, deletions and rejected records, in order, as one Arrow table."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.document import DOCUMENTS, TIME, Batch
from topicstream.errors import FormatError
from topicstream.store.tables import from_bytes, to_bytes, with_schema

MAGIC = b"topicstream parcel "
_HEADER = MAGIC + b"1\n"


class Action(IntEnum):
    ADD = 0
    DELETE = 1
    REJECT = 2  # `reason` says why, and `text` is the start of the record
    FILTER = 3  # set by the consumer: a post that its filter turns down


PARCEL = pa.schema(
    [
        *DOCUMENTS,
        ("action", pa.int8()),
        ("reason", pa.string()),
        ("arrived", TIME),  # stands in for a missing time; null from a file
        ("learned", pa.bool_()),  # the model has seen it already
    ]
)


def _parcel(columns: dict[str, Any], rows: int, action: Action) -> pa.Table:
    return with_schema({**columns, "action": pa.array(np.full(rows, action, np.int8))}, PARCEL)


def pack(batch: Batch, *, arrived: datetime | None = None, learned: bool = False) -> pa.Table:
    rows = len(batch.documents)
    columns = dict(zip(batch.documents.column_names, batch.documents.columns, strict=True))
    columns |= {"arrived": pa.repeat(pa.scalar(arrived, TIME), rows), "learned": pa.repeat(learned, rows)}
    documents = _parcel(columns, rows, Action.ADD)
    return pa.concat_tables([documents, pack_rejected(batch.rejected)]) if len(batch.rejected) else documents


def pack_rejected(rejected: pa.Table) -> pa.Table:
    columns = {name: rejected[name] for name in ("origin", "line", "id", "reason")}
    return _parcel({**columns, "text": rejected["record"]}, len(rejected), Action.REJECT)


def pack_deletions(ids: Sequence[str]) -> pa.Table:
    return _parcel({"id": pa.array(ids, pa.string())}, len(ids), Action.DELETE)


def actions(parcel: pa.Table) -> NDArray[np.int8]:
    return np.asarray(parcel["action"].to_numpy())


def pieces(parcel: pa.Table, most_bytes: int) -> Iterator[pa.Table]:
    """Cuts it into parcels of at most that size, or of one record."""
    if parcel.nbytes <= most_bytes or len(parcel) == 1:
        yield parcel
    else:
        yield from pieces(parcel.slice(0, len(parcel) // 2), most_bytes)
        yield from pieces(parcel.slice(len(parcel) // 2), most_bytes)


def encode(parcel: pa.Table) -> bytes:
    return b"".join([_HEADER, to_bytes(parcel, compression="lz4")])


def decode(value: bytes) -> pa.Table:
    """Anyone can write to a Kafka topic, so nothing in it is trusted. A damaged parcel raises ValueError."""
    if not value.startswith(_HEADER):
        if value[len(MAGIC) :].partition(b"\n")[0].isdigit():
            raise FormatError("The log holds records of a newer topicstream. Upgrade this consumer.")
        raise ValueError("it has no format version")
    try:
        parcel = from_bytes(value[len(_HEADER) :])
        parcel.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(str(error)) from None
    if parcel.schema != PARCEL or not np.isin(actions(parcel), [Action.ADD, Action.DELETE, Action.REJECT]).all():
        raise ValueError("its columns are not a parcel's")
    action = actions(parcel)
    for column, needed in (("id", action != Action.REJECT), ("content_hash", action == Action.ADD)):
        if parcel[column].filter(needed).null_count:
            raise ValueError(f"a record lacks its {column}")
    return parcel
