"""Appending to a Kafka topic, which is made if it is missing."""

from collections.abc import Iterable
from contextlib import closing, suppress

import numpy as np
import pyarrow as pa
from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError, TopicAlreadyExistsError
from kafka.producer.future import FutureRecordMetadata

from topicstream.document import MAX_RECORD_BYTES, volume_ids
from topicstream.errors import UnavailableError
from topicstream.store import parcel as parcels
from topicstream.store.ids import id_keys
from topicstream.store.kafka_client import REQUEST_MS, Cluster

NEW_TOPIC_PARTITIONS = 3
_LARGEST_MESSAGE = 2 * MAX_RECORD_BYTES
_DELIVERY_SECONDS = 24 * 3600  # the client tries again for this long, and the broker drops any repeat
_PARCEL_BYTES = 900_000  # fits a topic that someone else made, with Kafka's default limit of 1 MiB


class KafkaWriter:
    def __init__(self, cluster: Cluster, topic: str, *, cleanup: str = "delete") -> None:
        self._cluster = cluster
        self._topic = topic
        self._overdue: FutureRecordMetadata | None = None
        options = cluster.client_options
        with cluster.reaching():
            with closing(KafkaAdminClient(**options)) as admin, suppress(TopicAlreadyExistsError):
                if topic not in admin.list_topics():
                    configs = {"max.message.bytes": str(_LARGEST_MESSAGE), "cleanup.policy": cleanup}
                    new_topic = {"num_partitions": NEW_TOPIC_PARTITIONS, "configs": configs}
                    admin.create_topics({topic: new_topic}, wait_for_metadata=True)
            self._producer = KafkaProducer(
                **options,
                max_request_size=_LARGEST_MESSAGE,
                delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
                metrics_enabled=False,
                batch_size=2**18,
            )
            self._producer.partitions_for(topic)

    def append(self, parcel: pa.Table, *, patience: float) -> None:
        self._refuse_while_overdue()
        with self._cluster.reaching():
            count = len(self._producer.partitions_for(self._topic))
            # By id, so that a document's edits and its deletion stay in order.
            partitions = id_keys(volume_ids(parcel).fill_null(""))[:, -1].astype(np.int32) % count
            receipts = [
                self._producer.send(self._topic, parcels.encode(piece), partition=partition)
                for partition in np.unique(partitions).tolist()
                for piece in parcels.pieces(parcel.filter(partitions == partition), _PARCEL_BYTES)
            ]
            self._wait_for(receipts, patience)

    def put(self, records: Iterable[tuple[bytes, bytes | None]]) -> None:
        """Plain records, each a key and a value. Returns once they are safe."""
        self._refuse_while_overdue()
        with self._cluster.reaching():
            self._wait_for([self._producer.send(self._topic, value, key) for key, value in records], 0)

    def _refuse_while_overdue(self) -> None:
        """The client's own queue has no bound, and keeps what we have stopped waiting for."""
        if (overdue := self._overdue) and not overdue.is_done:
            raise UnavailableError(f"{self._cluster} has not yet confirmed an earlier record.")

    def _wait_for(self, receipts: list[FutureRecordMetadata], patience: float) -> None:
        for receipt in receipts:
            try:
                receipt.get(timeout=min(patience, _DELIVERY_SECONDS) + REQUEST_MS / 1000)
            except KafkaTimeoutError:
                self._overdue = receipt
                raise

    def close(self) -> None:
        with suppress(KafkaError):
            self._producer.close(timeout=0)  # whatever was accepted has been waited for
