"""Learns topics from a stream of word counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from topicstream.errors import NotFoundError
from topicstream.model._steps import PIECE, Floats, Ints, e_step, m_step
from topicstream.model._vectors import aligned_zeros, padded

WARM_UP_TOKENS = 200_000


@dataclass(frozen=True)
class TopicEvent:
    """`related` is the parent of a topic born, the target of one merged, or the successor of one retired.

    `rows` and `weights` are the topic's top words at that moment, with their probabilities.
    """

    kind: Literal["born", "merged", "retired"]
    topic: int
    related: int | None
    documents: int
    rows: tuple[int, ...] = field(default=(), repr=False)
    weights: tuple[float, ...] = field(default=(), repr=False)


class Learner:
    def __init__(self, topics: int, words: int, *, half_life: int = 1_000_000, seed: int = 0) -> None:
        self.topics, self.words, self.half_life, self.seed = topics, words, half_life, seed
        self.documents = self._tokens = self._steps = 0
        self._counts = aligned_zeros(words, padded(topics))
        self._ids = np.arange(topics, dtype=np.int32)
        self._events: list[TopicEvent] = []
        self._seeds: list[list[int]] = []
        self._waiting: list[sp.csr_matrix] = []

    @property
    def young(self) -> bool:
        return self._tokens < WARM_UP_TOKENS

    @property
    def topic_ids(self) -> Ints:
        return self._ids[self._ids >= 0]

    @property
    def prior(self) -> Floats:
        return np.full(len(self.topic_ids), 0.04, np.float32)

    @property
    def word_topic(self) -> Floats:
        return self._counts[: self.words, np.flatnonzero(self._ids >= 0)]

    @property
    def topic_totals(self) -> Floats:
        return np.asarray(self.word_topic.sum(0))

    def grow(self, words: int) -> None:
        if words > len(self._counts):
            old, self._counts = self._counts, aligned_zeros(words * 3 // 2, self._counts.shape[1])
            self._counts[: len(old)] = old
        self.words = max(words, self.words)

    def clear_words(self, rows: ArrayLike) -> None:
        self.flush()
        self._counts[np.asarray(rows, np.intp)] = 0

    def set_seeds(self, groups: Sequence[Sequence[int]]) -> None:
        self._seeds = [list(group) for group in groups]

    def partial_fit(self, counts: sp.csr_matrix) -> None:
        self.documents += counts.shape[0]
        self._tokens += int(counts.data.sum())
        self._learn(counts, 5 if self.young else 1)

    def flush(self) -> None:
        pass

    def fit(self, counts: sp.csr_matrix) -> None:
        self._counts[:] = 0
        self._steps, self.documents, self._tokens = 0, counts.shape[0], int(counts.data.sum())
        self._learn(counts, 10)

    def _learn(self, counts: sp.csr_matrix, passes: int) -> None:
        rng = np.random.default_rng([self.seed, self._steps])
        fresh = np.unique(counts.indices)
        fresh = fresh[self._counts[fresh].sum(1) == 0]
        self._counts[fresh, : self.topics] = rng.random((len(fresh), self.topics), np.float32) * 0.05
        for _ in range(passes):
            for start in range(0, counts.shape[0], 500):
                batch = counts[start : start + 500]
                shares = self._infer(batch, True)[1]
                self._steps += 1
                self._counts *= np.float32(0.9 if passes > 1 else 0.99)
                m_step(self._counts, batch.indices, shares, np.float32(1))
                for slot, rows in enumerate(self._seeds):
                    self._counts[rows, slot] = self._counts[:, slot].max()

    def _infer(self, counts: sp.csr_matrix, keep: bool) -> tuple[Floats, Floats]:
        width, live = self._counts.shape[1], np.flatnonzero(self._ids >= 0)
        inverse, prior = aligned_zeros(width), aligned_zeros(width)
        inverse[live], prior[live] = 1 / (self.topic_totals + 0.01 * self.words), self.prior
        shares, mixes = aligned_zeros(counts.nnz if keep else PIECE, width), aligned_zeros(counts.shape[0], width)
        arguments = counts.indptr, counts.indices, counts.data, 4, aligned_zeros(PIECE, width), shares, keep, mixes
        e_step(self._counts, np.float32(0.01), inverse, prior, *arguments)
        return mixes, shares

    def transform(self, counts: sp.csr_matrix) -> Floats:
        return self._infer(counts, False)[0][:, np.flatnonzero(self._ids >= 0)]

    def explain(self, counts: sp.csr_matrix) -> Floats:
        return np.asarray(self._infer(counts, True)[1][:, np.flatnonzero(self._ids >= 0)] / counts.data[:, None])

    def take_events(self) -> list[TopicEvent]:
        events, self._events = self._events, []
        return events

    def merge(self, topic: int, into: int) -> None:
        if topic == into or not {topic, into} <= set(self.topic_ids.tolist()):
            raise NotFoundError(f"Topics {topic} and {into} are not two live topics.")
        source, target = (self._ids.tolist().index(one) for one in (topic, into))
        self._counts[:, target] += self._counts[:, source]
        self._counts[:, source], self._ids[source] = 0, -1
        self._events.append(TopicEvent("merged", topic, into, self.documents))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        numbers = [self.topics, self.half_life, self.seed, self.documents, self._tokens, self._steps]
        return {"counts": self._counts[: self.words].copy(), "ids": self._ids.copy(), "numbers": np.array(numbers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        topics, half_life, seed, *progress = arrays["numbers"].tolist()
        self = cls(topics, len(arrays["counts"]), half_life=half_life, seed=seed)
        self.documents, self._tokens, self._steps = progress
        self._counts[:], self._ids[:] = arrays["counts"], arrays["ids"]
        return self
