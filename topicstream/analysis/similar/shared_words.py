"""The words behind the cosine of two documents."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.vectors import WordVectors, stem_columns
from topicstream.kernels import kernel
from topicstream.model.vocabulary import Floats
from topicstream.text.strings import Ints, frozen


class SharedWords:
    """`spellings` need only cover the queries: a stem is shown in a form that both have, or else in the query's."""

    def __init__(self, vectors: WordVectors, spellings: pa.Table) -> None:
        matrix = vectors.matrix
        self._cells = [frozen(array) for array in (matrix.indptr, matrix.indices, matrix.data)]
        self._stems = stem_columns(vectors.terms)
        self._words = spellings["word"].take(pc.index_in(vectors.terms, spellings["term"])).combine_chunks()

    def __call__(self, queries: np.ndarray, matches: np.ndarray, most: int) -> tuple[pa.ListArray, pa.ListArray]:
        """For each pair of rows, its heaviest words and each one's part of the cosine."""
        offsets, indices, weights = self._cells
        pairs = queries.astype(np.int32), matches.astype(np.int32)
        ends, columns, parts = _heaviest(*pairs, offsets, indices, weights, self._stems, most)
        return pa.ListArray.from_arrays(ends, self._words.take(columns)), pa.ListArray.from_arrays(ends, parts)


@kernel
def _heaviest(
    queries: Ints, matches: Ints, offsets: Ints, indices: Ints, weights: Floats, stems: Ints, most: int
) -> tuple[Ints, Ints, Floats]:
    ends = np.zeros(len(queries) + 1, np.int32)
    shown, parts = np.empty(len(queries) * most + 1, np.int32), np.empty(len(queries) * most + 1, np.float32)
    own, forms = np.full(len(stems), -1, np.float32), np.empty(len(stems), np.int32)  # the query's, by column
    for pair in range(len(queries) if most else 0):
        query, start, size = queries[pair], ends[pair], 0
        if pair == 0 or query != queries[pair - 1]:
            for cell in range(offsets[query], offsets[query + 1]):
                own[indices[cell]], forms[stems[indices[cell]]] = weights[cell], indices[cell]
        cell, stop = offsets[matches[pair]], offsets[matches[pair] + 1]
        while cell < stop:
            stem = np.uint32(indices[np.uint32(cell)])
            cell += 1
            if own[stem] <= 0:
                continue
            part, form = own[stem] * weights[cell - 1], forms[stem]
            while cell < stop and stems[indices[cell]] == stem:
                if own[indices[cell]] >= 0:
                    part, form = part + own[indices[cell]] * weights[cell], indices[cell]
                cell += 1
            at = start + size
            while at > start and parts[at - 1] < part:
                shown[at], parts[at] = shown[at - 1], parts[at - 1]
                at -= 1
            shown[at], parts[at], size = form, part, min(size + 1, most)
        ends[pair + 1] = start + size
        if pair + 1 < len(queries) and query != queries[pair + 1]:
            for cell in range(offsets[query], offsets[query + 1]):
                own[indices[cell]] = -1
    return ends, shown[: ends[-1]], parts[: ends[-1]]
