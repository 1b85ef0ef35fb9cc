"""Data between executors, as a few large keyed values. Spark then spends nothing on single documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import pyarrow as pa

from topicstream.jobs.spark.session import Frame
from topicstream.model.rounds import RoundModel
from topicstream.model.topic_model import TopicModel

SCHEMA = "key int, data binary"

Parcel = tuple[int, pa.Buffer]


def as_batches(parcels: Iterable[Parcel]) -> Iterator[pa.RecordBatch]:
    for key, data in parcels:
        offsets = pa.array([0, data.size], pa.int32()).buffers()[1]
        column = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, data])
        yield pa.record_batch({"key": pa.array([key], pa.int32()), "data": column})


def of_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    for batch in batches:
        yield from zip(batch["key"].to_pylist(), (data.as_buffer() for data in batch["data"]), strict=True)


def map_parcels(frame: Frame, work: Callable[[Iterator[Parcel]], Iterable[Parcel]]) -> Frame:
    """`work` gets all the parcels of one task."""
    return frame.mapInArrow(lambda batches: as_batches(work(of_batches(batches))), SCHEMA)


def map_groups(frame: Frame, tasks: int, work: Callable[[int, Iterator[pa.Buffer]], Iterable[Parcel]]) -> Frame:
    """`work` gets each key with all of its values."""
    shuffled = frame.repartitionById(tasks, frame.key % tasks).sortWithinPartitions("key")
    return map_parcels(shuffled, partial(_each_group, work))


def _each_group(
    work: Callable[[int, Iterator[pa.Buffer]], Iterable[Parcel]], parcels: Iterator[Parcel]
) -> Iterator[Parcel]:
    for key, values in by_key(parcels):
        yield from work(key, values)


def by_key(parcels: Iterable[Parcel]) -> Iterator[tuple[int, Iterator[pa.Buffer]]]:
    return ((key, (data for _, data in group)) for key, group in groupby(parcels, itemgetter(0)))


def collect(frame: Frame) -> list[Parcel]:
    return sorted(of_batches(frame.toArrow().to_batches()), key=itemgetter(0))


def pack(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def unpack(data: pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


@dataclass
class SentModel:
    """A model to broadcast. Each worker process restores it once, however many tasks it runs."""

    arrays: dict[str, Any]

    @classmethod
    def of(cls, model: TopicModel) -> Self:
        return cls({name: array for name, array in model.to_arrays().items() if not name.startswith("learning/")})

    @cached_property
    def model(self) -> RoundModel:
        arrays, self.arrays = self.arrays, {}
        return RoundModel.from_arrays(arrays)
