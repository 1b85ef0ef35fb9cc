"""A batch of tagged documents as the arrays that the scan reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from topicstream.alerts._clock import bucket_starts
from topicstream.intervals import Interval
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language
from topicstream.text.strings import Flags, Ints, Keys, frozen, word_keys

# Odd multipliers that keep a word, an entity and a source of the same spelling apart.
_ENTITY, _SOURCE, _TOPIC = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64)


class Columns(NamedTuple):
    """A key of 0 stands for a function word, or for no thread or source."""

    latest: int  # a bucket that starts after this is in the future
    starts: NDArray[np.int64]
    threads: Keys
    sources: Keys
    coverage: NDArray[np.float32]
    word_offsets: Ints
    words: Ints
    counts: Ints
    word_keys: Keys
    twin_keys: Keys  # of the same word with or without a final s
    phrases: Flags
    topic_offsets: Ints
    topics: Ints
    topic_keys: Keys
    weights: NDArray[np.float32]
    mention_offsets: Ints
    mentions: Keys


class Batch:
    def __init__(
        self, rows: pa.Table, bucket: Interval, language: Language, latest: int, redirects: Mapping[int, int]
    ) -> None:
        counts = WordCounts.from_arrow(rows["words"], rows["counts"])
        keys = word_keys(counts.words)
        topic_offsets, tags = _flat(rows["topics"])
        mention_offsets, mentions = _flat(rows["mentions"])
        topics, topic_keys = _redirected(tags.field("id").to_numpy().astype(np.int32), redirects)
        self.rows, self.words, self.mentions = rows, counts.words, mentions.cast(pa.string())
        self.times = rows["time"].to_numpy().astype("datetime64[us]")
        arrays = (
            bucket_starts(bucket, self.times),
            _keys(rows["thread"]),
            _keys(rows["source"]) * _SOURCE,
            rows["coverage"].fill_null(0).to_numpy().astype(np.float32),
            counts.offsets,
            counts.indices,
            counts.counts.astype(np.int32, copy=False),
            keys * language.content_words(counts.words, keys),
            _twin_keys(counts.words) if len(mentions) else keys,
            pc.match_substring(counts.words, " ").to_numpy(zero_copy_only=False),
            topic_offsets,
            topics,
            topic_keys,
            tags.field("weight").to_numpy().astype(np.float32),
            mention_offsets,
            word_keys(self.mentions) * _ENTITY,
        )
        self.columns = Columns(latest, *map(frozen, arrays))


def _flat(lists: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    whole = lists.combine_chunks()
    offsets = np.zeros(len(whole) + 1, np.int32)
    np.cumsum(whole.value_lengths().fill_null(0).to_numpy(), out=offsets[1:])
    return offsets, whole.flatten()


def _keys(column: pa.ChunkedArray) -> Keys:
    strings = column.cast(pa.string()).combine_chunks()
    return np.asarray(word_keys(strings) * strings.is_valid().to_numpy(zero_copy_only=False))


def _twin_keys(words: pa.StringArray) -> Keys:
    longer = pc.binary_join_element_wise(words, "s", "")
    return word_keys(pc.if_else(pc.ends_with(words, "s"), pc.utf8_slice_codeunits(words, 0, -1), longer))


def _redirected(topics: Ints, redirects: Mapping[int, int]) -> tuple[Ints, Keys]:
    """A topic's series starts afresh with each merger into it, since its share then leaps."""
    mergers = np.zeros(len(topics), np.int64)
    if redirects:
        merged, targets = np.array(sorted(redirects.items()), np.int32).T
        places = np.searchsorted(merged, topics).clip(max=len(merged) - 1)
        topics = np.where(merged[places] == topics, targets[places], topics)
        targets = np.sort(targets)
        mergers = np.searchsorted(targets, topics, "right") - np.searchsorted(targets, topics)
    return topics, ((mergers << 32) + topics + 1).astype(np.uint64) * _TOPIC
