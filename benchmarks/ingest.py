"""The whole service against a kafka-python loop around gensim, in one run, in documents a second.

    python -m benchmarks.ingest posts.jsonl.gz --topics 50

Both read one topic of one JSON document a record. It is written beforehand in a transaction, and the clock runs from
the commit until all is done: for topicstream, until /v1/status is idle. gensim is given its dictionary for free.
The embedded log has no such gate, so there the clock also covers reading the file and writing it to the log.
"""

import json
import secrets
import statistics
import time
from contextlib import closing, contextmanager
from threading import Event

from gensim.corpora import Dictionary
from gensim.models import LdaModel
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from benchmarks import common
from topicstream.producers.files import FileProducer
from topicstream.settings import ReadSettings, StoreSettings
from topicstream.store.connect import connect_to_write

PARTITIONS = 3
GENSIM_BATCH = 2000


def words(line):
    return common.gensim_words(common.full_text(json.loads(line)))


@contextmanager
def gated_topic(broker, lines):
    """Yields the topic, and a function that makes its records visible."""
    topic = f"posts-{secrets.token_hex(4)}"
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        admin.create_topics({topic: {"num_partitions": PARTITIONS}}, wait_for_metadata=True)
    options = {"transactional_id": topic, "transaction_timeout_ms": 600_000, "linger_ms": 20, "batch_size": 2**18}
    with closing(KafkaProducer(bootstrap_servers=broker.address, **options)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        for number, line in enumerate(lines):
            producer.send(topic, line, partition=number % PARTITIONS)
        producer.flush()

        def open_gate():
            start = time.perf_counter()
            producer.commit_transaction()
            return start

        yield topic, open_gate


def gensim_loop(broker, lines, topics):
    dictionary = Dictionary(map(words, lines))
    dictionary.filter_extremes(no_below=5, no_above=0.2)
    model = LdaModel(None, topics, id2word=dictionary, eval_every=None)
    options = {
        "bootstrap_servers": broker.address,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
    }
    with (
        gated_topic(broker, lines) as (topic, open_gate),
        closing(KafkaConsumer(group_id=topic, **options)) as consumer,
    ):
        consumer.assign([TopicPartition(topic, number) for number in range(PARTITIONS)])
        consumer.poll(500)
        start, left, bags = open_gate(), len(lines), []
        while left:
            for records in consumer.poll(100, GENSIM_BATCH - len(bags)).values():
                bags += [dictionary.doc2bow(words(record.value)) for record in records]
            if len(bags) == min(GENSIM_BATCH, left):
                model.update(bags)
                for bag in bags:
                    model.get_document_topics(bag)
                consumer.commit()
                left, bags = left - len(bags), []
        return time.perf_counter() - start


def on_kafka(broker, lines, options):
    with (
        gated_topic(broker, lines) as (topic, open_gate),
        common.service(*options, "--kafka-topic", topic, kafka=broker) as server,
    ):
        time.sleep(3)  # it joins the group
        return common.seconds_until_idle(server, len(lines), open_gate())


def embedded(lines, options):
    with common.service(*options) as server:
        _, data, _, stream = server.where
        (file := data / "posts.jsonl").write_bytes(b"\n".join(lines))
        with connect_to_write(StoreSettings(data=data, stream=stream)) as log:
            time.sleep(3)
            start = time.perf_counter()
            FileProducer([file], ReadSettings(), lambda _: None, lambda _: None).send(log, Event())
        return common.seconds_until_idle(server, len(lines), start)


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of topicstream; the median counts")
    parser.add_argument("--entities", help="also measure with this table of entities")
    asked = parser.parse_args()
    lines, options = common.read_lines(asked.corpus), ["--topics", asked.topics]
    with common.broker() as broker:
        peer = gensim_loop(broker, lines, asked.topics)
        common.report(what="gensim loop", seconds=peer, per_second=round(len(lines) / peer))
        ours = {"kafka": lambda: on_kafka(broker, lines, options), "embedded": lambda: embedded(lines, options)}
        if asked.entities:
            ours["kafka with entities"] = lambda: on_kafka(broker, lines, [*options, "--entities", asked.entities])
        for what, measure in ours.items():
            seconds = statistics.median(measure() for _ in range(asked.runs))
            rate = round(len(lines) / seconds)
            common.report(what=f"service, {what}", peer="gensim loop", per_second=rate, ratio=peer / seconds)


if __name__ == "__main__":
    main()
