"""Reads the texts a batch at a time, and keeps only what was counted in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.cluster import limits
from topicstream.analysis.cluster.ngrams import character_ngrams, word_ngrams
from topicstream.analysis.cluster.segments import segment
from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.analysis.cluster.style import count_marks
from topicstream.analysis.cluster.word_lists import WordLists
from topicstream.analysis.corpus import as_matrix, newest_versions
from topicstream.files.pipeline import overlapped
from topicstream.kernels import on_every_core
from topicstream.text.counting import SHARD_BYTES, count_words
from topicstream.text.counts import WordCounts
from topicstream.text.strings import buffers

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel


class Counts(NamedTuple):
    terms: pa.StringArray
    matrix: sp.csr_matrix  # [texts, terms]


@dataclass(frozen=True)
class Counted:
    """A text is a document or one of its segments. They are in the order of the ids, whatever that of the files."""

    texts: pa.Table  # its document's fields, `segment` (from 1) and `words`
    words: Counts
    ngrams: Counts | None
    values: np.ndarray | None  # [texts, topics], or what `count_marks` gives
    repeated: int  # records that were left out for another with their id
    short: int  # texts that were left out for having too few words


class _Part(NamedTuple):
    documents: pa.Table
    owners: np.ndarray  # each text's row in `documents`
    lengths: np.ndarray
    words: WordCounts
    ngrams: list[WordCounts]
    values: np.ndarray | None


def count_texts(
    tables: Iterable[pa.Table],
    settings: ClusterSettings,
    lists: WordLists,
    model: "TopicModel | None",
    on_progress: Callable[[str], None],
) -> Counted:
    parts = list(_within_limits(overlapped(partial(_count, settings, lists, model), tables), settings, on_progress))
    documents = pa.concat_tables(part.documents for part in parts)
    firsts = np.cumsum([0, *(len(part.documents) for part in parts)])
    owners = np.concatenate([part.owners + first for part, first in zip(parts, firsts, strict=False)])
    lengths = np.concatenate([part.lengths for part in parts])

    kept = newest_versions(documents)
    ranks = np.full(len(documents), -1)
    ranks[kept] = np.arange(len(kept))
    is_current = ranks[owners] >= 0
    rows = np.flatnonzero(is_current & (lengths >= settings.min_words))
    rows = rows[np.argsort(ranks[owners[rows]], kind="stable")]
    texts = documents.take(owners[rows]).append_column("words", pa.array(lengths[rows]))
    if settings.segmenting:  # Short segments keep their numbers, so that those do not depend on --min-words.
        seen = np.r_[0, np.cumsum(lengths > 0)]
        numbers = seen[rows + 1] - seen[np.searchsorted(owners, owners[rows])]
        texts = texts.append_column("segment", pa.array(numbers))
    ngrams = [shard for part in parts for shard in part.ngrams]
    values = [part.values for part in parts if part.values is not None]
    worded = np.bincount(owners, lengths, len(documents)) > 0
    return Counted(
        texts,
        _joined([part.words for part in parts], rows),
        _joined(ngrams, rows) if ngrams else None,
        np.concatenate(values)[rows] if values else None,
        repeated=len(documents) - len(kept),
        short=int(np.sum(is_current & (lengths > 0)) - len(rows) + np.sum(~worded[kept])),
    )


def _count(settings: ClusterSettings, lists: WordLists, model: "TopicModel | None", documents: pa.Table) -> _Part:
    texts, owners = segment(documents["text"].combine_chunks(), settings)
    words, ngrams, values = count_words(texts), [], None
    if settings.features == "characters":
        ngrams = on_every_core(partial(character_ngrams, sizes=settings.ngram_sizes), _shards(texts))
    elif settings.ngram_sizes[-1] > 1:
        ngrams = on_every_core(partial(word_ngrams, sizes=settings.ngram_sizes, lemmas=lists.lemmas), _shards(texts))
    elif settings.features == "style":
        values = np.concatenate(on_every_core(count_marks, _shards(texts)))
    elif model:
        values = model.transform(texts)
    return _Part(documents.drop_columns("text"), owners, words.tokens, words, ngrams, values)


def _shards(texts: pa.StringArray) -> list[pa.StringArray]:
    starts = np.unique(buffers(texts)[1][:-1] // SHARD_BYTES, return_index=True)[1]
    return [texts[start:stop] for start, stop in zip(starts, [*starts[1:], len(texts)], strict=True)]


def _within_limits(
    parts: Iterable[_Part], settings: ClusterSettings, on_progress: Callable[[str], None]
) -> Iterator[_Part]:
    """Refuses as soon as there is too much, so that the rest is never read."""
    seen: set[str] = set()
    documents = texts = counts = 0
    for part in parts:
        yielded = np.bincount(part.owners[part.lengths >= settings.min_words], minlength=len(part.documents))
        if settings.method == "kmeans":  # so far from its limit, a repeated id matters less than the set's cost
            texts += int(yielded.sum())
        else:
            fresh = dict(zip(part.documents["id"].to_pylist(), yielded.tolist(), strict=True))
            texts += sum(count for name, count in fresh.items() if name not in seen)
            seen.update(fresh)
        counts += sum(len(each.counts) for each in (part.words, *part.ngrams))
        limits.check_texts(texts, settings)
        limits.check_counts(counts)
        documents += len(part.documents)
        on_progress(f"Reading: {documents:,} documents")
        yield part


def _joined(parts: Sequence[WordCounts], rows: np.ndarray) -> Counts:
    counts = WordCounts.concat(parts)
    return Counts(counts.words, as_matrix(counts)[rows])
