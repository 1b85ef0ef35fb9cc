"""Questions about a model's words: which suit a topic, which topics use one, and how far apart topics are."""

from functools import cached_property

import numpy as np

from topicstream.model._vectors import Doubles
from topicstream.model.top_words import Word
from topicstream.model.topic_model import TopicModel

_DISTANCE_CELLS = 2**23  # words times topics; the rarer words that this leaves out add little to what topics share
_LEAST_USES = 0.01  # expected in a topic; less is what inference leaves everywhere
_DOUBT_USES = 5  # a word is scored as if it had this many more in other topics, or any word used once would lead


class Atlas:
    """For a model that no longer changes."""

    def __init__(self, model: TopicModel) -> None:
        self.model = model
        self.ids: list[int] = model.topic_ids_.tolist() if model.ready else []
        self._counts = model.components_.T
        self._topic_totals = np.maximum(np.ones(len(self._counts), np.float32) @ self._counts, 1e-30)
        self._word_totals = self._counts @ np.ones(self._counts.shape[1], np.float32)

    @cached_property
    def distances(self) -> Doubles:
        """Hellinger distances between the live topics: 0 for the same words, 1 for none in common."""
        rows = np.sort(np.argsort(-self._word_totals, kind="stable")[: _DISTANCE_CELLS // len(self.ids)])
        roots = np.sqrt(np.maximum(self._counts[rows], 0) / self._topic_totals)
        distances = np.sqrt(np.maximum(1 - (roots.T @ roots).astype(np.float64), 0))
        np.fill_diagonal(distances, 0)
        return np.asarray(distances)

    def words(self, id: int, relevance: float, limit: int) -> list[Word]:
        """By Sievert and Shirley's relevance: 1 ranks by probability in the topic, and 0 by the topic's part of a word.

        A retired topic has only its last words.
        """
        if (id := self.model.resolve(id)) not in self.ids:
            return list(self.model.topic(id, 20).words[:limit])
        column = self.ids.index(id)
        counts = np.ascontiguousarray(self._counts[:, column])
        rows = np.flatnonzero(counts > min(_LEAST_USES, counts.max() / 1000))
        scores = np.log(counts[rows]) - (1 - relevance) * np.log(self._word_totals[rows] + _DOUBT_USES)
        rows = rows[np.argsort(-scores, kind="stable")[:limit]]
        return list(map(Word, self.model.spell(rows), (counts[rows] / self._topic_totals[column]).tolist()))

    def topics_of(self, text: str) -> list[tuple[int, float]]:
        """The live topics that use the text's words, each with its part of their uses, largest first."""
        if not self.ids:
            return []
        counts = self._counts[self.model.matrix(self.model.count([text])).indices].astype(np.float64)
        parts = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)).sum(axis=0) / max(len(counts), 1)
        return [(self.ids[at], float(parts[at])) for at in np.argsort(-parts, kind="stable")]
