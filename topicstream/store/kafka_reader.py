"""One member of the stream's consumer group. Kafka shares out the partitions, and Redis holds their offsets."""

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, OffsetOutOfRangeError

from topicstream.store.kafka_client import REQUEST_MS, Cluster, partition_name
from topicstream.store.lease import new_token
from topicstream.store.log import Delivery, Span
from topicstream.store.state import FencedError, State, script

logger = logging.getLogger(__name__)

_MIRROR_SECONDS = 2
_PROBE_SECONDS = 5

_CLAIM = script("""
    redis.call('SET', prefix .. 'owner:' .. ARGV[2], ARGV[3])
    redis.call('HSETNX', prefix .. 'offsets', ARGV[2], ARGV[4])
    return redis.call('HGET', prefix .. 'offsets', ARGV[2])
""")


class KafkaReader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, cluster: Cluster, group: str, topics: Sequence[str], state: State) -> None:
        self._cluster = cluster
        self._state = state
        self._token = new_token()
        self._offsets: dict[TopicPartition, int] = {}  # where the next delivery of each claimed partition starts
        self._unclaimed = False
        self._mirrored_at = self._heard_at = time.monotonic()
        with cluster.reaching():
            self._consumer = KafkaConsumer(
                **cluster.consumer_options,
                group_id=group,
                session_timeout_ms=8000,  # how long a dead member's partitions go unread
                heartbeat_interval_ms=1000,
                fetch_max_wait_ms=100,
                fetch_max_bytes=4 * 2**20,
                max_partition_fetch_bytes=2 * 2**20,
                max_poll_records=50_000,
            )
            self._consumer.subscribe(topics, listener=self)
            # The client joins without waiting for metadata, and as the leader would then hand out no partitions.
            for topic in topics:
                self._consumer.partitions_for_topic(topic)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Nothing to save: the next owner's claim fences whatever is still under way here."""

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        """Runs on the client's IO thread, where an error would be lost, so the claim waits for the next poll."""
        for partition in assigned:
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)  # any position keeps the client from looking for one in Kafka
        self.rewind()

    def rewind(self) -> None:
        self._unclaimed = True

    def poll(self, seconds: float) -> list[Delivery]:
        with self._cluster.reaching():
            if self._unclaimed:
                self._claim()
            try:
                fetched = self._consumer.poll(int(seconds * 1000))
            except OffsetOutOfRangeError as error:
                return [self._skip_loss(partition) for partition in error.args[0]]
            if self._unclaimed:
                return []
            deliveries = []
            for partition, start in self._offsets.items():
                records = fetched.get(partition, [])
                if records and records[0].offset < start:
                    raise FencedError(f"Kafka went back in {partition_name(partition)}.")
                # Transaction markers move the position without giving a record.
                if partition in self._consumer.assignment():
                    deliveries.append(Delivery(self._advance(partition, self._position(partition, start)), records))
            moved = any(delivery.span.end > delivery.span.start for delivery in deliveries)
            self._keep_in_touch(heard=moved)
            # A partition whose turn has not come yet is reported too, or the watermark would pass its documents.
            return [each for each in deliveries if moved and (each.span.end > each.span.start or each.span.backlog)]

    def close(self) -> None:
        with suppress(KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=1000)

    def _position(self, partition: TopicPartition, start: int) -> int:
        position: int | None = self._consumer.position(partition, timeout_ms=0)
        return start if position is None else position

    def _advance(self, partition: TopicPartition, end: int) -> Span:
        start, self._offsets[partition] = self._offsets[partition], end
        return Span(
            partition_name(partition), self._token, start, end, end < (self._consumer.highwater(partition) or 0)
        )

    def _claim(self) -> None:
        self._offsets = {}
        partitions = list(self._consumer.assignment())
        for partition, first in self._consumer.beginning_offsets(partitions, REQUEST_MS).items():
            offset = int(self._state.run(_CLAIM, partition_name(partition), self._token, first))
            self._consumer.seek(partition, offset)
            self._consumer.resume(partition)
            self._offsets[partition] = offset
        self._unclaimed = False

    def _skip_loss(self, partition: TopicPartition) -> Delivery:
        """Stopping would only let retention take more, so the loss goes on record and the stream goes on."""
        wanted = self._offsets[partition]
        first = self._consumer.beginning_offsets([partition], REQUEST_MS)[partition]
        if wanted < first:
            loss = f"Kafka removed offsets {wanted} to {first - 1} before they were read. Send those records again."
        else:
            loss = f"The partition no longer reaches offset {wanted}, so it is read again from offset {first}."
        logger.error("%s: %s", partition_name(partition), loss)
        self._consumer.seek(partition, first)
        return Delivery(self._advance(partition, first), [], loss)

    def _keep_in_touch(self, *, heard: bool) -> None:
        now = time.monotonic()
        if heard:
            self._heard_at = now
        elif now - self._heard_at > _PROBE_SECONDS:
            # A poll is silent about a broker that has gone, and this raises.
            self._heard_at = now
            self._consumer.end_offsets(list(self._offsets), REQUEST_MS)
        if now - self._mirrored_at > _MIRROR_SECONDS and self._offsets:
            # Only for the user's lag monitors; never read back.
            self._mirrored_at = now
            committed = self._state.numbers("offsets")
            self._consumer.commit_async(
                {at: OffsetAndMetadata(committed[partition_name(at)], "", -1) for at in self._offsets}
            )
