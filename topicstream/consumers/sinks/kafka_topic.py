"""Tagged documents on a compacted Kafka topic, by id. A deletion is a tombstone."""

from collections.abc import Sequence
from functools import cached_property

import orjson

from topicstream.consumers.sinks.sink import Outcome, Row, Tagged
from topicstream.store.kafka_client import Cluster
from topicstream.store.kafka_writer import KafkaWriter


class TopicSink:
    columns = ("id", "time", "title", "source", "thread", "url")

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self.name = f"kafka:{topic}"
        self._cluster = cluster
        self._topic = topic

    @cached_property
    def _writer(self) -> KafkaWriter:
        return KafkaWriter(self._cluster, self._topic, cleanup="compact")

    def write(self, documents: Sequence[Tagged]) -> Outcome:
        records = ({name: each.row[name] for name in self.columns} | dict(each.tags) for each in documents)
        self._writer.put((record["id"].encode(), orjson.dumps(record, option=orjson.OPT_UTC_Z)) for record in records)
        return Outcome()

    def withdraw(self, deletions: Sequence[Row]) -> Outcome:
        self._writer.put((deletion["id"].encode(), None) for deletion in deletions)
        return Outcome()

    def close(self) -> None:
        if writer := vars(self).pop("_writer", None):
            writer.close()
