"""The part of a `TopicModel` that says what its topics are, and lets a person label and merge them."""

from dataclasses import replace
from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.errors import InputError, NotFoundError
from topicstream.model._reader import Reader
from topicstream.model.catalogue import Catalogue, Event, Topic
from topicstream.model.learner import Learner
from topicstream.model.parameters import whole
from topicstream.model.top_words import LABEL_CANDIDATES, Word, describe
from topicstream.model.vocabulary import Floats, Vocabulary
from topicstream.text.strings import Flags, Ints

MAX_TOP_WORDS = 1000

_DESCRIBING = Lock()  # not a model's own, since a lock cannot be copied


class NamedTopics:
    _learner: Learner
    _vocabulary: Vocabulary
    _catalogue: Catalogue
    # Kept until the model changes
    _topics: dict[int, list[Topic]]
    _labels: dict[int, str] | None
    _unlearned: Flags | None
    _last_reader: Reader | None

    @property
    def documents(self) -> int:
        return self._learner.documents

    @property
    def young(self) -> bool:
        """Whether the topics are still settling."""
        return self._learner.young

    @property
    def ready(self) -> bool:
        """Whether there are topics to tag with."""
        return self.documents > 0 and bool(self._learner.topic_totals.any())

    @property
    def topic_ids_(self) -> Ints:
        """The live topics, in the order of `transform`'s columns and `components_`'s rows."""
        return self._learner.topic_ids

    @property
    def components_(self) -> Floats:
        """Expected counts, [live topics, words]."""
        return self._learner.word_topic.T

    @property
    def prior_(self) -> Floats:
        """The weight that each live topic has in a document before its words are read."""
        return self._learner.prior

    @property
    def words_(self) -> list[str]:
        return list(self._vocabulary.words.to_pylist())

    def spell(self, columns: NDArray[np.intp]) -> list[str]:
        """Some of `words_`."""
        return list(self._vocabulary.words.take(columns).to_pylist())

    def topics(self, words: int = 10) -> list[Topic]:
        """The live topics, largest first."""
        words = whole("The number of words", words, 0, MAX_TOP_WORDS)
        if not self.ready:
            return []
        # Describing passes over the whole model, so it is done once for all who ask for no more words than that.
        with _DESCRIBING:
            size = max(words, LABEL_CANDIDATES)
            if size not in self._topics:
                usual = {most: topics for most, topics in self._topics.items() if most == LABEL_CANDIDATES}
                self._topics = usual | {size: self._described(size)}
            return [replace(topic, words=topic.words[:words]) for topic in self._topics[size]]

    def _described(self, words: int) -> list[Topic]:
        totals = self._learner.topic_totals
        descriptions = describe(self._learner.word_topic, totals, self._vocabulary, words)
        shares = (totals / totals.sum()).tolist()
        live = map(self._catalogue.live_topic, self.topic_ids_.tolist(), shares, descriptions)
        return sorted(live, key=lambda topic: (-topic.share, topic.id))

    def topic(self, id: int, words: int = 10) -> Topic:
        """The topic that the id stands for today: a merged id leads to its target, and a retired one stays readable."""
        id, live = self.resolve(id), self.topics(words)
        if id in self._catalogue.ended:
            return self._catalogue.ended_topic(id, words)
        return next(topic for topic in live if topic.id == id)

    def resolve(self, id: int) -> int:
        if id not in self._catalogue.ended and not (self.ready and id in self.topic_ids_.tolist()):
            raise NotFoundError(f"There is no topic {id}: list the topics to see their ids.")
        return self.redirects.get(id, int(id))

    @property
    def labels(self) -> dict[int, str]:
        """The label of every id that there has been."""
        if self._labels is None:
            ended = [self._catalogue.ended_topic(id, 0) for id in self._catalogue.ended]
            self._labels = {topic.id: topic.label for topic in [*ended, *self.topics()]}
        return self._labels

    @property
    def redirects(self) -> dict[int, int]:
        """Each merged id, and the id that it now stands for."""
        return self._catalogue.redirects

    @property
    def events(self) -> list[Event]:
        """Every birth, merger and retirement, oldest first."""
        return self._catalogue.events

    def set_label(self, id: int, label: str | None) -> None:
        """Names the topic for good; None brings back its automatic label."""
        self._catalogue.set_label(self.resolve(id), label)
        self._changed()

    def merge(self, id: int, into: int) -> None:
        """Folds one live topic into another, to which its id then leads."""
        source, target = self.resolve(id), self.resolve(into)
        if source == target:
            raise InputError(f"Topics {id} and {into} are already one topic: choose two different ones.")
        for topic in {source, target} & self._catalogue.ended.keys():
            raise InputError(f"Topic {topic} is retired: only live topics can be merged.")
        self._learner.merge(source, target)
        self._changed()

    def _changed(self, words: pa.StringArray | None = None) -> None:
        """Files the learner's events, whose rows are spelled by `words` if the vocabulary has moved on since."""
        self._topics, self._labels, self._unlearned, self._last_reader = {}, None, None, None
        for event in self._learner.take_events():
            spelled = (self._vocabulary.words if words is None else words).take(np.array(event.rows, np.int64))
            top = tuple(map(Word, spelled.to_pylist(), event.weights))
            self._catalogue.record(
                Event(len(self.events) + 1, event.documents, event.kind, event.topic, event.related, top)
            )
