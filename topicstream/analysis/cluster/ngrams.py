"""Counts runs of words or of characters."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.cluster.word_lists import lemmatised
from topicstream.text.counts import WordCounts
from topicstream.text.prose import prose
from topicstream.text.scanner import scan
from topicstream.text.strings import buffers, from_buffers


def word_ngrams(texts: pa.StringArray, sizes: range, lemmas: Mapping[str, str]) -> WordCounts:
    tokens = scan(texts)
    words, renumbered = lemmatised(tokens.words, lemmas)
    return _count_runs(words, renumbered.take(tokens.ids), tokens.offsets, sizes, " ")


def character_ngrams(texts: pa.StringArray, sizes: range) -> WordCounts:
    """Of the prose in lower case, with its punctuation and with one space between words."""
    lowered = pc.utf8_lower(pc.utf8_normalize(from_buffers(*prose(*buffers(texts))), "NFKC"))
    spaced = [" ".join(text.split()) for text in lowered.to_pylist()]
    codes = pa.array(np.frombuffer("".join(spaced).encode("utf-32-le"), np.uint32)).dictionary_encode()
    characters = pa.array(list(map(chr, codes.dictionary.to_pylist())), pa.string())
    return _count_runs(characters, codes.indices.to_numpy(), np.cumsum([0, *map(len, spaced)]), sizes, "")


def _count_runs(symbols: pa.StringArray, ids: np.ndarray, offsets: np.ndarray, sizes: range, glue: str) -> WordCounts:
    """A run is numbered by the run one shorter and its last symbol, so only distinct runs are ever spelled."""
    lengths = np.diff(offsets)
    places = np.arange(len(ids), dtype=np.int32) - np.repeat(offsets[:-1].astype(np.int32), lengths)
    runs, numbers, names, matrices = symbols, ids, [], []
    for size in range(1, sizes[-1] + 1):
        if size > 1:
            # Of the runs so far, those that end their text cannot grow.
            grows = np.ones(len(numbers), bool)
            grows[np.cumsum(lengths)[lengths > 0] - 1] = False
            keys = numbers[grows].astype(np.int64) * len(symbols) + ids[places >= size - 1]
            encoded, lengths = pa.array(keys).dictionary_encode(), np.maximum(lengths - 1, 0)
            heads, lasts = np.divmod(encoded.dictionary.to_numpy(), max(len(symbols), 1))
            runs = pc.binary_join_element_wise(runs.take(heads), symbols.take(lasts), glue)
            numbers = encoded.indices.to_numpy()
        if size in sizes:
            cells = np.ones(len(numbers), np.int32), numbers, np.r_[0, np.cumsum(lengths)]
            by_run = sp.csr_matrix(cells, (len(lengths), len(runs))).tocsc()  # sorts in linear time
            by_run.sum_duplicates()
            names.append(runs)
            matrices.append(by_run)
    counts = sp.hstack(matrices, "csc").tocsr()
    return WordCounts(pa.concat_arrays(names), counts.indptr, counts.indices, counts.data)
