"""A volume as rows of DOCUMENTS: the word counts of its passages, with nothing left of their order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.document import DOCUMENTS, Batch, passage_ids
from topicstream.errors import InputError
from topicstream.readers.records import from_objects
from topicstream.readers.values import WORD_BREAK
from topicstream.readers.volumes.fillers import fillers
from topicstream.readers.volumes.tallies import stacked
from topicstream.readers.volumes.volume import Page, Volume
from topicstream.settings import ReadSettings
from topicstream.text.counting import count_words
from topicstream.text.counts import WordCounts

PASSAGE_WORDS = 1000
BATCH_WORDS = 250_000
# A lone letter is a function word to every model. In place of the volume's fillers, it keeps them out of
# the topics of a model in any language, and a passage keeps its length.
FUNCTION_WORD = "a"

_PIECE = re.compile(r".{1,600}\S{0,60}", re.DOTALL)  # a long page is shared between passages
# Tokens that HTRC's tokeniser cut off a word or put for a bracket: n't, 'll, dell', con-, -LRB-.
FRAGMENT = r"(?i)^(-[lr][rsc]b-|n['’]t|['’](s|d|m|ll|re|ve)|\pL{1,6}['’]|\pL+[-¬])$"


@dataclass(frozen=True)
class Passages:
    head: pa.Table  # the volume as one document
    language: str | None
    content_hash: int
    words: pa.StringArray  # in alphabetical order
    counts: sp.csr_matrix  # [passages, words]

    def batches(self) -> Iterator[Batch]:
        sizes = np.asarray(self.counts.sum(axis=1)).ravel()
        ends, count = np.cumsum(sizes), len(sizes)
        ids = passage_ids(self.head["id"][0].as_py(), count)
        cuts = np.unique([0, *np.searchsorted(ends, np.arange(BATCH_WORDS, ends[-1], BATCH_WORDS)), count])
        for start, stop in pairwise(cuts.tolist()):
            numbers, part = np.arange(start, stop, dtype=np.int32), self.counts[start:stop]
            offsets = np.r_[0, np.cumsum(sizes[start:stop])].astype(np.int32)
            spelled = pa.ListArray.from_arrays(offsets, self.words.take(np.repeat(part.indices, part.data)))
            rows = self.head.take(np.zeros(len(numbers), np.int32))
            columns = dict(zip(rows.column_names, rows.columns, strict=True)) | {
                "id": ids[start:stop],
                "text": pc.binary_join(spelled, WORD_BREAK),
                "metadata": self.head["metadata"].take(pa.array(numbers, mask=numbers > 0)),
                "content_hash": np.full(len(numbers), self.content_hash, np.uint64),
                "passage": numbers,
                "passages": np.full(len(numbers), count, np.int32),
                "share": (sizes[start:stop] / ends[-1]).astype(np.float32),
                "language": pa.repeat(pa.scalar(self.language, pa.string()), len(numbers)),
            }
            yield Batch(pa.table(columns, schema=DOCUMENTS))


def cut(volume: Volume) -> Passages:
    """Passages end where pages of counts end, or at a space in a text."""
    words, counts = _count(volume.pages)
    if not counts.nnz:
        left_out = volume.tokens > sum(page.tokens for page in volume.pages)
        raise InputError("the volume has no words on its pages" + " of the types in --page-types" * left_out)
    words = pc.if_else(fillers(volume, words, counts), FUNCTION_WORD, words)
    ordered = pc.unique(words).sort()
    columns = pc.index_in(words, ordered).to_numpy()

    sizes = np.asarray(counts.sum(axis=1), np.int64).ravel()
    ends, filled = np.cumsum(sizes), np.flatnonzero(sizes)
    wanted = max(1, round(ends[-1] / PASSAGE_WORDS))
    firsts = np.unique((2 * ends - sizes)[filled] * wanted // (2 * ends[-1]), return_index=True)[1]
    offsets = np.r_[counts.indptr[filled[firsts]], counts.nnz]
    passages = sp.csr_matrix((counts.data, columns[counts.indices], offsets), (len(firsts), len(ordered)))
    passages = passages.tocsc().tocsr()  # sorts each row in linear time
    passages.sum_duplicates()
    return Passages(head_of(volume), volume.language, volume.content_hash, ordered, passages)


def _count(pages: Sequence[Page]) -> tuple[pa.StringArray, sp.csr_matrix]:
    """The words, and their counts in each page or piece of a page."""
    bags = [page.words for page in pages if page.words]
    if not bags:
        found = count_words(
            pa.array([piece for page in pages for piece in _PIECE.findall(page.text or "")], pa.string())
        )
        return found.words, _matrix(found)
    distinct, by_token = stacked(bags)  # only the distinct tokens are scanned
    found = count_words(pc.if_else(pc.match_substring_regex(distinct, FRAGMENT), "", distinct))
    return found.words, by_token @ _matrix(found)


def _matrix(found: WordCounts) -> sp.csr_matrix:
    return sp.csr_matrix((found.counts, found.indices, found.offsets), (len(found), len(found.words)))


def head_of(volume: Volume) -> pa.Table:
    """Made as a post is, so that the same checks hold."""
    record = {name: getattr(volume, name) for name in ("id", "time", "updated", "title", "source", "url", "tokens")}
    record |= {"pages": len(volume.pages), "word_counts": {FUNCTION_WORD: 1}}
    record |= {"author": volume.author} if volume.author else {}
    batch = from_objects(
        [{**volume.metadata, **record}], origin=volume.origin, lines=[volume.line], settings=ReadSettings()
    )
    if len(batch.rejected):
        raise InputError(batch.rejected["reason"][0].as_py())
    return batch.documents
