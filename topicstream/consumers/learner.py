"""Follows the journal, learns from each document once, and publishes the model."""

import logging
import time
from dataclasses import replace
from threading import Event

from topicstream.consumers.pacing import Lull, SavingAllowance
from topicstream.document import full_texts
from topicstream.errors import InputError, NotFoundError
from topicstream.model.topic_model import TopicModel
from topicstream.store.journal import Entry
from topicstream.store.lease import Lease
from topicstream.store.models import Cursor
from topicstream.store.requests import read_edit
from topicstream.store.state import Head, script
from topicstream.store.stream import Stream
from topicstream.text.counts import WordCounts

logger = logging.getLogger(__name__)

PUBLISH_SECONDS = 2
_REST = 8  # times as long as the last save took, before a busy learner saves again

_REPORT_PROGRESS = script(
    "if owns('learner', ARGV[2]) then redis.call('HSET', head, 'learning_bytes', ARGV[3]) changed() end",
    flags="allow-oom",
)


def follow_and_learn(stream: Stream, stop: Event, *, frozen: bool) -> None:
    with Lease(stream.state, "learner").held(stop) as lease:
        head = stream.state.head()
        learner = _Learner(stream, lease, head, frozen=frozen)
        while not stop.is_set():
            lease.check()
            learner.take_in(head)
            if learner.should_save(head):
                learner.save()
            behind = learner.cursor.batches < head.batches
            head = stream.state.head() if behind else stream.state.wait(head, Lull.patience(unsaved=learner.unsaved))
            stream.journal.forget_passed(head)


class _Learner:
    """After a crash, the saved model and its cursor are of the same moment, so nothing is learned twice."""

    def __init__(self, stream: Stream, lease: Lease, head: Head, *, frozen: bool) -> None:
        self._stream = stream
        self._lease = lease
        self._frozen = frozen
        self.cursor = self._saved = Cursor(head.learned, head.learned_bytes, head.edits_done)
        self._model: TopicModel | None = None
        self._changed = False
        self._saved_at = time.monotonic()
        self._save_seconds = 0.0
        self._saved_documents = self._saved_events = 0
        self._saved_young = False
        self._lull = Lull()
        self._allowance = SavingAllowance()
        self._report_progress()

    @property
    def unsaved(self) -> bool:
        return self.cursor != self._saved

    def take_in(self, head: Head) -> None:
        """The next batch, and any edits."""
        if head.model_version and not self._model:
            self._model = self._stream.models.load_for_learning()
            self._note_saved(self._model)
        if self.cursor.batches < head.batches:
            entry = self._stream.journal.entry(self.cursor.batches + 1)
            if self._model and not self._frozen:
                self._learn(self._model, entry)
            self.cursor = replace(self.cursor, batches=entry.batch, bytes=entry.end_bytes)
            self._report_progress()
        while self._model and self.cursor.edits < head.edits_asked:
            self.cursor = replace(self.cursor, edits=self.cursor.edits + 1)
            self._edit(self._model, self.cursor.edits)

    def should_save(self, head: Head) -> bool:
        lull = self._lull.has_come(head) and self.cursor.batches == head.batches
        if not self.unsaved:
            return False
        if (
            self.cursor.edits > self._saved.edits
            or self.cursor.bytes - self._saved.bytes > self._stream.state.queue_bytes // 2
        ):
            return True
        due = lull or time.monotonic() - self._saved_at > PUBLISH_SECONDS
        if not (self._model and self._changed):
            return due
        has_news = len(self._model.events) > self._saved_events or self._model.documents > 2 * self._saved_documents
        rested = time.monotonic() - self._saved_at > _REST * self._save_seconds
        return (lull or (rested and (due or has_news))) and self._allowance.left

    def save(self) -> None:
        model, start = self._model if self._changed else None, time.monotonic()
        if model and not self._frozen:
            model.flush()
        # What a young model tagged is tagged again, until the topics have settled.
        retag = bool(model and self._saved_young and model.documents > self._saved_documents)
        size = self._stream.models.save(model, self.cursor, self._lease, retag=retag)
        self._allowance.spend_on(size, journal_bytes=self.cursor.bytes - self._saved.bytes)
        self._saved, self._saved_at, self._changed = self.cursor, time.monotonic(), False
        if model:
            self._save_seconds = self._saved_at - start
            self._note_saved(model)

    def _note_saved(self, model: TopicModel) -> None:
        self._saved_documents, self._saved_events, self._saved_young = model.documents, len(model.events), model.young

    def _learn(self, model: TopicModel, entry: Entry) -> None:
        rows = entry.rows
        if (learned := entry.rows["learned"].fill_null(False).to_numpy()).any():
            rows = rows.filter(~learned)
        if len(rows):
            model.learn(WordCounts.from_arrow(rows["words"], rows["counts"]), full_texts(rows))
            self._changed = True

    def _edit(self, model: TopicModel, number: int) -> None:
        edit = read_edit(self._stream.state, number)
        try:
            if edit and edit.kind == "label":
                model.set_label(edit.topic, edit.label)
            elif edit and not self._frozen:
                model.merge(edit.topic, edit.into)
            self._changed = True
        except (InputError, NotFoundError) as error:  # the topic ended after the API had checked it
            logger.warning("A topic edit was not made: %s", error)

    def _report_progress(self) -> None:
        self._stream.state.run(_REPORT_PROGRESS, self._lease.token, self.cursor.bytes)
