"""How often each word occurs in each document of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.text.strings import Ints, frozen


@dataclass(frozen=True)
class WordCounts:
    """A CSR matrix whose columns are named by `words`.

    Function words are included and nothing is stemmed. A phrase, joined by a space, is counted besides its words.
    """

    words: pa.StringArray  # distinct; after `from_arrow` some may occur in no document
    offsets: Ints  # [documents + 1], from 0
    indices: Ints  # [cells], into `words`
    counts: Ints  # [cells]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def tokens(self) -> Ints:
        """Each document's total count."""
        return row_sums(self.offsets, self.counts).astype(np.int32)

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Ints]:
        """`offsets`, `indices` and `counts`, as kernels take them."""
        return frozen(self.offsets), frozen(self.indices), frozen(self.counts)

    def to_arrow(self) -> tuple[pa.ListArray, pa.ListArray]:
        """Each document's words and their counts. Nothing is copied."""
        offsets = pa.array(self.offsets)
        words = pa.DictionaryArray.from_arrays(pa.array(self.indices), self.words, safe=False)
        return pa.ListArray.from_arrays(offsets, words), pa.ListArray.from_arrays(offsets, pa.array(self.counts))

    @classmethod
    def from_arrow(cls, words: pa.Array | pa.ChunkedArray, counts: pa.Array | pa.ChunkedArray) -> "WordCounts":
        """The reverse of `to_arrow`, also for columns that were sliced, filtered or read back from Parquet."""
        if isinstance(counts, pa.ChunkedArray):
            counts = counts.chunk(0) if counts.num_chunks == 1 else counts.combine_chunks()
        parts, start = [], 0
        for chunk in words.chunks if isinstance(words, pa.ChunkedArray) else [words]:
            cells = chunk.flatten()
            if not pa.types.is_dictionary(cells.type):
                cells = cells.dictionary_encode()
            offsets = np.zeros(len(chunk) + 1, np.int32)
            np.cumsum(chunk.value_lengths().fill_null(0).to_numpy(), out=offsets[1:])
            values = _ints(counts.slice(start, len(chunk)).flatten())
            parts.append(cls(cells.dictionary.cast(pa.string()), offsets, _ints(cells.indices), values))
            start += len(chunk)
        return cls.concat(parts)

    @classmethod
    def concat(cls, parts: Sequence["WordCounts"]) -> "WordCounts":
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls(pa.array([], pa.string()), np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.int32))
        merged = pa.concat_arrays([part.words for part in parts]).dictionary_encode()
        columns = np.split(_ints(merged.indices), np.cumsum([len(part.words) for part in parts[:-1]]))
        return cls(
            merged.dictionary,
            np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]).cumsum(dtype=np.int32),
            np.concatenate([column.take(part.indices) for column, part in zip(columns, parts, strict=True)]),
            np.concatenate([part.counts for part in parts]),
        )

    def in_alphabetical_order(self) -> "WordCounts":
        """The same counts with no trace of the text's order, either in a document's row or in `words`."""
        order = pc.sort_indices(self.words).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        indices = ranks.take(self.indices)
        cells = np.argsort(np.repeat(np.arange(len(self)) << 32, np.diff(self.offsets)) | indices)
        return WordCounts(self.words.take(order), self.offsets, indices.take(cells), self.counts.take(cells))


def row_sums(offsets: Ints, values: np.ndarray) -> np.ndarray[Any, np.dtype[np.int64]]:
    """The sum of each CSR row of whole numbers."""
    running = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=running[1:])
    return np.diff(running.take(offsets))


def _ints(values: pa.Array) -> Ints:
    return np.asarray(values.to_numpy(), np.int32)
