"""Documents as bags of words, and the limits on how much one of them can teach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.errors import InputError
from topicstream.kernels import kernel
from topicstream.model._vectors import Doubles, Floats, Indices, Ints

LONGEST = 2_000
"""A document with more tokens than this is thinned to this many."""
_ONE_WORD = 0.0125
"""No word counts for more than this share of the longest document."""
_MOST_ROWS = 4_096
_RECENT_BAGS = 8_192


@dataclass(frozen=True)
class Bags:
    """The arrays of a CSR matrix without scipy's checks, which cost more than a short document's inference.

    A cell is one distinct word of one document.
    """

    starts: NDArray[np.int64]
    words: Ints
    repeats: Floats

    @classmethod
    def of(cls, counts: sp.csr_matrix, words: int) -> Self:
        """Refuses a matrix that is too wide, since the kernels check no bounds."""
        if counts.shape[1] > words and counts.nnz and counts.indices.max() >= words:
            raise InputError(f"The counts have {counts.shape[1]} columns, but the model has {words} words.")
        return cls(
            counts.indptr.astype(np.int64),
            np.require(counts.indices[: counts.nnz], np.int32, ["C", "W"]),
            np.require(counts.data[: counts.nnz], np.float32, ["C", "W"]),
        )

    @classmethod
    def join(cls, parts: Sequence["Bags"]) -> Self:
        return cls(
            np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(dtype=np.int64),
            np.concatenate([np.zeros(0, np.int32), *(part.words for part in parts)]),
            np.concatenate([np.zeros(0, np.float32), *(part.repeats for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def tokens(self) -> float:
        return float(self.repeats.sum())

    def sums(self, cells: Floats) -> Doubles:
        """Adds up one number a cell into one a document."""
        sums = np.zeros(len(self))
        filled = np.flatnonzero(self.starts[1:] > self.starts[:-1])
        sums[filled] = np.add.reduceat(cells, self.starts[filled])
        return sums

    def between(self, first: int, end: int) -> "Bags":
        starts = self.starts[first : end + 1]
        cells = slice(starts[0], starts[-1])
        return Bags(starts - starts[0], self.words[cells], self.repeats[cells])

    def take(self, rows: Indices) -> "Bags":
        sizes = np.diff(self.starts)[rows]
        starts = np.concatenate([[0], sizes.cumsum()])
        cells = np.repeat(self.starts[rows] - starts[:-1], sizes) + np.arange(starts[-1])
        return Bags(starts, self.words[cells], self.repeats[cells])

    def without(self, words: Indices) -> "Bags":
        kept = ~np.isin(self.words, words)
        return Bags(np.concatenate([[0], kept.cumsum()])[self.starts], self.words[kept], self.repeats[kept])

    def split(self, parts: int) -> list["Bags"]:
        """At most this many runs of documents, with about as many cells in each."""
        if parts <= 1:
            return [self]
        cuts = np.searchsorted(self.starts, np.arange(1, parts) * len(self.words) // parts)
        return [self.between(first, end) for first, end in pairwise(sorted({0, *cuts.tolist(), len(self)}))]

    def batches(self, cells: int) -> Iterator["Bags"]:
        """Runs of documents that just reach this many cells; the last may fall short."""
        first = 0
        while first < len(self):
            end = min(int(self.starts.searchsorted(self.starts[first] + cells)), first + _MOST_ROWS, len(self))
            yield self.between(first, end)
            first = end


def no_sightings() -> NDArray[np.uint32]:
    """A table of recent bags for `tame`: each row has a bag's hash and how often it has come."""
    return np.zeros((_RECENT_BAGS, 2), np.uint32)


def tame(bags: Bags, sightings: NDArray[np.uint32], longest: float = LONGEST) -> Bags:
    """A copy in which long documents are thinned, and only the 1st, 2nd, 4th, 8th… copy of a bag has any words."""
    starts, words, repeats = np.zeros_like(bags.starts), np.empty_like(bags.words), np.empty_like(bags.repeats)
    _tame(bags.starts, bags.words, bags.repeats, sightings, float(longest), starts, words, repeats)
    return Bags(starts, words[: starts[-1]], repeats[: starts[-1]])


@kernel
def _tame(
    starts: NDArray[np.int64],
    words: Ints,
    repeats: Floats,
    sightings: NDArray[np.uint32],
    longest: float,
    new_starts: NDArray[np.int64],
    new_words: Ints,
    new_repeats: Floats,
) -> None:
    most = np.float32(np.ceil(longest * _ONE_WORD))
    kept = 0
    for document in range(len(starts) - 1):
        its_words = words[starts[document] : starts[document + 1]]
        its_repeats = repeats[starts[document] : starts[document + 1]]
        tokens, digest = np.float32(0), np.uint64(0)
        for i in range(len(its_words)):
            count = min(its_repeats[i], most)
            tokens += count
            mixed = (np.uint64(its_words[i]) * np.uint64(65_537) + np.uint64(count * 64)) * np.uint64(
                0x9E3779B97F4A7C15
            )
            digest += (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        place, mark = np.uint32(digest >> np.uint64(51)) % len(sightings), np.uint32(digest >> np.uint64(16))
        copy = sightings[place, 1] + 1 if sightings[place, 0] == mark else 1
        sightings[place, 0], sightings[place, 1] = mark, copy
        if copy & (copy - 1) == 0:
            owed = 0.5
            for i in range(len(its_words)):
                count = min(its_repeats[i], most)
                if tokens > longest:
                    # Keeps every nth token, so counts stay whole and the cells are bounded too.
                    owed += float(count * longest / tokens)
                    count = np.float32(np.floor(owed))
                    owed -= np.floor(owed)
                if count > 0:
                    new_words[kept], new_repeats[kept] = its_words[i], count
                    kept += 1
        new_starts[document + 1] = kept
