"""Learns topics from a stream of word counts. docs/learner.md explains the method."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from topicstream.errors import InputError, NotFoundError
from topicstream.kernels import on_every_core
from topicstream.model import _fitting, _state, _statistics
from topicstream.model._bags import LONGEST, Bags, no_sightings, tame
from topicstream.model._life_cycle import LifeCycle
from topicstream.model._lineage import TopicEvent
from topicstream.model._reader import Reader
from topicstream.model._steps import Inference, e_step
from topicstream.model._topics import BATCH_CELLS, STEADY, Topics
from topicstream.model._vectors import Doubles, Floats, Indices, Ints, aligned

__all__ = ["MOST_TOPICS", "WARM_UP_TOKENS", "Learner", "TopicEvent"]

WARM_UP_TOKENS = 500_000
"""A learner is young until it has been given this many tokens."""
MOST_TOPICS = 10_000
_REFIT_GROWTH = 1.5


class Learner:
    """Online LDA with a life cycle for its topics. At most `topics` live at once; `half_life` is in documents.

    The columns of every result follow `topic_ids`. Reading is safe from many threads, while none is learning.
    """

    def __init__(self, topics: int, words: int, *, half_life: int = 1_000_000, seed: int = 0) -> None:
        if not 1 <= topics <= MOST_TOPICS:
            raise InputError(f"The number of topics must be from 1 to {MOST_TOPICS:,}, not {topics}.")
        if half_life < 1 or seed < 0:
            raise InputError(f"The half-life must be 1 or more and the seed 0 or more, not {half_life} and {seed}.")
        self.half_life, self.seed = half_life, seed
        self.documents = 0
        self.young = True
        self.polish = True  # whether `fit` ends with Gibbs sampling, which is most of its time
        self._topics = Topics(topics, words)
        self._life = LifeCycle(self._topics.width)
        self._sightings = no_sightings()
        self._waiting: list[Bags] = []
        self._waiting_size = 0  # cells and rows
        self._sample = Bags.join([])  # what a young learner has learned so far
        self._tokens = self._fitted_tokens = 0.0  # given while young, and in the last fit from scratch

    @property
    def topics(self) -> int:
        return self._topics.most

    @property
    def words(self) -> int:
        return self._topics.words

    @property
    def topic_ids(self) -> Ints:
        """Ascending. Until there is a word to learn, they are the ids that the first topics will get."""
        slots = self._slots()
        return self._life.lineage.ids[slots] if self._life.lineage.next_id else slots.astype(np.int32)

    @property
    def prior(self) -> Floats:
        return self._topics.factors(self._topics.live, STEADY).prior[self._slots()]

    @property
    def topic_totals(self) -> Floats:
        return self._topics.totals[self._slots()].astype(np.float32)

    @property
    def word_topic(self) -> Floats:
        """[words, topics]: expected counts, as a copy."""
        slots = self._slots()
        counts = self._topics.counts[: self.words].take(slots, 1)
        counts *= self._topics.scales[slots].astype(np.float32)
        return counts

    def grow(self, words: int) -> None:
        self._topics.grow(words)

    def clear_words(self, rows: ArrayLike) -> None:
        """Forgets these rows everywhere, so that other words can have them."""
        cleared = np.unique(np.asarray(rows, np.intp))
        self._topics.clear_words(cleared)
        self._life.lineage.clear_words(cleared)
        self._sample = self._sample.without(cleared)
        self._fitted_tokens = min(self._fitted_tokens, self._sample.tokens)
        self._wait_for([Bags.join(self._waiting).without(cleared)])

    def set_seeds(self, groups: Sequence[Sequence[int]]) -> None:
        """Gives each group of rows a topic that keeps those words near its head. Their ids are 0, 1, 2…"""
        seeds = [(row, slot) for slot, group in enumerate(groups) for row in sorted(set(group))]
        if len(groups) > self.topics:
            raise InputError(f"There are {len(groups)} groups of seed words but {self.topics} topics. Ask for more.")
        if self._life.lineage.next_id or not all(0 <= row < self.words for row, _ in seeds):
            raise InputError("Seed words must be in the vocabulary, and be set before learning begins.")
        self._topics.seeds = np.array(seeds, np.intp).reshape(-1, 2).T.copy()

    def partial_fit(self, counts: sp.csr_matrix) -> None:
        """Learns each whole minibatch, and keeps the rest for the next call or `flush`."""
        self._life.watcher.prepare()  # now, rather than as a stall in mid-stream
        bags = tame(Bags.of(counts, self.words), self._sightings)
        self._waiting.append(bags)
        self._waiting_size += len(bags.words) + len(bags)
        self.documents += len(bags)
        if self.young:
            self._tokens += bags.tokens
            if self._tokens >= WARM_UP_TOKENS or self.documents >= self.half_life:
                self._grow_up()
        if not self.young and self._waiting_size >= BATCH_CELLS:
            *whole, last = Bags.join(self._waiting).batches(BATCH_CELLS)
            self._wait_for([last])
            for batch in whole:
                self._learn(batch)

    def flush(self) -> None:
        """Learns whatever is waiting. A young learner starts afresh each time its sample has grown by half."""
        waiting = Bags.join(self._waiting)
        self._wait_for([])
        if self.young:
            self._sample = Bags.join([self._sample, waiting])
            if self._sample.tokens > self._fitted_tokens * _REFIT_GROWTH:
                self._life.lineage.documents = self.documents
                self._refit(self._sample, _fitting.thorough)
                return
        for batch in waiting.batches(BATCH_CELLS):
            self._learn(batch)

    def fit(self, counts: sp.csr_matrix) -> None:
        """Starts afresh and finds the best topics that it can."""
        given = Bags.of(counts, self.words)
        self._sightings = no_sightings()
        # A corpus of long documents is not thinned as an outlier would be.
        typical = np.median(given.sums(given.repeats)) if len(given) > 2 else 0
        bags = tame(given, self._sightings, np.clip(10 * typical, LONGEST, 25 * LONGEST))
        self._wait_for([])
        self.documents = self._life.lineage.documents = len(bags)
        self._tokens, self._fitted_tokens = bags.tokens, 0
        self.young = bags.tokens < WARM_UP_TOKENS and (len(bags) < self.half_life or not bags.tokens)
        self._sample = bags if self.young else Bags.join([])
        if bags.tokens:
            self._refit(bags, partial(_fitting.thorough, polish=self.polish))

    def statistics(self, matrices: Iterable[sp.csr_matrix]) -> _statistics.Sums:
        """The E-step alone, for another machine's `absorb`. The statistics of different documents add up."""
        return _statistics.gather(self._topics, (Bags.of(counts, self.words) for counts in matrices))

    def absorb(self, statistics: Floats) -> None:
        """The M-step alone, on summed `statistics`, which it overwrites. Call `settle` after the last one."""
        statistics /= _statistics.UNIT
        rows = statistics.reshape(self.words + 1, self._topics.width)
        self._topics.absorb_sums(rows[:-1], rows[-1], STEADY)

    def settle(self, documents: int, kept: float) -> None:
        """Counts the documents that were absorbed, and fades all counts. This ends youth, as they are in no sample."""
        self.documents = self._life.lineage.documents = self.documents + documents
        self._topics.fade(kept)
        self._life.lineage.name(self._topics, {})
        self.young, self._sample = False, Bags.join([])

    def transform(self, counts: sp.csr_matrix) -> Floats:
        """[documents, topics]: how many of each document's tokens each topic is expected to have."""
        return self.transform_and_score(counts)[0]

    def transform_and_score(self, counts: sp.csr_matrix) -> tuple[Floats, Doubles]:
        """Also each document's log likelihood, where each distinct word is predicted from those before it."""
        slots, inferences = self._slots(), self._infer(counts, False)
        scores = [one.bags.sums(one.bags.repeats * np.log(one.chances)) for one in inferences]
        return np.concatenate([one.mixes.take(slots, 1) for one in inferences]), np.concatenate(scores)

    def reader(self) -> Reader:
        """Good until the learner next changes."""
        topics, slots = self._topics, self._slots()
        ids = np.full(topics.width, -1, np.int32)
        ids[slots] = self.topic_ids
        return Reader(topics.counts, topics.factors(topics.live, STEADY), ids)

    def explain(self, counts: sp.csr_matrix) -> Floats:
        """[cells, topics]: how each stored count divides among the topics. Rows sum to 1."""
        slots = self._slots()
        shares = np.concatenate([one.shares.take(slots, 1) for one in self._infer(counts, True)])
        return np.asarray(shares / np.maximum(shares.sum(1, keepdims=True), np.float32(1e-30)))

    def log_likelihood(self, counts: sp.csr_matrix) -> float:
        return float(self.transform_and_score(counts)[1].sum())

    def take_events(self) -> list[TopicEvent]:
        events, self._life.lineage.events = self._life.lineage.events, []
        return events

    def merge(self, topic: int, into: int) -> None:
        """Merges by hand, by id. This ends youth, since a fresh start would undo it."""
        lineage = self._life.lineage
        for one in (topic, into):
            if one < 0 or one not in lineage.ids:
                raise NotFoundError(f"There is no live topic {one}.")
        if topic == into:
            raise InputError(f"Topic {topic} cannot be merged into itself.")
        self._life.merge(self._topics, *(lineage.ids.tolist().index(one) for one in (topic, into)))
        self.young, self._sample = False, Bags.join([])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """A copy of the whole state. Tagging needs none of the arrays whose names start with `learning/`."""
        arrays = _state.save(self._topics, self._life)
        arrays["progress"] = np.array([self.half_life, self.seed, self.documents, self.young], np.int64)
        arrays["learning/tokens"] = np.array([self._tokens, self._fitted_tokens])
        arrays["learning/sightings"] = self._sightings.copy()
        return arrays | _state.save_bags("sample", [self._sample]) | _state.save_bags("waiting", self._waiting)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        with _state.damage_reported():
            half_life, seed, documents, young = arrays["progress"].tolist()
            self = cls(int(arrays["limits"][0]), 0, half_life=half_life, seed=seed)
            self._topics, self._life = _state.load(arrays)
            self.documents, self.young = documents, bool(young)
            if "learning/tokens" in arrays:
                self._tokens, self._fitted_tokens = arrays["learning/tokens"].tolist()
                self._sightings[:] = arrays["learning/sightings"]
                self._sample = _state.load_bags("sample", arrays, self.words)
                self._wait_for([_state.load_bags("waiting", arrays, self.words)])
            elif self._life.lineage.next_id:
                self.young = False  # with its sample gone, a fresh start would lose the topics
        return self

    def _slots(self) -> Indices:
        slots = np.flatnonzero(self._topics.live)
        return slots[np.argsort(self._life.lineage.ids[slots], kind="stable")]

    def _infer(self, counts: sp.csr_matrix, keep_shares: bool) -> list[Inference]:
        topics = self._topics
        factors = topics.factors(topics.live, STEADY)

        def infer(bags: Bags) -> Inference:
            shares = aligned(len(bags.words) + 1, topics.width) if keep_shares else None
            return e_step(topics.counts, factors, bags, STEADY.sweeps, shares)

        return on_every_core(infer, topics.split(Bags.of(counts, self.words)))

    def _wait_for(self, waiting: list[Bags]) -> None:
        self._waiting, self._waiting_size = waiting, sum(len(bags.words) + len(bags) for bags in waiting)

    def _refit(self, bags: Bags, method: Callable[[Topics, Bags, np.random.Generator], None]) -> None:
        topics = Topics(self.topics, self.words)
        topics.seeds = self._topics.seeds
        if self._fitted_tokens:
            _fitting.hint(topics, self._topics)
        method(topics, bags, np.random.default_rng(self.seed))
        self._life.adopt(topics)
        self._topics, self._fitted_tokens = topics, bags.tokens

    def _grow_up(self) -> None:
        """Starts afresh from the full sample, and drops it."""
        bags = Bags.join([self._sample, *self._waiting])
        lengths = bags.sums(bags.repeats).cumsum()
        end = min(int(lengths.searchsorted(WARM_UP_TOKENS)) + 1, len(bags))
        self._life.lineage.documents = self.documents - len(bags) + end
        if bags.tokens:
            # A short half-life ends youth early, with a sample too small for one pass.
            self._refit(bags.between(0, end), _fitting.rough if self._tokens >= WARM_UP_TOKENS else _fitting.thorough)
        self.young, self._tokens, self._sample = not bags.tokens, 0, Bags.join([])
        self._wait_for([bags.between(end, len(bags))])

    def _learn(self, bags: Bags) -> None:
        self._life.lineage.documents += len(bags)
        if len(bags.words) and self.young:
            self._topics.step(bags, STEADY)
        elif len(bags.words):
            self._life.learn(self._topics, bags)
        self._topics.fade(0.5 ** min(len(bags) / self.half_life, 20))
