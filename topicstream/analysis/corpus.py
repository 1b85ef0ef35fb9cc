"""Whole documents and their word counts, as every analysis starts from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.document import full_texts, has_passages, opens_document
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import whole_volumes
from topicstream.text.counting import count_words
from topicstream.text.counts import WordCounts


@dataclass(frozen=True)
class Corpus:
    documents: pa.Table  # a row for each post or volume, with the columns of DOCUMENTS but for `text`
    words: pa.StringArray  # as `count_words` gives them: with function words, not stemmed
    counts: sp.csr_matrix  # [documents, words]

    @classmethod
    def load(cls, tables: Iterable[pa.Table]) -> "Corpus":
        """Each id once, in the order of the ids, so that the order of the files does not matter."""
        described, counted = zip(*counted_documents(tables), strict=True)
        documents, counts = pa.concat_tables(described), WordCounts.concat(counted)
        kept, columns = newest_versions(documents), pc.sort_indices(counts.words).to_numpy()
        matrix = as_matrix(counts)[kept]
        matrix.indices = np.argsort(columns).astype(np.int32)[matrix.indices]
        return cls(documents.take(kept), counts.words.take(columns), matrix.sorted_indices())


def counted_documents(tables: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, WordCounts]]:
    """Batches of whole documents, without their text. A volume has the sum of its passages' counts."""
    return overlapped(_counted, whole_volumes(tables))


def newest_versions(documents: pa.Table) -> np.ndarray:
    """The row that stands for each id, in the order of the ids. It needs `id`, `updated` and `content_hash`."""
    order = pc.sort_indices(documents, [("id", "ascending"), ("updated", "descending"), ("content_hash", "ascending")])
    ids = documents["id"].take(order)
    return np.asarray(order.to_numpy()[np.r_[True, pc.not_equal(ids[1:], ids[:-1]).to_numpy()]], np.int64)


def as_matrix(counts: WordCounts) -> sp.csr_matrix:
    return sp.csr_matrix((counts.counts, counts.indices, counts.offsets), (len(counts), len(counts.words)))


def _counted(documents: pa.Table) -> tuple[pa.Table, WordCounts]:
    counts = count_words(full_texts(documents))
    if has_passages(documents):
        opens, rows = opens_document(documents), len(documents)
        starts = np.r_[np.flatnonzero(opens.to_numpy(zero_copy_only=False)), rows]
        summed = sp.csr_matrix((np.ones(rows, np.int32), np.arange(rows), starts)) @ as_matrix(counts)
        documents, counts = (
            documents.filter(opens),
            WordCounts(counts.words, summed.indptr, summed.indices, summed.data),
        )
    return documents.drop_columns("text"), counts
