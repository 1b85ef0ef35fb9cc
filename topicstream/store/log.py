"""The log that producers append to and taggers read. `kafka_log` and `redis_log` implement it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from threading import Event
from typing import Protocol

import pyarrow as pa


class Record(Protocol):
    """A parcel, one JSON document, or a deletion: a key with no value."""

    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


@dataclass(frozen=True)
class Span:
    """A stretch of one partition. A commit needs the partition to be at `start` and to be owned by `owner`."""

    partition: str
    owner: str
    start: int
    end: int
    backlog: bool  # more follows it already


@dataclass(frozen=True)
class Delivery:
    span: Span
    records: Sequence[Record]
    loss: str | None = None  # why the span's records could not be had


class LogReader(Protocol):
    def poll(self, seconds: float) -> list[Delivery]:
        """A few megabytes of what comes next, as soon as there is any."""


class LogWriter(Protocol):
    def append(self, parcel: pa.Table, *, patience: float) -> None:
        """Returns once the parcel is safe. Rides out an outage of up to `patience` seconds."""


class Log(LogWriter, Protocol):
    """How far each partition has been read is in Redis, in the hash `offsets`, which only a commit moves."""

    def lag(self) -> int:
        """How many records are not committed yet."""

    def reading(self, stop: Event) -> AbstractContextManager[LogReader]:
        """Reads this process's share of the partitions, from the committed offsets."""

    def close(self) -> None: ...
