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

from topicstream.errors import InputError
from topicstream.model import model_file
from topicstream.model.catalogue import Catalogue
from topicstream.model.given import GivenLearner, learner_from_arrays
from topicstream.model.learner import Learner
from topicstream.model.parameters import parse_seeds, whole
from topicstream.model.tagging import Tagging
from topicstream.model.vocabulary import Floats, Vocabulary
from topicstream.settings import ModelSettings
from topicstream.text.counting import Texts, text_batches
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language
from topicstream.text.phrases import Phrases, PhraseSampler, find_phrases, sample
from topicstream.text.strings import pack, unpack

FIT_SAMPLE_BYTES = 2**23


class TopicModel(Tagging):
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

    @classmethod
    def from_counts(cls, words: Sequence[str], counts: Floats, prior: Floats, documents: int) -> Self:
        """Topics that another tool found, as counts of [distinct words, topics]. Their ids are their columns.

        That tool chose the words, so none is a function word here. Two words with a space between are a phrase.
        """
        self = cls(len(prior), language="none", max_words=len(words) + ModelSettings.max_words)
        self._phrases = Phrases(pa.array([word for word in words if word.count(" ") == 1], pa.string()))
        self._vocabulary.pin(pa.array(words, pa.string()))
        self._learner = GivenLearner.of(counts, prior, documents)
        self._changed()
        return self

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
        return self._mixes(self._fit(texts))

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
            self._learner = learner_from_arrays(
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
