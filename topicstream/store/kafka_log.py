"""The log as a Kafka topic of the stream's name, and any topics of the user's that it reads besides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from threading import Event, Lock
from typing import Literal

import pyarrow as pa
from kafka import KafkaConsumer, TopicPartition

from topicstream.errors import InputError, UnavailableError
from topicstream.store.kafka_client import REQUEST_MS, Cluster, partition_name
from topicstream.store.kafka_reader import KafkaReader
from topicstream.store.kafka_writer import KafkaWriter
from topicstream.store.state import State, script

Start = Literal["earliest", "latest"] | datetime

_FIRST_OFFSETS = script("""
    for at = 2, #ARGV, 2 do redis.call('HSETNX', prefix .. 'offsets', ARGV[at], ARGV[at + 1]) end
""")


class KafkaLog:
    def __init__(self, cluster: Cluster, topic: str, state: State) -> None:
        self._cluster = cluster
        self._topic = topic
        self._state = state
        self._lock = Lock()  # a KafkaConsumer is not thread-safe
        self._reader: KafkaReader | None = None
        self._writer = KafkaWriter(cluster, topic)
        with cluster.reaching():
            self._inspector = KafkaConsumer(**cluster.consumer_options)

    def follow(self, topics: Sequence[str], start: Start) -> None:
        """Makes these the topics to read besides the stream's own. `start` is for those not read before."""
        known = {name.rpartition("/")[0] for name in self._state.numbers("offsets")}
        with self._cluster.reaching(), self._lock:
            for topic in topics:
                if not (partitions := self._partitions(topic)):
                    raise InputError(f"{self._cluster} has no topic {topic!r}. Check --kafka-topic.")
                if topic not in known:
                    offsets = self._offsets_at(partitions, start).items()
                    self._state.run(
                        _FIRST_OFFSETS, *(x for at, offset in offsets for x in (partition_name(at), offset))
                    )
        self._state.call("HSET", self._state.prefix + "about", "kafka_topics", ",".join(topics))

    def append(self, parcel: pa.Table, *, patience: float) -> None:
        self._writer.append(parcel, patience=patience)

    def lag(self) -> int:
        topics = self._topics()
        if not self._lock.acquire(timeout=REQUEST_MS / 1000):
            raise UnavailableError(f"{self._cluster} does not answer.")
        try:
            with self._cluster.reaching():
                partitions = [partition for topic in topics for partition in self._partitions(topic)]
                ends = self._offsets_at(partitions, "latest")
                committed = self._state.numbers("offsets")
                unread = [partition for partition in partitions if partition_name(partition) not in committed]
                committed |= {partition_name(at): offset for at, offset in self._offsets_at(unread, "earliest").items()}
        finally:
            self._lock.release()
        return sum(max(0, end - committed[partition_name(at)]) for at, end in ends.items())

    @contextmanager
    def reading(self, stop: Event) -> Iterator[KafkaReader]:
        # It outlives a restart of the tagger, since leaving the group would make every other member rebalance.
        self._reader = self._reader or KafkaReader(self._cluster, self._topic, self._topics(), self._state)
        self._reader.rewind()
        yield self._reader

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._writer.close()
        self._inspector.close()

    def _topics(self) -> list[str]:
        others = self._state.fields("about").get("kafka_topics", "")
        return list(dict.fromkeys(filter(None, [self._topic, *others.split(",")])))

    def _partitions(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(topic, number) for number in sorted(self._inspector.partitions_for_topic(topic))]

    def _offsets_at(self, partitions: list[TopicPartition], start: Start) -> dict[TopicPartition, int]:
        if start == "earliest":
            return dict(self._inspector.beginning_offsets(partitions, REQUEST_MS))
        offsets = dict(self._inspector.end_offsets(partitions, REQUEST_MS))
        if isinstance(start, datetime):
            moments = dict.fromkeys(partitions, max(0, int(start.timestamp() * 1000)))
            found = self._inspector.offsets_for_times(moments, REQUEST_MS)
            offsets |= {partition: first.offset for partition, first in found.items() if first}
        return offsets
