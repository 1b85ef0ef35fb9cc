"""A model that learns in rounds from sums that other machines make, and never sees their documents."""

import math
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from topicstream.model._statistics import UNIT, Sums, in_units
from topicstream.model.topic_model import TopicModel
from topicstream.model.vocabulary import RECENT_DOCUMENTS, Floats, _sightings
from topicstream.text.counts import WordCounts
from topicstream.text.strings import frozen


class RoundModel(TopicModel):
    """After `fit` on a sample: `admit` the rest's words, `absorb` its statistics round by round, and `settle`.

    `sightings` and `statistics` only read, so copies of the model run them. Their results add up exactly.
    """

    def sightings(self, counts: WordCounts) -> tuple[Sums, int]:
        """How many documents each of `counts.words` is in, and how many have any, as a vocabulary weighs them."""
        cells = frozen(counts.offsets), frozen(counts.indices), frozen(counts.counts)
        recent = np.zeros(RECENT_DOCUMENTS, np.uint64)
        sightings, documents = _sightings(*cells, *self._vocabulary._keys(counts.words), recent, 1.0)
        return in_units(sightings), round(documents)

    def admit(self, words: pa.StringArray, sightings: Sums, documents: int) -> None:
        """Gives rows to the words that have earned one."""
        vocabulary, amounts = self._vocabulary, (sightings / UNIT).astype(np.float32)
        rows = vocabulary.rows(words)
        vocabulary.documents += documents
        vocabulary._seen += float(amounts.sum())
        np.add.at(vocabulary.frequency, rows[rows >= 0], amounts[rows >= 0])
        reassigned = vocabulary._admit(words, vocabulary._keys(words)[0], np.flatnonzero(rows < 0), amounts)
        if vocabulary.language.stemmer:
            vocabulary._choose_forms(words, vocabulary.rows(words), amounts)
        self._learner.grow(len(vocabulary))
        self._learner.clear_words(reassigned)
        self._changed()

    def statistics(self, batches: Iterable[WordCounts]) -> Sums:
        """The E-step."""
        return self._learner.statistics(map(self.matrix, batches))

    def absorb(self, statistics: Floats) -> None:
        """The M-step."""
        self._learner.absorb(statistics)
        self._changed()

    def settle(self, documents: int) -> None:
        """Fades the model to the weight that a stream this long would have left it, so that a stream can move it."""
        spans = (self.documents + documents) / self.settings.half_life * math.log(2)
        kept = -math.expm1(-spans) / spans
        self._vocabulary._decay(kept)
        self._learner.settle(documents, kept)
        self._changed()
