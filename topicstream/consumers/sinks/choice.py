"""The sinks that a consumer's options ask for."""

import orjson

from topicstream.consumers.sinks.addressing import Addressing
from topicstream.consumers.sinks.sink import Sink
from topicstream.errors import InputError
from topicstream.settings import ConsumeSettings, ReadSettings
from topicstream.store.stream import Stream


def choose_sinks(stream: Stream, consume: ConsumeSettings, reading: ReadSettings) -> list[Sink]:
    """None of them connects yet: a sink that is down must not keep the consumer from starting."""
    sinks: list[Sink] = []
    if topic := consume.sinks.kafka_topic:
        from topicstream.consumers.sinks.kafka_topic import TopicSink
        from topicstream.store.kafka_client import Cluster

        if not stream.settings.kafka:
            raise InputError("--sink-topic needs --kafka HOST:PORT.")
        if topic in (stream.settings.stream, *consume.kafka_topics):
            raise InputError(f"--sink-topic {topic} is a topic that this stream reads. Name another.")
        sinks.append(TopicSink(Cluster(stream.settings), topic))
    if index := consume.sinks.index:
        from topicstream.consumers.sinks.search_index import IndexSink

        addressing = Addressing.from_settings(index, reading.id_prefix)
        sinks.append(IndexSink(index, addressing))
        addressing.share(stream)
    stream.state.call("HSET", stream.state.prefix + "about", "sinks", orjson.dumps([sink.name for sink in sinks]))
    return sinks
