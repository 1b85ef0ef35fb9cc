"""A stream with its roles in the test's own process."""

from contextlib import contextmanager

import pyarrow.parquet as pq

from tests.support.servers import wait_until
from topicstream.readers.records import from_objects
from topicstream.service.consumer import Consumer
from topicstream.service.supervisor import Supervisor
from topicstream.settings import ConsumeSettings, ModelSettings, ReadSettings
from topicstream.store.parcel import pack

READING = ReadSettings()
FOUR_TOPICS = ModelSettings(topics=4)


def parcel_of(records):
    return pack(from_objects(records, origin="test", lines=range(len(records)), settings=READING))


def send(stream, records):
    stream.log.append(parcel_of(records), patience=10)


def live_rows(stream, *columns):
    return stream.query(lambda snapshot: [row for rows in snapshot.rows(columns) for row in rows.to_pylist()])


@contextmanager
def consuming(stream, *, reading=READING, model=FOUR_TOPICS, **settings):
    """Yields a function that waits until all is done, and returns the head."""
    consumer, supervisor = Consumer(ConsumeSettings(**settings), reading, model), Supervisor()
    consumer.prepare(stream)
    consumer.start(stream, supervisor)

    def settled():
        if supervisor.failure:
            raise supervisor.failure
        return not stream.log.lag() and (head := stream.state.head()).settled and head

    try:
        yield lambda: wait_until(settled, seconds=240, explain=stream.state.head)
    finally:
        supervisor.join()
    if supervisor.failure:
        raise supervisor.failure


def stored_values(stream):
    """Every value in every file, with the whole of each dictionary page."""
    found = []
    for path in stream.archive.folder.glob("*/*"):
        table = pq.read_table(path, read_dictionary=["words.list.element"])
        found.append(str(table.to_pylist()))
        if path.parent.name == "documents":
            found += [str(chunk.values.dictionary.to_pylist()) for chunk in table["words"].chunks]
    return " ".join(found)
