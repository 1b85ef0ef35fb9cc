"""A bounded, open vocabulary: words take and lose rows by the number of recent documents that they are in."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model._bags import Bags
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language
from topicstream.text.strings import Flags, Ints, KeyIndex, Keys, pack, unpack, word_keys

Floats = NDArray[np.float32]

UNKNOWN, FUNCTION_WORD = -1, -2  # in place of a row

# A word needs three documents for a row; but only one, then two, until this many words of documents have been seen,
# since a small corpus has little else.
SMALL_CORPUS = (5_000, 50_000)
MAX_DOCUMENT_WEIGHT = 2_000  # a longer document's words count as less than one sighting each
RECENT_DOCUMENTS = 2**14  # fingerprints kept, by which a repeated document counts once
MIN_CANDIDATES, MAX_CANDIDATES = 2**14, 2**18
MARGIN = 1.5  # by which a newcomer must beat a word to take its row, so that the two do not keep swapping


class Vocabulary:
    def __init__(self, language: Language, max_words: int, half_life: int) -> None:
        self.language, self.max_words, self.half_life = language, max_words, half_life
        self.words = pa.array([], pa.string())  # by row; under stemming, the commonest form
        self.frequency: Floats = np.empty(0, np.float32)  # by row: documents, decayed
        self.documents = 0.0  # decayed in the same way
        self.pinned = 0  # the first rows, which are never given up
        self._seen = 0.0
        self._rows = KeyIndex(np.empty(0, np.uint64))
        self._form_frequency: Floats = np.empty(0, np.float32)  # by row: its shown form's documents in one batch
        self._candidates = KeyIndex(np.empty(0, np.uint64))
        self._candidate_frequency: Floats = np.empty(0, np.float32)
        self._recent: Keys = np.zeros(RECENT_DOCUMENTS, np.uint64)

    def __len__(self) -> int:
        return len(self.words)

    def rows(self, words: pa.StringArray) -> Ints:
        """Each word's row, or UNKNOWN, or FUNCTION_WORD."""
        keys, content = self._keys(words)
        return np.where(content, self._rows.find(keys), np.int32(FUNCTION_WORD))

    def matrix(self, counts: WordCounts, rows: Ints) -> sp.csr_matrix:
        """The counts of the words that have a row. `rows` is `self.rows(counts.words)`."""
        matrix = sp.csr_matrix(_onto_rows(*counts.cells, rows), shape=(len(counts), len(self)))
        if self.language.stemmer:
            matrix.sum_duplicates()
        return matrix

    def bags(self, counts: WordCounts, rows: Ints) -> Bags:
        """The same as `matrix`, without scipy unless stems have to be summed."""
        if self.language.stemmer:
            return Bags.of(self.matrix(counts, rows), len(self))
        repeats, words, starts = _onto_rows(*counts.cells, rows)
        return Bags(starts.astype(np.int64), words, repeats)

    def pin(self, words: pa.StringArray) -> None:
        """Gives an empty vocabulary words that last."""
        keys = self._keys(words)[0]
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        self._append(words.take(firsts), keys[firsts], np.zeros(len(firsts), np.float32))
        self.pinned = len(self)

    def observe(self, counts: WordCounts, *, forget: bool = True) -> tuple[Ints, Ints]:
        """Takes note of a batch. Returns `self.rows(counts.words)`, and the rows that now belong to other words."""
        keys, content = self._keys(counts.words)
        decay = 0.5 ** (1 / self.half_life) if forget else 1.0
        sightings, documents = _sightings(*counts.cells, keys, content, self._recent, decay)
        self._decay(decay ** len(counts))
        self.documents += documents
        self._seen += float(sightings.sum())

        rows = self._rows.find(keys)
        known, new = np.flatnonzero(content & (rows >= 0)), np.flatnonzero((sightings > 0) & (rows < 0))
        np.add.at(self.frequency, rows[known], sightings[known])
        reassigned = self._admit(counts.words, keys, new, sightings)
        if len(reassigned):
            rows = self._rows.find(keys)
        else:
            rows[new] = self._rows.find(keys[new])
        rows[~content] = FUNCTION_WORD
        if self.language.stemmer:
            self._choose_forms(counts.words, rows, sightings)
        return rows, reassigned

    def _keys(self, words: pa.StringArray) -> tuple[Keys, Flags]:
        keys = word_keys(words)
        content = self.language.content_words(words, keys)
        return word_keys(self.language.stems(words)) if self.language.stemmer else keys, content

    def _decay(self, factor: float) -> None:
        for frequency in (self.frequency, self._form_frequency, self._candidate_frequency):
            frequency *= np.float32(factor)
        self.documents *= factor
        self._seen *= factor

    def _admit(self, words: pa.StringArray, keys: Keys, new: NDArray[np.intp], sightings: Floats) -> Ints:
        """Counts the words at `new` as candidates, and gives rows to those that have earned one."""
        numbers = self._candidates.add(keys[new])
        self._candidate_frequency = _lengthened(self._candidate_frequency, len(self._candidates))
        np.add.at(self._candidate_frequency, numbers, sightings[new])
        needed = 1 + sum(self._seen > size for size in SMALL_CORPUS)
        earned = np.flatnonzero(self._candidate_frequency[numbers] >= needed - 0.5)
        if self.language.stemmer:
            earned = earned[np.unique(numbers[earned], return_index=True)[1]]
        earned = earned[np.argsort(-self._candidate_frequency[numbers[earned]], kind="stable")]
        new, numbers = new[earned], numbers[earned]
        frequency = self._candidate_frequency[numbers]

        free = min(len(new), self.max_words - len(self))
        if free:
            self._append(words.take(new[:free]), keys[new[:free]], frequency[:free])
        weakest = self._weakest(frequency[free:])
        taking = slice(free, free + len(weakest))
        if len(weakest):
            self._respell(weakest, words.take(new[taking]))
            row_keys = self._rows.keys.copy()
            row_keys[weakest] = keys[new[taking]]
            self._rows = KeyIndex(row_keys)
            self.frequency[weakest], self._form_frequency[weakest] = frequency[taking], 0
        self._candidate_frequency[numbers[: taking.stop]] = 0
        self._prune_candidates()
        return weakest

    def _weakest(self, challengers: Floats) -> Ints:
        """The rows that the first of these frequencies, which descend, take over."""
        if not len(challengers):
            return np.empty(0, np.int32)
        rows = self.pinned + np.flatnonzero(self.frequency[self.pinned :] * MARGIN < challengers[0])
        rows = rows[np.argsort(self.frequency[rows], kind="stable")][: len(challengers)]
        return np.asarray(rows[self.frequency[rows] * MARGIN < challengers[: len(rows)]], np.int32)

    def _append(self, words: pa.StringArray, keys: Keys, frequency: Floats) -> None:
        self.words = pa.concat_arrays([self.words, words])
        self._rows.add(keys)
        self.frequency = np.concatenate([self.frequency, frequency])
        self._form_frequency = _lengthened(self._form_frequency, len(self))

    def _respell(self, rows: Ints, words: pa.StringArray) -> None:
        places = np.arange(len(self))
        places[rows] = np.arange(len(self), len(self) + len(rows))
        self.words = pa.concat_arrays([self.words, words]).take(places)

    def _choose_forms(self, words: pa.StringArray, rows: Ints, sightings: Floats) -> None:
        """Shows each stem by the form that most documents of any one batch have used."""
        better = np.flatnonzero(rows >= self.pinned)
        better = better[sightings[better] > self._form_frequency[rows[better]]]
        better = better[np.argsort(-sightings[better], kind="stable")]
        better = better[np.unique(rows[better], return_index=True)[1]]
        if len(better):
            self._respell(rows[better], words.take(better))
            self._form_frequency[rows[better]] = sightings[better]

    def _prune_candidates(self) -> None:
        """Keeps the stronger half of a full table, which leaves any new word the other half to be seen again in."""
        limit = min(max(2 * self.max_words, MIN_CANDIDATES), MAX_CANDIDATES)
        if len(self._candidates) > limit:
            kept = np.sort(np.argsort(self._candidate_frequency, kind="stable")[-limit // 2 :])
            self._candidates = KeyIndex(self._candidates.keys[kept])
            self._candidate_frequency = self._candidate_frequency[kept]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            **pack("vocabulary/words", self.words),
            "vocabulary/keys": self._rows.keys.copy(),
            "vocabulary/frequency": self.frequency.copy(),
            "vocabulary/totals": np.array([self.documents, self._seen, self.pinned]),
            "learning/vocabulary/form_frequency": self._form_frequency.copy(),
            "learning/vocabulary/candidates": self._candidates.keys.copy(),
            "learning/vocabulary/candidate_frequency": self._candidate_frequency.copy(),
            "learning/vocabulary/recent": self._recent.copy(),
        }

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        self.words = unpack("vocabulary/words", arrays)
        self._rows = KeyIndex(np.asarray(arrays["vocabulary/keys"], np.uint64))
        self.frequency = np.array(arrays["vocabulary/frequency"], np.float32)
        self.documents, self._seen, pinned = arrays["vocabulary/totals"].tolist()
        self.pinned, self._form_frequency = int(pinned), np.zeros(len(self), np.float32)
        if "learning/vocabulary/recent" in arrays:
            self._form_frequency[:] = arrays["learning/vocabulary/form_frequency"]
            self._candidates = KeyIndex(np.asarray(arrays["learning/vocabulary/candidates"], np.uint64))
            self._candidate_frequency = np.array(arrays["learning/vocabulary/candidate_frequency"], np.float32)
            self._recent[:] = arrays["learning/vocabulary/recent"]
        if not len(self) == len(self._rows) == len(self.frequency):
            raise ValueError("the vocabulary's arrays differ in length")
        return self


def _lengthened(values: Floats, length: int) -> Floats:
    return np.concatenate([values, np.zeros(length - len(values), np.float32)])


@kernel
def _sightings(
    offsets: Ints, indices: Ints, counts: Ints, keys: Keys, content: Flags, recent: Keys, decay: float
) -> tuple[Floats, float]:
    """The documents that each content word is in, and all of them, decayed to the batch's end. Updates `recent`."""
    sightings, documents = np.zeros(len(keys), np.float32), 0.0
    for document in range(len(offsets) - 1):
        start, stop = np.uint32(offsets[document]), np.uint32(offsets[document + 1])
        fingerprint, tokens = np.uint64(0), 0
        for cell in range(start, stop):
            word = np.uint32(indices[cell])
            fingerprint += (keys[word] ^ keys[word] >> np.uint64(29)) * np.uint64(content[word])
            tokens += counts[cell] * content[word]
        slot = fingerprint % np.uint64(RECENT_DOCUMENTS)
        if tokens <= 0 or recent[slot] == fingerprint:
            continue
        recent[slot] = fingerprint
        weight, scale = decay ** float(len(offsets) - 2 - document), MAX_DOCUMENT_WEIGHT / tokens
        documents += weight
        for cell in range(start, stop):
            word = np.uint32(indices[cell])
            sightings[word] += weight * min(1.0, counts[cell] * scale) * content[word]
    return sightings, documents


@kernel
def _onto_rows(offsets: Ints, indices: Ints, counts: Ints, rows: Ints) -> tuple[Floats, Ints, Ints]:
    """CSR data, indices and offsets of the cells whose word has a row."""
    values, columns = np.empty(len(indices), np.float32), np.empty(len(indices), np.int32)
    ends, size = np.zeros(len(offsets), np.int32), np.uint64(0)
    for document in range(len(offsets) - 1):
        for cell in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
            row = rows[np.uint32(indices[cell])]
            values[size], columns[size] = counts[cell], row
            size += np.uint64(row >= 0)
        ends[document + 1] = size
    return values[:size], columns[:size], ends
