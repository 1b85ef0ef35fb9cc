"""How often words are used over time, in all or within a topic."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings
from topicstream.store.parts import Part
from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Columns, narrowed, topic_weights
from topicstream.store.trends import Scope, bucket_sums, in_order
from topicstream.text.characters import fold
from topicstream.text.counts import WordCounts, row_sums
from topicstream.text.languages import Language
from topicstream.text.strings import KeyIndex, Keys, word_keys

INDEX_BYTES = 384 * 2**20


def word_trends(
    snapshot: Snapshot, scope: Scope, model: TopicModel, words: Sequence[str], topics: Collection[int] | None
) -> pa.Table:
    """`start` and `documents` of each bucket that has any, and each word's uses, in a column named by its number."""
    settings, tables = model.settings, []
    keys = _keys(
        pa.array([_as_counted(word, model) for word in words]), Language(settings.language, stem=settings.stem)
    )
    for part, rows, kept in scope.parts(snapshot):
        index, weights = word_index(part, settings), scope.of_source(rows, kept).astype(np.float64)
        if topics is not None:
            weights *= part.summary(topic_weights).row_sums(topics)
        sums = {"documents": bucket_sums(rows, rows.share * kept)}
        for number, key in enumerate(keys):
            at, uses = index.cells(next(iter(np.flatnonzero(index.names == key).tolist()), -1))
            sums[str(number)] = np.bincount(rows.bucket_of[at], uses * weights[at], len(rows.buckets)).astype(float)
        tables.append(scope.by_start(rows.buckets, sums))
    return in_order(tables, ["documents", *map(str, range(len(words)))])


def word_index(part: Part, settings: ModelSettings) -> Columns:
    """The uses of each content word, or of each stem, by its key."""
    return part.summary(_index, settings.language, settings.stem, room=INDEX_BYTES)


def _index(part: Part, codes: str, stem: bool) -> Columns:
    language, numbers = Language(codes, stem=stem), KeyIndex(np.empty(0, np.uint64))
    lengths, columns, uses = [], [], []
    for rows in part.read(["words", "counts"]):
        counts = WordCounts.from_arrow(rows["words"], rows["counts"])
        cells = language.content_words(counts.words, word_keys(counts.words)).take(counts.indices)
        lengths.append(row_sums(counts.offsets, cells))
        columns.append(numbers.add(_keys(counts.words, language)).take(counts.indices.compress(cells)))
        uses.append(narrowed(counts.counts.compress(cells)))
    return Columns(np.concatenate(lengths), np.concatenate(columns), np.concatenate(uses), numbers.keys.copy())


def _as_counted(typed: str, model: TopicModel) -> str:
    found, parts = model.count([typed]).words.to_pylist(), typed.split()
    return str(found[0]) if len(found) == len(parts) == 1 else fold("\n".join(parts)).replace("\n", " ")


def _keys(words: pa.StringArray, language: Language) -> Keys:
    return word_keys(language.stems(words) if language.stemmer else words)
