"""The part of a `TopicModel` that counts and tags texts. It changes nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from topicstream.errors import UnavailableError
from topicstream.model._reader import Reader
from topicstream.model.named_topics import NamedTopics
from topicstream.model.tag_results import Result, add_explanations, tag_results
from topicstream.model.tags import Tags, make_tags, no_tags
from topicstream.model.vocabulary import UNKNOWN, Floats
from topicstream.text.counting import Texts, count_words
from topicstream.text.counts import WordCounts
from topicstream.text.phrases import Phrases
from topicstream.text.strings import Ints


class Tagging(NamedTopics):
    _phrases: Phrases
    _flushed: bool

    @property
    def _reader(self) -> Reader | None:
        if self._last_reader is None and self.ready:
            self._last_reader = self._learner.reader()
        return self._last_reader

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
        return self._mixes(self.matrix(self.count(texts)))

    def _mixes(self, matrix: sp.csr_matrix) -> Floats:
        expected = self._learner.transform(matrix)
        totals = expected.sum(axis=1, keepdims=True)
        return np.asarray(expected / np.where(totals > 0, totals, 1))

    def tag_counts(self, counts: WordCounts) -> Tags:
        rows = self._rows(counts)
        if not (reader := self._reader):
            return make_tags(no_tags(len(counts)), 0, counts, np.minimum(rows, UNKNOWN))
        bags = self._vocabulary.bags(counts, rows)
        tags, chances = reader.tags(bags)
        return make_tags(tags, bags.sums(bags.repeats * np.log(chances)), counts, rows)

    def tag(self, texts: Texts, explain: bool = False) -> list[Result]:
        """Each text's `topics` and `coverage`, or a `reason` for no topics. `explain` adds each topic's `words`."""
        counts = self.count(texts)
        rows = self._rows(counts)
        if not (reader := self._reader):
            return tag_results(no_tags(len(counts)), {}, counts, np.minimum(rows, UNKNOWN))
        results = tag_results(reader.tags(self._vocabulary.bags(counts, rows))[0], self.labels, counts, rows)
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
