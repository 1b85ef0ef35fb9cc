"""What the log delivers, as parcels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.document import TIME
from topicstream.readers.records import parse_records, refusal
from topicstream.settings import ReadSettings
from topicstream.store import parcel as parcels
from topicstream.store.log import Delivery, Record, Span
from topicstream.store.tables import replacing

Part = tuple[pa.Table, NDArray[np.int64]]


@dataclass(frozen=True)
class Arrival:
    span: Span
    parcel: pa.Table
    offsets: NDArray[np.int64]  # of the record that brought each row


def unpack(delivery: Delivery, reading: ReadSettings) -> Arrival:
    """Every record ends as at least one row, whatever it holds."""
    origin = delivery.span.partition
    plain = [record for record in delivery.records if record.value and not record.value.startswith(parcels.MAGIC)]
    parts = list(_documents(plain, origin, reading))
    if len(plain) < len(delivery.records):
        parts += _deletions([record for record in delivery.records if record.value is None], origin, reading)
        for record in delivery.records:
            if record.value is not None and (not record.value or record.value.startswith(parcels.MAGIC)):
                parts.append(_parcel(record.value, origin, record.offset))
    if delivery.loss:
        parts.append(_refused(origin, delivery.span.start, delivery.loss))
    if not parts:
        return Arrival(delivery.span, parcels.PARCEL.empty_table(), np.empty(0, np.int64))
    parcel, offsets = pa.concat_tables(table for table, _ in parts), np.concatenate([at for _, at in parts])
    if (np.diff(offsets) < 0).any():
        order = np.argsort(offsets, kind="stable")
        parcel, offsets = parcel.take(order), offsets[order]
    return Arrival(delivery.span, parcel, offsets)


def filtered(arrival: Arrival, keeps: Callable[[pa.Table], np.ndarray] | None) -> Arrival:
    """Marks the posts that the filter turns down."""
    if not keeps or not len(arrival.parcel):
        return arrival
    actions = parcels.actions(arrival.parcel).copy()
    added = np.flatnonzero(actions == parcels.Action.ADD)
    actions[added[~keeps(arrival.parcel.take(added))]] = parcels.Action.FILTER
    return replace(arrival, parcel=replacing(arrival.parcel, action=pa.array(actions)))


def _documents(records: Sequence[Record], origin: str, reading: ReadSettings) -> Iterator[Part]:
    if not records:
        return
    offsets = [record.offset for record in records]
    batch = parse_records([record.value or b"" for record in records], origin=origin, lines=offsets, settings=reading)
    parcel = parcels.pack(batch)
    kept = parcel["line"].to_numpy()
    if batch.documents["time"].null_count:
        # Kafka's own timestamp, so that reading the topic again dates the document the same.
        stamps = np.array([record.timestamp for record in records])[np.searchsorted(offsets, kept)]
        parcel = replacing(parcel, arrived=pa.array(stamps * 1000, TIME, mask=(stamps < 0) | (stamps > 2**42)))
    yield parcel, kept


def _deletions(records: Sequence[Record], origin: str, reading: ReadSettings) -> Iterator[Part]:
    ids = {}
    for record in records:
        try:
            ids[record.offset] = reading.id_prefix + (record.key or b"\xff").decode()
        except UnicodeDecodeError:
            yield _refused(origin, record.offset, "a record with no value is a deletion, and needs the id as its key")
    if ids:
        yield parcels.pack_deletions(list(ids.values())), np.array(list(ids))


def _parcel(value: bytes, origin: str, offset: int) -> Part:
    try:
        parcel = parcels.decode(value)
    except ValueError as error:
        return _refused(origin, offset, f"the record is damaged: {error}" if value else "the record is empty")
    return parcel, np.full(len(parcel), offset)


def _refused(origin: str, offset: int, reason: str) -> Part:
    return parcels.pack(refusal(origin, offset, reason)), np.array([offset])
