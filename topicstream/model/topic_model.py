"""Topics from text, over an open vocabulary."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import orjson
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.errors import InputError, NotFoundError, UnavailableError
from topicstream.model import model_file
from topicstream.model.catalogue import Catalogue, Event, Topic
from topicstream.model.learner import Learner
from topicstream.model.parameters import parse_seeds, whole
from topicstream.model.tag_results import Result, add_explanations, tag_results
from topicstream.model.tags import Tags, heaviest, make_tags
from topicstream.model.top_words import Word, describe
from topicstream.model.vocabulary import UNKNOWN, Floats, Vocabulary
from topicstream.settings import ModelSettings
from topicstream.text.counting import Texts, count_words, text_batches
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language
from topicstream.text.phrases import Phrases, PhraseSampler, find_phrases, sample
from topicstream.text.strings import Flags, Ints, pack, unpack

BLOCK_CELLS = 2**22  # documents times topics inferred at a time
FIT_SAMPLE_BYTES = 2**23
MAX_TOP_WORDS = 1000


class TopicModel:
    """Learns topics from texts and tags texts with them.

    >>> texts = ["brake pads and brake rotors", "the goalie saved the puck", "worn rotors", "a goalie lost the puck"]
    >>> model = TopicModel(2).fit(texts)
    >>> model.transform(["new brake pads"]).shape
    (1, 2)

    Any number of threads may tag at once, but none while another makes the same object learn.
    """

    def __init__(
        self,
        n_components: int = ModelSettings.topics,
        *,
        random_state: int = ModelSettings.seed,
        language: str = ModelSettings.language,
        stem: bool = ModelSettings.stem,
        max_words: int = ModelSettings.max_words,
        half_life: int = ModelSettings.half_life,
        seed_words: Sequence[Sequence[str]] = ModelSettings.seed_words,
    ) -> None:
        self._language = Language(language, stem=stem)
        self._seeds = parse_seeds(seed_words, self._language)
        self.settings = ModelSettings(
            topics=whole("The number of topics", n_components, max(1, len(self._seeds))),
            language=language,
            stem=bool(stem),
            max_words=whole("The vocabulary's size", max_words, max(1, sum(map(len, self._seeds)))),
            half_life=whole("The half-life", half_life, 1),
            seed_words=tuple(map(tuple, seed_words)),
            seed=whole("The random seed", random_state, 0),
        )
        self._reset()

    @classmethod
    def from_settings(cls, settings: ModelSettings) -> Self:
        options = asdict(settings)
        return cls(options.pop("topics"), random_state=options.pop("seed"), **options)

    def _reset(self) -> None:
        settings, seeds = self.settings, [word for group in self._seeds for word in group]
        self._phrases = Phrases(pa.array(sorted({word for word in seeds if " " in word}), pa.string()))
        self._sampler = PhraseSampler(self._language)
        self._vocabulary = Vocabulary(self._language, settings.max_words, settings.half_life)
        self._vocabulary.pin(pa.array(seeds, pa.string()))
        self._learner = Learner(
            settings.topics, len(self._vocabulary), half_life=settings.half_life, seed=settings.seed
        )
        if seeds:
            self._learner.set_seeds([self._vocabulary.rows(pa.array(group)).tolist() for group in self._seeds])
        self._catalogue = Catalogue()
        self._flushed = True
        self._changed()

    def fit(self, texts: Texts, y: object = None) -> Self:
        """Forgets what was learned, and learns from these texts in several passes."""
        self._fit(texts)
        return self

    def fit_transform(self, texts: Texts, y: object = None) -> Floats:
        matrix = self._fit(texts)
        return _normalised(self._learner.transform(matrix))

    def _fit(self, texts: Texts) -> sp.csr_matrix:
        column = pa.chunked_array(list(text_batches(texts)), pa.string())
        self._reset()
        if size := column.nbytes:
            samples = [sample(chunk, FIT_SAMPLE_BYTES * chunk.nbytes // size) for chunk in column.chunks]
            self._phrases = self._phrases.extended(find_phrases(pa.concat_arrays(samples), self._language))
        matrix = self._observe(self.count(column), forget=False)
        if not matrix.nnz:
            raise InputError(f"The {len(column)} texts hold no words to learn from: check the input and its language.")
        self._learner.fit(matrix)
        self._changed()
        return matrix

    def partial_fit(self, texts: Texts, y: object = None) -> Self:
        """Learns from these texts once, on top of what was learned before."""
        self.learn_texts(texts)
        self.flush()
        return self

    def learn_texts(self, texts: Texts) -> None:
        """Like `partial_fit`, but may hold documents back until `flush`."""
        for batch in text_batches(texts):
            self._sample(batch)
            self.learn(self.count(batch))

    def learn(self, counts: WordCounts, texts: pa.Array | None = None) -> None:
        """Like `learn_texts`, for texts that are counted already. `texts` only serve to find new phrases."""
        if texts is not None:
            self._sample(texts)
        matrix = self._observe(counts)
        self._learner.partial_fit(matrix)
        self._flushed = False
        self._changed()

    def flush(self) -> None:
        self._learner.flush()
        self._flushed = True
        self._changed()

    def _sample(self, texts: Texts) -> None:
        for chunk in text_batches(texts):
            self._phrases = self._phrases.extended(self._sampler.observe(chunk))

    def _observe(self, counts: WordCounts, *, forget: bool = True) -> sp.csr_matrix:
        words_before = self._vocabulary.words
        rows, reassigned = self._vocabulary.observe(counts, forget=forget)
        self._learner.grow(len(self._vocabulary))
        if len(reassigned):
            self._learner.clear_words(reassigned)
            self._changed(pa.concat_arrays([words_before, self._vocabulary.words[len(words_before) :]]))
        return self._vocabulary.matrix(counts, rows)

    def _changed(self, words: pa.StringArray | None = None) -> None:
        """Files the learner's events, whose rows are spelled by `words` if the vocabulary has moved on since."""
        self._topics: dict[int, list[Topic]] = {}
        self._labels: dict[int, str] | None = None
        self._unlearned: Flags | None = None
        for event in self._learner.take_events():
            spelled = (self._vocabulary.words if words is None else words).take(np.array(event.rows, np.int64))
            top = tuple(map(Word, spelled.to_pylist(), event.weights))
            self._catalogue.record(
                Event(len(self.events) + 1, event.documents, event.kind, event.topic, event.related, top)
            )

    def count(self, texts: Texts) -> WordCounts:
        return count_words(texts, self._phrases)

    def matrix(self, counts: WordCounts) -> sp.csr_matrix:
        """The counts of the known words, with a column for each of `words_`."""
        return self._vocabulary.matrix(counts, self._rows(counts))

    def _rows(self, counts: WordCounts) -> Ints:
        rows = self._vocabulary.rows(counts.words)
        if not self._flushed:  # A word that is only in documents held back would be tagged by the prior alone.
            if self._unlearned is None:
                self._unlearned = np.asarray(~self._learner.word_topic.any(axis=1))
            known = np.flatnonzero(rows >= 0)
            rows[known[self._unlearned[rows[known]]]] = UNKNOWN
        return rows

    def transform(self, texts: Texts) -> Floats:
        """Each text's weights over `topic_ids_`. They sum to 1, or are all 0 if no word of the text is known."""
        if not self.ready:
            raise UnavailableError("The model has learned nothing yet: call fit or partial_fit first.")
        return _normalised(self._learner.transform(self.matrix(self.count(texts))))

    def tag_counts(self, counts: WordCounts) -> Tags:
        return self._tag(counts, self._rows(counts))

    def _tag(self, counts: WordCounts, rows: Ints) -> Tags:
        if not self.ready:
            return make_tags([], [], counts, np.minimum(rows, UNKNOWN))
        matrix, ids = self._vocabulary.matrix(counts, rows), self.topic_ids_
        step = max(1, BLOCK_CELLS // len(ids))
        blocks = [matrix] if len(counts) <= step else (matrix[at : at + step] for at in range(0, len(counts), step))
        parts, scores = [], []
        for expected, score in map(self._learner.transform_and_score, blocks):
            parts.append(heaviest(expected, ids))
            scores.append(score)
        return make_tags(parts, scores, counts, rows)

    def tag(self, texts: Texts, explain: bool = False) -> list[Result]:
        """Each text's `topics` and `coverage`, or a `reason` for no topics. `explain` adds each topic's `words`."""
        counts = self.count(texts)
        rows = self._rows(counts)
        results = tag_results(self._tag(counts, rows), self.labels, counts, rows)
        if explain:
            add_explanations(results, self._vocabulary.matrix(counts, rows), self._learner, self._vocabulary.words)
        return results

    def explain(self, counts: WordCounts, tags: Sequence[Mapping[str, Any]]) -> list[Result]:
        """Tags that a document was given earlier, each with the `words` behind it. `counts` are its passages'."""
        whole = sp.csr_matrix(np.ones((1, len(counts)), np.float32)) @ self.matrix(counts)
        explained: list[Result] = [{**tag, "words": []} for tag in tags]
        if whole.nnz:
            live = [tag for tag in explained if tag["id"] not in self._catalogue.ended]
            add_explanations([{"topics": live}], whole.sorted_indices(), self._learner, self._vocabulary.words)
        return explained

    def spell(self, columns: NDArray[np.intp]) -> list[str]:
        """Some of `words_`."""
        return list(self._vocabulary.words.take(columns).to_pylist())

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

    def topics(self, words: int = 10) -> list[Topic]:
        """The live topics, largest first."""
        words = whole("The number of words", words, 0, MAX_TOP_WORDS)
        if not self.ready:
            return []
        if (topics := self._topics.get(words)) is None:
            totals = self._learner.topic_totals
            descriptions = describe(self._learner.word_topic, totals, self._vocabulary, words)
            shares = (totals / totals.sum()).tolist()
            live = map(self._catalogue.live_topic, self.topic_ids_.tolist(), shares, descriptions)
            topics = sorted(live, key=lambda topic: (-topic.share, topic.id))
            self._topics = {words: topics}
        return list(topics)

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

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """A copy of the whole state. Tagging needs none of the arrays whose names start with "learning/"."""
        learner = {_learner_name(name): array for name, array in self._learner.to_arrays().items()}
        return {
            model_file.FORMAT_NAME: np.array([model_file.FORMAT]),
            "settings": np.frombuffer(orjson.dumps(self.settings), np.uint8),
            "learning/phrases/rest": np.array([self._sampler.rest, self._sampler.rested]),
            "flushed": np.array([self._flushed]),
            **pack("phrases", self._phrases.phrases),
            **self._vocabulary.to_arrays(),
            **self._catalogue.to_arrays(),
            **learner,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        with model_file.restoring(arrays):
            self = cls.from_settings(ModelSettings(**orjson.loads(arrays["settings"].tobytes())))
            self._phrases = Phrases(unpack("phrases", arrays))
            self._sampler = PhraseSampler(self._language, *map(int, arrays.get("learning/phrases/rest", ())))
            self._flushed = bool(arrays["flushed"].item())
            self._vocabulary.restore(arrays)
            self._catalogue.restore(arrays)
            self._learner = Learner.from_arrays(
                {name.replace("learner/", "", 1): array for name, array in arrays.items() if "learner/" in name}
            )
            if self._learner.words != len(self._vocabulary):
                raise ValueError("the topics and the vocabulary differ in size")
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        model_file.write_arrays(path, self.to_arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_arrays(model_file.read_arrays(path))


def _learner_name(name: str) -> str:
    return name.replace("/", "/learner/", 1) if name.startswith("learning/") else f"learner/{name}"


def _normalised(expected: Floats) -> Floats:
    totals = expected.sum(axis=1, keepdims=True)
    return np.asarray(expected / np.where(totals > 0, totals, 1))
