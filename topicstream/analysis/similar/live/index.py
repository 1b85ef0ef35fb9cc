"""Similar documents on a live stream. It costs nothing until it is first asked."""

import atexit
import logging
import time
from dataclasses import dataclass
from threading import Event, Thread

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.filters import only_id, titled
from topicstream.analysis.similar.live.builder import Builder
from topicstream.analysis.similar.live.rows import COLUMNS, profile_rows
from topicstream.analysis.similar.live.search import candidates
from topicstream.analysis.similar.live.shelf import Shelf
from topicstream.analysis.similar.profiles import Profiles, profile_text, stemming
from topicstream.analysis.similar.question import Question
from topicstream.analysis.similar.ranking import Match, Ranking
from topicstream.errors import UnavailableError
from topicstream.model.topic_model import TopicModel
from topicstream.store.embedded import try_lock
from topicstream.store.ids import look_up
from topicstream.store.lease import StoppedError
from topicstream.store.lookups import find_rows
from topicstream.store.stream import Stream

logger = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 1.5  # enough to index a small stream, whose very first answer is then whole
_WORTH_WAITING_ROWS = 20_000
_POLL_SECONDS = 0.3
_RETRY_SECONDS = 5


@dataclass(frozen=True)
class Answer:
    similar: list[Match]
    pending: int  # rows of the stream that were not searched, since the index has yet to take them in
    complete: bool


class LiveIndex:
    def __init__(self, stream: Stream, stop: Event) -> None:
        self._stream, self._stop = stream, stop
        self._folder = stream.settings.data / "index" / stream.settings.stream
        self._shelf = Shelf(self._folder, stream.state.fields("about")["identity"])
        self._first_asked: float | None = None
        self._problem: Exception | None = None
        self.thread = Thread(target=self._follow, name="similar", daemon=True)
        self.thread.start()
        atexit.register(self.thread.join, 3)  # a thread that is cut off inside Arrow can abort the process

    def like_document(self, id: str, question: Question, model: TopicModel, other: str | None = None) -> Answer:
        return self._answer(self._stored(id, model), question, model, other)

    def like_text(self, text: str, question: Question, model: TopicModel, other: str | None = None) -> Answer:
        query = profile_text(text, stemming(model.settings.language), model if question.by == "topics" else None)
        return self._answer(query, question, model, other)

    def id_of(self, title: str) -> str:
        self._wake()
        listing, shards = self._shelf.current()
        exact, containing = titled((shard.profiles for shard in shards.values()), title)
        found = self._standing(exact[:1000]) or self._standing(containing[:1000])
        pending = self._stream.state.head().rows - listing.rows
        return only_id(found, title, f" The index has yet to take in {pending:,} rows." if pending > 0 else "")

    def _stored(self, id: str, model: TopicModel) -> Profiles:
        return profile_rows(find_rows(self._stream, id, COLUMNS), stemming(model.settings.language))

    def _answer(self, query: Profiles, question: Question, model: TopicModel, other: str | None) -> Answer:
        self._wake()
        head, (listing, shards) = self._stream.state.head(), self._shelf.current()
        position, own = query.table["position"][0].as_py(), pc.list_flatten(query.table["terms"])
        is_new = position is None or position >= listing.rows

        def frequencies(terms: np.ndarray, at_hand: np.ndarray) -> tuple[np.ndarray, int]:
            counts, documents = self._shelf.frequencies(terms)
            counts[np.searchsorted(terms, own)] += is_new
            return np.maximum(counts, at_hand), documents + is_new

        pending = max(head.rows - listing.rows, 0)
        if other is not None:
            ranking = Ranking(query, self._stored(other, model).table, question, model, frequencies)
            return Answer(ranking.explain(np.array([0])), pending, not pending)
        if pending and self._problem:
            raise UnavailableError(f"The index in {self._folder} cannot be kept up: {self._problem}")
        found = candidates(list(shards.values()), query, question, model, frequencies)
        found = found.filter(pc.not_equal(found["id"], query.table["id"][0]))
        ranking = Ranking(query, standing := self._standing(found), question, model, frequencies)
        matches = ranking.explain(ranking.best(question.limit))
        crowded_out = len(standing) < len(found) and len(matches) < question.limit
        old_tags = question.by == "topics" and any(entry.retags < head.retags_done for entry in listing.entries)
        return Answer(matches, pending, not (pending or crowded_out or old_tags))

    def _standing(self, profiles: pa.Table) -> pa.Table:
        """Without those that were replaced or deleted, however lately."""
        if not len(profiles):
            return profiles
        return profiles.filter(look_up(self._stream.state, profiles["id"]).positions == profiles["position"].to_numpy())

    def _wake(self) -> None:
        if self._first_asked is None:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UnavailableError(f"The index needs a folder that it can write to: {error}") from None
            self._first_asked = time.monotonic()
        while time.monotonic() < self._first_asked + FIRST_WAIT_SECONDS and not self._stop.is_set():
            if not 0 < self._stream.state.head().rows - self._shelf.current()[0].rows <= _WORTH_WAITING_ROWS:
                return
            time.sleep(0.02)

    def _follow(self) -> None:
        """An index that exists is kept up even if nobody asks, since deletions must reach it."""
        while not self._stop.wait(_POLL_SECONDS):
            if not (self._first_asked or self._folder.exists()):
                continue
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                with (self._folder / "lock").open("ab") as lock:
                    if try_lock(lock):
                        self._build()
                    elif self._first_asked:
                        self._shelf.current()  # lets go of files that the builder has removed
            except StoppedError:
                return
            except UnavailableError:
                continue
            except Exception as error:  # a full disk, say. The rest of the API must go on
                if str(error) != str(self._problem):
                    logger.warning("The index of similar documents in %s cannot be kept up: %r", self._folder, error)
                self._problem = error
                self._stop.wait(_RETRY_SECONDS)

    def _build(self) -> None:
        builder = Builder(self._stream, self._shelf, self._stop)
        while self._folder.exists():  # else the lock went with it
            more, self._problem = builder.step(), None
            if self._stop.wait(0 if more else _POLL_SECONDS):
                return
