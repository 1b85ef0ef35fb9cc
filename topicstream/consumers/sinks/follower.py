"""Brings one sink up to date. It reads the archive as well as the journal, so nothing waits in Redis for it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa

from topicstream.consumers.sinks.sink import Outcome, Sink, Tagged
from topicstream.errors import TopicstreamError
from topicstream.store.changes import deletion_records, documents_at
from topicstream.store.lease import Lease
from topicstream.store.sinks import LAST_ATTEMPT, Progress, SinkRecord, Waiting
from topicstream.store.spam import spam_score
from topicstream.store.state import Head
from topicstream.store.stream import Stream
from topicstream.store.tagged import TAG_COLUMNS, as_one, labelled

logger = logging.getLogger(__name__)

BATCH = 2000
TOP_TOPICS = 5
_LONGEST_PAUSE_SECONDS = 30


class _DownError(Exception):
    """The sink's own outage, as against Redis's."""


def follow_and_send(stream: Stream, sink: Sink, stop: Event) -> None:
    with Lease(stream.state, f"sink:{sink.name}").held(stop) as lease:
        record = SinkRecord(stream.state, sink.name)
        follower, pause = _Follower(stream, sink, record, lease, record.progress()), 0.0
        while not stop.is_set():
            lease.check()
            head = stream.refresh()
            try:
                if not follower.step(head):
                    stream.state.wait(head, 0.25)
                pause = 0
            except _DownError as error:
                if str(error) != follower.progress.problem:
                    logger.warning("A sink is waiting, and will catch up by itself. %s", error)
                    follower.save(replace(follower.progress, problem=str(error)))
                stop.wait(pause := min(2 * pause + 0.25, _LONGEST_PAUSE_SECONDS))


@dataclass
class _Follower:
    """Each document is sent as it is at that moment, so the four kinds of work may come in any order."""

    stream: Stream
    sink: Sink
    record: SinkRecord
    lease: Lease
    progress: Progress

    def step(self, head: Head) -> bool:
        """A batch of each kind, so that none starves. False if there was nothing to do."""
        if head.retags_done != (at := self.progress).retags:
            self.save(replace(at, retags=head.retags_done, resent=0, resend_end=at.rows))
        before = self.progress
        if (at := self.progress).deletions < head.deleted:
            end = min(at.deletions + BATCH, head.deleted)
            records = deletion_records(self.stream, at.deletions, end)
            self._settle(replace(at, deletions=end), len(records), _asking(self.sink.withdraw, records))
        if due := self.record.due(BATCH):
            self._send(due.positions, self.progress, due)
        if self.record.has_room():
            if (at := self.progress).rows < head.rows:
                self._send(np.arange(at.rows, end := min(at.rows + BATCH, head.rows)), replace(at, rows=end))
            if (at := self.progress).resent < at.resend_end:
                self._send(np.arange(at.resent, end := min(at.resent + BATCH, at.resend_end)), replace(at, resent=end))
        return self.progress is not before

    def save(self, progress: Progress, **changes: Any) -> None:
        self.record.save(self.lease, progress, **changes)
        self.progress = progress

    def _send(self, positions: np.ndarray, reached: Progress, retried: Waiting | None = None) -> None:
        documents = self._tagged(positions)
        self._settle(reached, len(documents), _asking(self.sink.write, documents), retried)

    def _settle(self, reached: Progress, tried: int, outcome: Outcome, retried: Waiting | None = None) -> None:
        attempt, missing, failed = retried.attempt + 1 if retried else 0, outcome.missing, outcome.failed
        if attempt > LAST_ATTEMPT:
            missing, failed = [], failed + [(row["id"], "the post never appeared in the index") for row in missing]
        if failed:
            logger.warning(
                "A sink refused %d documents; GET /v1/sinks lists them. The first: %s", len(failed), failed[0]
            )
        progress = replace(
            reached,
            sent=reached.sent + tried - len(missing) - len(failed),
            failed=reached.failed + len(failed),
            waiting=reached.waiting + len(missing) - (len(retried.positions) if retried else 0),
            problem=None,
        )
        waiting = Waiting(attempt, np.array([row["position"] for row in missing], np.int64))
        self.save(progress, done=retried, waiting=waiting, failures=failed)

    def _tagged(self, positions: np.ndarray) -> list[Tagged]:
        found = documents_at(self.stream, positions, [*self.sink.columns, *TAG_COLUMNS, "mentions", "model_version"])
        rows = [row for posts in found.posts for row in posts.to_pylist()] + list(map(_rolled_up, found.volumes))
        # After the rows were read, so that it knows each of their topics.
        if not (published := self.stream.models.current(self.stream.refresh())):
            return []
        model, spam, documents = published.model, self.stream.spam.topics(published.model), []
        for row in rows:
            topics = labelled(row["topics"], model)
            tags = {"topics": topics[:TOP_TOPICS], "entities": row["mentions"], "spam": spam_score(topics, spam)}
            documents.append(Tagged(row, tags | {"model_version": row["model_version"]}))
        return documents


def _rolled_up(volume: pa.Table) -> dict[str, Any]:
    mentions = sorted(volume["mentions"].combine_chunks().flatten().unique().to_pylist())
    whole = {
        "topics": as_one(volume).topics[0].as_py(),
        "mentions": mentions,
        "position": volume["position"][-1].as_py(),
    }
    return dict(volume[:1].to_pylist()[0], **whole)


def _asking(call: Callable[[list[Any]], Outcome], items: list[Any]) -> Outcome:
    try:
        return call(items) if items else Outcome()
    except TopicstreamError as error:
        raise _DownError(str(error)) from None
