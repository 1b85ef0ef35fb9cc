"""Reads the log, tags each document, and commits it to the journal."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.consumers.identity import Indices, Version, id_changes, judge, later_passages
from topicstream.consumers.intake import Arrival, filtered, unpack
from topicstream.consumers.rows import ledger_records, tagged_rows
from topicstream.consumers.volumes import follow_volumes
from topicstream.consumers.warm_up import learned_offsets, mark_learned, warm_up
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings, ReadSettings
from topicstream.store import measures
from topicstream.store.commit import Commit, commit
from topicstream.store.disk import require_room
from topicstream.store.ids import look_up
from topicstream.store.journal import NO_BACKLOG, Contents
from topicstream.store.lease import StoppedError
from topicstream.store.log import LogReader
from topicstream.store.models import Published
from topicstream.store.snapshot import Snapshot
from topicstream.store.state import Head
from topicstream.store.stream import Stream

# How far the tagger may run ahead of the learner. Further, and a new subject would pass by before it has a topic.
LEAD_BYTES = 16 * 2**20
_GATHER_SECONDS = 0.03  # between small batches, since each costs every follower a few milliseconds
_SMALL_BATCH = 100


@dataclass(frozen=True)
class Tagger:
    stream: Stream
    reading: ReadSettings
    model: ModelSettings
    keep_text: bool
    keeps: Callable[[pa.Table], np.ndarray] | None = None  # the filter
    _last_commit: dict[str, float] = field(default_factory=dict)  # its duration goes with the next one

    def run(self, stop: Event) -> None:
        state = self.stream.state
        with self.stream.log.reading(stop) as reader, closing(self._arrivals(reader, stop)) as upcoming:
            learned: dict[str, int] = {}
            has_model = False
            for first in filter(None, upcoming):
                held = [first]
                if not has_model:
                    if not state.head().model_version:
                        held = warm_up(self.stream, self.model, first, upcoming)
                    has_model, learned = state.head().model_version > 0, learned_offsets(state)
                for arrivals in filter(None, held):
                    marked = [mark_learned(arrival, learned) for arrival in arrivals]
                    while not self._tag_and_commit(marked, self._wait_for_room(stop)):
                        pass

    def _arrivals(self, reader: LogReader, stop: Event) -> Generator[list[Arrival], None, None]:
        """Fetches and parses the next batch while this one is tagged."""

        def fetch(pause: float = 0) -> list[Arrival]:
            time.sleep(pause)
            return [filtered(unpack(delivery, self.reading), self.keeps) for delivery in reader.poll(0.25)]

        with ThreadPoolExecutor(1, "intake") as pool:
            coming = pool.submit(fetch)
            while not stop.is_set():
                arrivals = coming.result()
                trickles = 0 < sum(len(arrival.parcel) for arrival in arrivals) < _SMALL_BATCH
                drained = not any(arrival.span.backlog for arrival in arrivals)
                coming = pool.submit(fetch, _GATHER_SECONDS * (trickles and drained))
                yield arrivals

    def _wait_for_room(self, stop: Event) -> Head:
        require_room(self.stream.archive.folder)
        state = self.stream.state
        head = state.head()
        while head.journal_bytes > state.queue_bytes or head.bytes - head.learning_bytes > LEAD_BYTES:
            if stop.is_set():
                raise StoppedError
            head = state.wait(head, 0.25)
        self.stream.journal.forget_passed(head)
        return head

    def _tag_and_commit(self, arrivals: list[Arrival], head: Head) -> bool:
        stream = self.stream
        # There is no model only while no document has come, and then there is nothing to tag.
        published = stream.models.current(head) or Published(0, TopicModel.from_settings(self.model))
        parcel = pa.concat_tables(arrival.parcel for arrival in arrivals)
        linker = stream.entities.current(head)
        known = look_up(stream.state, parcel["id"].fill_null(""), later_passages(parcel))
        verdicts = judge(parcel, known, self._stored_versions)
        dropped_passages = follow_volumes(stream.state, parcel, known, verdicts)
        rows = tagged_rows(parcel, verdicts, published, linker.matcher, keep_text=self.keep_text)
        ledgers = ledger_records(stream, parcel, known, verdicts, keep_text=self.keep_text)
        work = Commit(
            spans=[arrival.span for arrival in arrivals],
            contents=Contents(rows, ledgers, np.array(verdicts.superseded, np.int64)),
            id_changes=dropped_passages + id_changes(parcel, known, verdicts),
            looked_up_at=known.batches,
            model_version=published.version,
            entities_version=linker.version,
            counters=verdicts.counters,
            event_times=dict(_median_times(arrivals)),
            measures=self._last_commit | measures.of_rows(rows),
        )
        start = time.perf_counter()
        committed = commit(stream.state, stream.journal, work)
        self._last_commit.clear()
        self._last_commit.update(measures.of_commit(time.perf_counter() - start))
        return committed

    def _stored_versions(self, positions: Indices) -> dict[int, Version]:
        def read(snapshot: Snapshot) -> dict[int, Version]:
            return {
                row["position"]: Version(
                    row["time"], row["updated"], tuple(row["earlier_hashes"] or ()), row["passages"]
                )
                for rows in snapshot.rows_at(positions, ["time", "updated", "earlier_hashes", "passages"])
                for row in rows.to_pylist()
            }

        return self.stream.query(read) if len(positions) else {}


def _median_times(arrivals: list[Arrival]) -> Iterator[tuple[str, int]]:
    for arrival in arrivals:
        if arrival.span.backlog and len(arrival.parcel):
            times = (
                pc.coalesce(arrival.parcel["time"], arrival.parcel["arrived"]).drop_null().cast(pa.int64()).to_numpy()
            )
            yield arrival.span.partition, int(np.median(times)) // 10**6 if len(times) else NO_BACKLOG
