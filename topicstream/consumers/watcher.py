"""Follows the journal in the order of event time, and records the alerts that it raises."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from threading import Event

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.alerts.alert import Alert
from topicstream.alerts.model_view import ModelView
from topicstream.alerts.watch import CLOCK_SKEW, UNMEASURED, Watch
from topicstream.consumers.pacing import Lull, SavingAllowance
from topicstream.consumers.reordering import Reordering
from topicstream.document import TIME, has_passages, volume_ids
from topicstream.intervals import Interval
from topicstream.model.topic_model import TopicModel
from topicstream.store.alerts import Record, save_watch
from topicstream.store.arrays import read_current, size_of
from topicstream.store.journal import Entry
from topicstream.store.lease import Lease
from topicstream.store.spam import is_spam
from topicstream.store.state import Head
from topicstream.store.stream import Stream
from topicstream.store.tables import replacing
from topicstream.text.entities.matcher import EntityMatcher

SAVE_SECONDS = 5
LONG_PAST = timedelta(days=1)  # and a bucket: an alert about an earlier time is history
_REMEMBERED_EPISODES = 5000
_MODEL_PATIENCE_SECONDS = 5
_COLUMNS = [
    "id",
    "time",
    "thread",
    "source",
    "words",
    "counts",
    "topics",
    "mentions",
    "content_words",
    "known_words",
    "passage",
    "learned",
]


def follow_and_watch(stream: Stream, language: str, stop: Event) -> None:
    with Lease(stream.state, "watcher").held(stop) as lease:
        head = stream.refresh()
        watcher = _Watcher(stream, lease, head, language)
        while not stop.is_set():
            lease.check()
            watcher.step(head)
            if watcher.batches >= head.batches:
                stream.state.wait(head, Lull.patience(unsaved=watcher.unsaved))
            head = stream.refresh()


def model_view(
    model: TopicModel, matcher: EntityMatcher, events_told: int, newest: Callable[[], TopicModel]
) -> ModelView:
    return ModelView(
        changes=len(model.events),
        # A young model's topics come and go as it settles, which is no news.
        births=[event.topic for event in model.events[events_told:] if event.kind == "born" and not model.young],
        redirects=model.redirects,
        top_words=lambda topic: [word.word for word in model.topic(topic).words],
        topic_of=cache(lambda word: _home_of(word, newest())),
        is_name=lambda word: (
            _name_words(matcher).issuperset(word.split()) or re.sub(r"\W", "", word) in _name_words(matcher)
        ),
    )


def _home_of(word: str, model: TopicModel) -> int | None:
    """The topic in which the word ranks highest, taken together with its singular or plural."""
    stem, counts = word.removesuffix("s"), model.components_
    own = counts[:, model.matrix(model.count([stem, stem + "s"])).indices].sum(axis=1, keepdims=True)
    if not own.any():
        return None
    return int(model.topic_ids_[(counts >= own).sum(axis=1).argmin()])


@lru_cache(1)
def _name_words(matcher: EntityMatcher) -> set[str]:
    names = [name.lower() for entity in matcher.entities.values() for name in (entity.name, *entity.aliases)]
    words = {word for name in names for word in (name, *name.split(), *re.split(r"\W+", name))}
    return words | {re.sub(r"\W", "", word) for word in words}


class _Watcher:
    def __init__(self, stream: Stream, lease: Lease, head: Head, language: str) -> None:
        self._stream = stream
        self._lease = lease
        self._bucket = Interval.parse(stream.bucket_name)
        self._watch = Watch(self._bucket, language)
        self._reordering = Reordering(_COLUMNS, stream.state.queue_bytes // 4)
        self._lull = Lull()
        self._allowance = SavingAllowance()
        self.batches, self._bytes = self._saved = head.watched, head.watched_bytes
        self._saved_at, self._changed = time.monotonic(), False
        self._events = 0  # of the model's, that the watch has been told
        self._last_number = head.alerts
        self._episodes: dict[str, Record] = {}  # what an alert keeps when it is updated, by the watch's id for it
        self._news: dict[int, Record] = {}
        if head.watch_version:
            self._restore()

    @property
    def unsaved(self) -> bool:
        return self._saved != (self.batches, self._bytes)

    def step(self, head: Head) -> None:
        if self.batches < head.batches:
            entry = self._stream.journal.entry(self.batches + 1)
            self._take(entry, self._wanted(entry))
        lull = self._lull.has_come(head) and self.batches == head.batches
        if self._reordering and (rows := self._reordering.release(everything=lull)):
            self._observe(rows)
        urgent = any(not record["history"] and number > head.alerts for number, record in self._news.items())
        crowded = self._bytes - self._saved[1] > self._stream.state.queue_bytes // 2
        due = lull or time.monotonic() - self._saved_at > SAVE_SECONDS
        if self.unsaved and (urgent or crowded or (due and (self._allowance.left or not self._changed))):
            self._save()

    def _take(self, entry: Entry, wanted: np.ndarray) -> None:
        self._reordering.add(entry, self._bytes, wanted)
        self.batches, self._bytes = entry.batch, entry.end_bytes

    def _wanted(self, entry: Entry) -> np.ndarray:
        """Not edits, spam, undated documents or those dated in the future."""
        rows, latest = entry.rows, datetime.now(UTC) + timedelta(seconds=CLOCK_SKEW)
        dated = pc.less_equal(rows["time"], pa.scalar(latest, TIME)).fill_null(False)
        wanted = np.asarray(pc.and_(dated, rows["earlier_hashes"].is_null()).to_numpy())
        if (published := self._stream.models.last) and (spam := self._stream.spam.topics(published.model)):
            wanted = wanted & ~is_spam(rows["topics"], spam)
        return wanted

    def _observe(self, rows: pa.Table) -> None:
        head = self._stream.state.head()
        model, now = self._model(head), datetime.now(UTC)
        names = self._stream.entities.current(head).matcher
        view, self._events = model_view(model, names, self._events, self._caught_up_model), len(model.events)
        coverage = rows["known_words"].to_numpy() / np.maximum(rows["content_words"].to_numpy(), 1)
        # A model knows more of the documents that it began with, so their end would look like drift.
        coverage[rows["learned"].fill_null(False).to_numpy()] = UNMEASURED
        rows = rows.append_column("coverage", [coverage.astype(np.float32)])
        if has_passages(rows):
            rows = replacing(rows, thread=pc.if_else(rows["passage"].is_null(), rows["thread"], volume_ids(rows)))
        for alert in self._watch.observe(rows, now=now, model=view):
            record = self._record(alert, self._model(head), now)
            self._news[int(record["id"])] = record
        self._changed = True

    def _model(self, head: Head) -> TopicModel:
        published = self._stream.models.current(head)
        assert published  # rows are committed only once there is a model
        return published.model

    def _caught_up_model(self) -> TopicModel:
        """A backfill outruns the first models, whose topics are rough and soon gone."""
        head, deadline = self._stream.state.head(), time.monotonic() + _MODEL_PATIENCE_SECONDS
        while head.learned_bytes < 0.9 * self._bytes and time.monotonic() < deadline:
            head = self._stream.state.wait(head, 0.25)
        return self._model(head)

    def _record(self, alert: Alert, model: TopicModel, now: datetime) -> Record:
        if alert.id not in self._episodes:
            self._last_number += 1
            raised = np.array([alert.raised_at.replace(tzinfo=None)], "datetime64[us]")
            bucket_end = self._bucket.after(self._bucket.floor(raised))[0].item().replace(tzinfo=UTC)
            self._episodes[alert.id] = {
                "id": str(self._last_number),
                "recorded_at": now.replace(microsecond=0),
                "history": bucket_end < now - LONG_PAST,
            }
            if len(self._episodes) > _REMEMBERED_EPISODES:
                del self._episodes[next(iter(self._episodes))]
        label = None if alert.topic is None else model.labels.get(alert.topic)
        return asdict(alert) | self._episodes[alert.id] | {"label": label}

    def _save(self) -> None:
        """Rows that are still held are saved as positions, and the journal keeps their batches."""
        arrays = None
        if self._changed or self._reordering:
            progress = {"batches": self.batches, "events": self._events, "episodes": self._episodes}
            arrays = self._watch.to_arrays()
            arrays["watcher/progress"] = np.frombuffer(orjson.dumps(progress, option=orjson.OPT_UTC_Z), np.uint8)
            arrays["watcher/held"] = self._reordering.positions()
            self._allowance.spend_on(size_of(arrays), journal_bytes=self._bytes - self._saved[1])
        batches, end_bytes = self._reordering.oldest() or (self.batches, self._bytes)
        percent = int(100 * self._watch.warm_up)
        save_watch(
            self._stream.state,
            self._lease,
            arrays,
            self._news,
            batches=batches,
            end_bytes=end_bytes,
            warm_percent=percent,
        )
        self._saved, self._saved_at, self._changed, self._news = (batches, end_bytes), time.monotonic(), False, {}

    def _restore(self) -> None:
        _, arrays = read_current(self._stream.state, "watch")
        progress, held = orjson.loads(arrays.pop("watcher/progress").tobytes()), arrays.pop("watcher/held")
        self._watch, self._events, self._episodes = Watch.from_arrays(arrays), progress["events"], progress["episodes"]
        while self.batches < progress["batches"]:
            entry = self._stream.journal.entry(self.batches + 1)
            self._take(entry, np.isin(entry.rows["position"].to_numpy(), held))
